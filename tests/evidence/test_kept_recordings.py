"""What a user's verify run saved goes on counting after an update."""

import shutil
from dataclasses import replace

import pytest

from offcuts.conformance.judging.judge import judge
from offcuts.detectors.registry import all_rules
from offcuts.evidence.local import local_folder
from offcuts.evidence.verdicts import Verdict
from offcuts.fixture_gen.inputs.dye import Dye
from offcuts.fixture_gen.measures.count import Count
from offcuts.fixture_gen.scenario import Role
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.carry_over import carry_over
from offcuts.fixture_gen.storage.recordings import load_recordings
from offcuts.plugin import running_build
from support import NEWEST, ROOT, recordings_of

# Written by Offcuts 0.1.0: `offcuts verify --hermes 0.19.0 --rule web-url-cap --rule read-last-line`.
(RELEASED,) = (ROOT / "tests/data/verified-1").iterdir()
RULE, SCENARIO = all_rules()["web-url-cap"], all_scenarios()["web-url-cap"]
(FORM,) = SCENARIO.formats
KEPT = load_recordings(RULE.id, RELEASED)["local"]


def test_the_plugin_stands_on_what_the_first_release_saved(home, load_plugin):
    folder = shutil.copytree(RELEASED, local_folder(home, RELEASED.name))
    text = " ".join(load_plugin(fingerprint=RELEASED.name).limits("self-test").split())
    assert "verified (2), your own verify run: read-last-line, web-url-cap" in text
    assert (folder / "web-url-cap.json").read_bytes() == (RELEASED / "web-url-cap.json").read_bytes()


def test_and_so_it_does_in_a_second_profile(tmp_path, load_plugin, monkeypatch):
    monkeypatch.setattr(running_build, "in_background", lambda work: work())
    build, other = load_plugin(fingerprint=RELEASED.name).registration.runtime.build, tmp_path / "other profile"
    shutil.copytree(RELEASED, local_folder(other, RELEASED.name))
    build.standings(other)
    assert build.standings(other)[RULE.id].source == "your own verify run"


def test_an_old_recording_of_a_scenario_that_was_never_released_counts_for_nothing(tmp_path):
    text = (RELEASED / "web-url-cap.json").read_text(encoding="utf-8")
    (tmp_path / "web-url-cap.json").write_text(text.replace('"scenario":"', '"scenario":"0'), encoding="utf-8")
    assert carry_over(SCENARIO, load_recordings(RULE.id, tmp_path)["local"]).cases == {}


def judged(form, rule=RULE, recording=KEPT):
    scenario = replace(SCENARIO, formats=[form])
    return judge(rule, scenario, carry_over(scenario, recording), [])


def with_cases(change):
    return replace(FORM, ladder=None, extra=[change(case) for case in FORM.cases.values()])


def altered(*roles):
    return with_cases(lambda case: replace(case, stored=True) if case.role in roles else case)


def test_a_scenario_may_gain_a_case_and_a_rung():
    ladder = replace(FORM.ladder, thresholds=[3, 5])
    cell = judged(replace(FORM, ladder=ladder, extra=[*FORM.extra, ladder.make(1).named("new", Role.QUOTE)]))
    assert (cell.verdict, cell.thresholds) == (Verdict.VERIFIED, {FORM.name: [5, "URLs"]})


def test_cases_may_be_renamed():
    assert judged(with_cases(lambda case: replace(case, name=f"{case.name}!"))).verdict is Verdict.VERIFIED


def test_the_cases_that_are_left_still_catch_a_broken_rule():
    assert judged(altered(Role.QUOTE), replace(RULE, checks=[])).verdict is Verdict.FAILING


@pytest.mark.parametrize(
    ("roles", "verdict", "named"),
    [
        ([Role.QUOTE], Verdict.VERIFIED, ""),
        ([Role.FAR_OVER], Verdict.VERIFIED, ""),
        ([Role.WITNESS], Verdict.UNTESTED, "witness"),
        ([Role.QUOTE, Role.AT_THRESHOLD, Role.PLAIN], Verdict.UNTESTED, "control"),
        ([Role.FAR_OVER, Role.PLAIN], Verdict.UNTESTED, "largest"),
    ],
)
def test_each_verdict_needs_its_own_cases(roles, verdict, named):
    cell = judged(altered(*roles))
    assert (cell.verdict, named in cell.reason) == (verdict, True)


def test_a_threshold_goes_with_the_ladder_that_found_it():
    def changing(size):
        return replace(FORM.ladder.make(size), stored=size == 6)

    cell = judged(replace(FORM, ladder=replace(FORM.ladder, make=changing)))
    assert (cell.verdict, cell.thresholds) == (Verdict.VERIFIED, {})


def test_truth_is_measured_again():
    def remeasured(measure):
        return judged(with_cases(lambda case: replace(case, measures=[measure]))).verdict

    assert remeasured(Count(Dye(1), ["end"], "urls")) is Verdict.FAILING
    assert remeasured(Count(Dye(1), ["end"], "urls", request=9)) is Verdict.UNTESTED


@pytest.mark.parametrize("rule_id", ["terminal-head-tail", "workbook-loss"])
def test_a_current_recording_carries_over_unchanged(rule_id):
    recording = recordings_of(rule_id)[NEWEST]
    assert carry_over(all_scenarios()[rule_id], recording) == recording
