"""What the image rules say about real recordings, beyond the numbers that the judge checks."""

import functools
import json

import pytest

from offcuts.conformance.judging.judge import judge_format
from offcuts.conformance.judging.replay import CaseMachine, replay
from offcuts.detectors.findings import Told
from offcuts.detectors.registry import all_rules
from offcuts.evidence.verdicts import Verdict, load_evidence
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import load_recordings, truths_in
from offcuts.host.machine import Machine

RULES = {
    rule_id: all_rules()[rule_id]
    for rule_id, scenario in all_scenarios().items()
    if all(case.driver == "attachments" for case in scenario.cases.values())
}
CELLS = {build.version: build.cells for build in load_evidence().builds}
EVICTION = "image-eviction", "chat: 23 images"
WIDE = "image-downscale", "long edge: 7,901 px"
STRIP = "image-rejection-strip", "chat: a rejection with a loaded and an attached image"
SHRINK = "image-rejection-shrink", "chat: a large image that is rejected"
RESUME = "image-resume-loss", "session store: an attached and a loaded image, then a resume"
GATEWAY = "attached-image-described", "gateway: two images for a text-only model"

recordings = functools.cache(load_recordings)


def hooks_of(rule_id, key, version):
    (recording,) = (each for name, each in recordings(rule_id).items() if name.startswith(version))
    return recording.cases[key]["hooks"]


def found(rule_id, key, hooks, machine=None):
    played = replay(hooks, RULES.values(), machine or CaseMachine(all_scenarios()[rule_id].cases[key]))
    assert played.errors == {}
    return played.findings


def findings(rule_id, key, version):
    return found(rule_id, key, hooks_of(rule_id, key, version))


def positions(hooks, name):
    return [at for at, (hook, _) in enumerate(hooks) if hook == name]


def reworded(hooks, old, new):
    text = json.dumps(hooks)
    assert old in text
    return json.loads(text.replace(old, new))


def test_field_report_all_of_23_images_are_sent_on_the_chat_wire_of_0_19():
    (chat,) = (form for form in all_scenarios()["image-eviction"].formats if form.name == "chat")
    by_case = {key: findings("image-eviction", key, "0.19.0") for key in chat.cases}
    assert judge_format(chat, recordings("image-eviction")["0.19.0"].cases, by_case)[0] is Verdict.ABSENT


def test_field_report_8_of_23_images_are_left_out_on_0_22():
    (finding,) = findings(*EVICTION, "0.22.2")
    assert RULES[finding.rule].tell(finding.cut).startswith("8 of 23 images were left out")
    assert RULES[finding.rule].deserves_card(finding.cut)


@pytest.mark.parametrize("rule_id", RULES)
def test_each_loss_is_found_once_and_by_its_own_rule_alone(rule_id):
    for version, recording in recordings(rule_id).items():
        for key, case in recording.cases.items():
            visible = CELLS[version][rule_id].verdict is not Verdict.BLIND
            losses = sum(truth.lost for truth in truths_in(case)) if visible else 0
            rules = [finding.rule for finding in found(rule_id, key, case["hooks"])]
            assert rules == [rule_id] * losses, f"{key} on {version}"


@pytest.mark.parametrize("case", [EVICTION, SHRINK, STRIP], ids=lambda case: case[0])
def test_the_same_cut_in_a_later_turn_is_not_news(case):
    hooks = hooks_of(*case, "0.22.2")
    history = hooks[positions(hooks, "post_llm_call")[-1]][1]["conversation_history"]
    opening = hooks[positions(hooks, "pre_llm_call")[-1]]
    again = [["pre_llm_call", opening[1] | {"conversation_history": history, "user_message": "Go on."}]]
    again += [hooks[at] for at in positions(hooks, "pre_api_request")[-2 if case is SHRINK else -1 :]]
    assert len(found(*case, [*hooks, *again])) == 1


def test_a_fallback_to_another_model_is_not_a_rejection():
    hooks = list(hooks_of(*STRIP, "0.22.2"))
    for at in positions(hooks, "pre_api_request")[3:]:
        hooks[at] = ["pre_api_request", hooks[at][1] | {"model": "another"}]
    assert found(*STRIP, hooks) == []


@pytest.mark.parametrize(("version", "told"), [("0.19.0", Told.NOBODY), ("0.22.2", Told.MODEL)])
def test_a_downscale_needs_the_file_only_where_there_is_no_note(version, told):
    assert [finding.cut.told for finding in findings(*WIDE, version)] == [told]
    assert bool(found(*WIDE, hooks_of(*WIDE, version), Machine())) == (told is Told.MODEL)


def test_a_description_is_only_possible_without_its_image():
    assert [finding.cut.certain for finding in findings(*GATEWAY, "0.19.0")] == [True]
    (finding,) = found(*GATEWAY, hooks_of(*GATEWAY, "0.19.0"), Machine())
    assert "may" in RULES[finding.rule].tell(finding.cut)
    assert not RULES[finding.rule].deserves_card(finding.cut)


def test_a_resume_gets_a_card_in_a_new_process_and_nothing_in_stored_history():
    hooks = hooks_of(*RESUME, "0.19.0")
    resumed = hooks[positions(hooks, "pre_llm_call")[1] :]
    card = RULES["image-resume-loss"].deserves_card
    assert [card(finding.cut) for finding in found(*RESUME, resumed)] == [True]
    assert [card(finding.cut) for finding in found(*RESUME, hooks)] == [False]
    assert found(*RESUME, [event for event in resumed if event[0] in ("pre_llm_call", "post_llm_call")]) == []


@pytest.mark.parametrize("odd", [None, 7, "text", [None, 7, {"content": [None, {"type": "image", "source": 7}]}]])
def test_odd_payloads_raise_nothing(odd):
    hooks = hooks_of(*STRIP, "0.22.2")
    for key in ("conversation_history", "request_messages", "user_message", "api_call_count", "result", "args"):
        played = replay([[hook, payload | {key: odd}] for hook, payload in hooks], RULES.values(), Machine())
        assert played.errors == {}


class TestWrittenFromReadingAndNoEvidence:
    """What 0.23 is said to do, made by changing a recording of 0.22."""

    def test_the_advice_after_a_downscale_note_may_change(self):
        hooks = reworded(hooks_of(*WIDE, "0.22.2"), "for vision; multiply any", "for vision; scale all")
        assert [finding.cut.total for finding in found(*WIDE, hooks, Machine())] == [7_901 * 256]

    def test_an_eviction_is_counted_whatever_its_placeholder_says(self):
        hooks = reworded(hooks_of(*EVICTION, "0.22.2"), "[screenshot removed to save context]", "[gone]")
        assert [(finding.cut.seen, finding.cut.total) for finding in found(*EVICTION, hooks)] == [(15, 23)]

    def test_an_attachment_that_is_replayed_on_resume_is_not_lost(self):
        hooks = hooks_of(*RESUME, "0.22.2")
        first, second = positions(hooks, "pre_llm_call")[:2]
        history = [hooks[first][1]["conversation_history"][0], *hooks[second][1]["conversation_history"][1:]]
        resumed = [["pre_llm_call", hooks[second][1] | {"conversation_history": history}], hooks[second + 1]]
        assert [(finding.cut.seen, finding.cut.total) for finding in found(*RESUME, resumed)] == [(1, 2)]
