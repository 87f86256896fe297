"""The judge against broken stand-ins. None may end as `verified`."""

import copy
from dataclasses import replace

import pytest

from offcuts.conformance.judging.judge import judge
from offcuts.detectors.findings import Cut
from offcuts.detectors.registry import all_rules
from offcuts.detectors.rule import on, on_result
from offcuts.detectors.tracking.trackers.exchanges import TurnBegan
from offcuts.evidence.verdicts import Verdict
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import truths_in
from support import BUILDS, NEWEST, OLDEST, recordings_of


def verdict_of(rule, build=NEWEST, recording=None, scenario=None):
    scenario = scenario or all_scenarios()[rule.id]
    return judge(rule, scenario, recording or recordings_of(rule.id)[build], list(all_rules().values()))


def changed(rule, change):
    def wrapping(detect):
        return lambda *given: [change(cut) for cut in detect(*given)]

    return replace(rule, checks=[check._replace(detect=wrapping(check.detect)) for check in rule.checks])


def a_build_where_verified(rule):
    return next(build for build in (NEWEST, *BUILDS[::-1]) if verdict_of(rule, build).verdict is Verdict.VERIFIED)


def a_tenth_more(number):
    return number and number + max(1, number // 10)


@pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())
def test_no_broken_detector_is_verified(rule):
    build = a_build_where_verified(rule)
    always = on(TurnBegan, lambda event: [Cut(1, 2, "chars")])
    broken = {
        "always fires": replace(rule, checks=[*rule.checks, always], is_running_total=False, withdrawn_by=()),
        "never fires": replace(rule, checks=[]),
        "is off by a tenth": changed(
            rule, lambda cut: replace(cut, seen=a_tenth_more(cut.seen), total=a_tenth_more(cut.total))
        ),
        "gives no numbers": changed(rule, lambda cut: replace(cut, seen=None, total=None)),
        "raises": replace(rule, checks=[on(TurnBegan, lambda event: 1 / 0)]),
    }
    truths = [truth for case in recordings_of(rule.id)[build].cases.values() for truth in truths_in(case) if truth.lost]
    numbers = [
        number
        for truth in truths
        for amounts in truth.amounts.values()
        for number in amounts[: 1 + truth.total_knowable]
    ]
    # An event, such as a timeout, has no number to get wrong.
    if not any(numbers):
        del broken["is off by a tenth"]
    if set(numbers) == {None}:
        del broken["gives no numbers"]
    assert {name: verdict_of(each, build).verdict for name, each in broken.items()} == dict.fromkeys(
        broken, Verdict.FAILING
    )


@pytest.mark.parametrize("field", ["seen", "total"])
@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_either_number_off_by_a_tenth_fails(field, factor):
    rule = changed(all_rules()["web-head-tail"], lambda cut: replace(cut, **{field: int(getattr(cut, field) * factor)}))
    cell = verdict_of(rule)
    assert cell.verdict is Verdict.FAILING
    assert "but the loss was" in cell.reason


def test_only_possible_is_allowed_at_the_threshold():
    cell = verdict_of(changed(all_rules()["search-page-cap"], lambda cut: replace(cut, certain=True)))
    assert (cell.verdict, cell.reason.split(": ")[1]) == (Verdict.FAILING, "50 matches")


def test_possible_is_not_allowed_below_it():
    rule = replace(
        all_rules()["web-head-tail"], checks=[on_result(lambda _: [Cut(None, None, "chars", certain=False)])]
    )
    assert verdict_of(rule, OLDEST).verdict is Verdict.FAILING


def test_a_finding_for_the_wrong_call_fails():
    assert (
        verdict_of(changed(all_rules()["web-url-cap"], lambda cut: replace(cut, call_id="call_9"))).verdict
        is Verdict.FAILING
    )


def test_a_build_without_the_limit_is_absent_even_where_text_is_lost_in_another_way():
    cell = verdict_of(all_rules()["web-head-tail"], OLDEST)
    assert cell.verdict is Verdict.ABSENT
    assert "in this way" in cell.reason


def edited_recording(rule_id, edit):
    recording = recordings_of(rule_id)[NEWEST]
    cases = {key: copy.deepcopy(case) for key, case in recording.cases.items()}
    for key, case in cases.items():
        edit(key, case, cases)
    return replace(recording, cases=cases)


def test_a_witness_that_does_not_arrive_makes_it_untested():
    def break_witness(key, case, cases):
        case["truth"][0]["whole"] &= not key.endswith(" 2 URLs")

    cell = verdict_of(all_rules()["web-url-cap"], recording=edited_recording("web-url-cap", break_witness))
    assert (cell.verdict, "witness" in cell.reason) == (Verdict.UNTESTED, True)


def test_a_miss_is_blind_only_where_the_named_hook_never_arrived():
    def drop_hooks(key, case, cases):
        case["hooks"] = [event for event in case["hooks"] if event[0] != "post_tool_call"]

    scenario, silent = all_scenarios()["web-url-cap"], replace(all_rules()["web-url-cap"], checks=[])
    scenario = replace(scenario, formats=[replace(scenario.formats[0], visible_through=["post_tool_call.args"])])
    assert verdict_of(silent, scenario=scenario).verdict is Verdict.FAILING
    assert (
        verdict_of(silent, scenario=scenario, recording=edited_recording("web-url-cap", drop_hooks)).verdict
        is Verdict.BLIND
    )


def test_a_miss_is_blind_where_hit_and_control_look_alike():
    def make_alike(key, case, cases):
        case["hooks"] = cases["first five: 2 URLs"]["hooks"]

    cell = verdict_of(all_rules()["web-url-cap"], recording=edited_recording("web-url-cap", make_alike))
    assert (cell.verdict, "exactly the same" in cell.reason) == (Verdict.BLIND, True)


def test_a_setting_is_not_proved_if_the_rule_would_offer_more_than_was_tried():
    rule = all_rules()["web-head-tail"]
    assert verdict_of(rule).fixes == {"web.extract_char_limit": 91_000}
    assert verdict_of(changed(rule, lambda cut: replace(cut, needs=500_000))).fixes == {}
    assert verdict_of(rule, OLDEST).fixes == {}


def test_each_format_is_judged_by_itself():
    rule, recording = all_rules()["workbook-loss"], recordings_of("workbook-loss")[NEWEST]

    def by_format(cell):
        return [outcome.verdict for outcome in cell.formats.values()]

    key = next(key for key in recording.cases if key.startswith("columns"))
    cases = {name: case for name, case in recording.cases.items() if name != key}
    cell = verdict_of(rule, recording=replace(recording, cases=cases, unrun={key: "no such tool"}))
    assert (by_format(cell), cell.verdict, cell.partial) == (["verified", "untested", "verified"], "verified", True)
    assert "untested on columns: no such tool" in cell.reason

    cell = verdict_of(changed(rule, lambda cut: replace(cut, seen=1) if cut.unit == "columns" else cut))
    assert (by_format(cell), cell.verdict) == (["verified", "failing", "verified"], "failing")

    cell = verdict_of(changed(rule, lambda cut: 1 / 0 if cut.unit == "sheets" else cut))
    assert (by_format(cell), "raised" in cell.reason) == (["verified", "verified", "failing"], True)


def test_a_verified_format_owns_up_to_a_loss_that_nobody_could_see():
    def make_alike(key, case, cases):
        case["hooks"] = cases["first five: 2 URLs" if key.endswith(" 6 URLs") else key]["hooks"]

    cell = verdict_of(all_rules()["web-url-cap"], recording=edited_recording("web-url-cap", make_alike))
    assert (cell.verdict, "could not be seen" in cell.reason) == (Verdict.VERIFIED, True)
