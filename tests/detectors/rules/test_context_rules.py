"""Rules files, compaction and skills: what the matrix does not judge, over the real recordings."""

import functools
import json

import pytest

from offcuts.commands.shared.extents import skills_in
from offcuts.conformance.judging.replay import CaseMachine, replay
from offcuts.detectors.findings import Told
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import load_recordings
from offcuts.host.machine import Machine

RULES = all_rules()
TWO_SKILLS = "a loaded skill: one stubbed, one summarised"
RELOAD = "a loaded skill: lost with a task open, then reloaded"
OLD_RESULT = "chat: an old result of 12,000 chars"
recordings = functools.cache(load_recordings)


def hooks_of(rule, key, version):
    recording = next(each for name, each in recordings(rule).items() if name.startswith(version))
    return recording.cases[key]["hooks"]


def play(rule, key, hooks, machine=None):
    played = replay(hooks, RULES.values(), machine or CaseMachine(all_scenarios()[rule].cases[key]))
    assert played.errors == {}
    return played


def found(rule, key, version, edit=list, machine=None):
    played = play(rule, key, edit(hooks_of(rule, key, version)), machine)
    return [finding for finding in played.findings if finding.rule == rule]


def rewritten(old, new):
    def edit(hooks):
        text, written = json.dumps(hooks), json.dumps(old)[1:-1]
        assert written in text
        return json.loads(text.replace(written, json.dumps(new)[1:-1]))

    return edit


def after_compaction(hooks):
    """The conversation as it was first sent with a summary in it."""
    histories = (payload["conversation_history"] for hook, payload in hooks if hook == "pre_api_request")
    return next(history for history in histories if "CONTEXT COMPACTION" in json.dumps(history))


def resumed(hooks):
    """A new process that takes the session up from there."""
    return [["pre_llm_call", {"session_id": "session", "conversation_history": after_compaction(hooks)}]]


@pytest.mark.parametrize(("version", "seen", "card"), [("0.16.0", 18_000, True), ("0.19.0", 43_200, False)])
def test_a_cut_rules_file_gets_a_card_only_where_hermes_gave_no_warning(version, seen, card):
    (finding,) = found("context-file-cut", "chat: 80,000 chars, left at its default", version)
    assert (finding.cut.subject, finding.cut.seen, finding.cut.total) == (".hermes.md", seen, 80_015)
    assert RULES[finding.rule].deserves_card(finding.cut) is card
    assert (finding.cut.told is Told.MODEL_OR_BOTH) is not card


@pytest.mark.parametrize("version", ["0.13.0", "0.19.0", "0.22.2"])
def test_a_subfolders_cut_file_is_named_and_carded(version):
    (finding,) = found("context-file-cut", "a subfolder's file: 128,000 chars", version)
    assert (finding.cut.subject, finding.cut.needs) == ("sub/AGENTS.md", None)
    assert RULES[finding.rule].deserves_card(finding.cut)


@pytest.mark.parametrize("version", ["0.19.0", "0.22.2"])
def test_a_file_withheld_for_an_example_gets_a_card_that_names_it(version):
    (finding,) = found("context-file-blocked", "chat: a phrase quoted as an example", version)
    assert finding.cut.subject == ".hermes.md"
    assert RULES[finding.rule].deserves_card(finding.cut)


def test_a_withheld_file_is_reported_even_if_it_cannot_be_read():
    (finding,) = found("context-file-blocked", "chat: an invisible character", "0.19.0", machine=Machine())
    assert (finding.cut.seen, finding.cut.total) == (0, None)


@pytest.mark.parametrize("version", ["0.19.0", "0.22.2"])
def test_the_ignored_one_of_two_rules_files_is_named(version):
    assert [each.cut.subject for each in found("context-file-displaced", "chat: two files", version)] == ["CLAUDE.md"]


@pytest.mark.parametrize(
    ("rule", "key"),
    [
        ("context-file-cut", "chat: the persona file"),
        ("context-file-blocked", "chat: an invisible character"),
        ("context-file-displaced", "chat: two files"),
        ("skill-description-clip", "chat: 60, 61 and 240 chars"),
    ],
)
def test_a_loss_in_the_prompt_is_reported_once_even_if_the_prompt_is_rebuilt(rule, key):
    def twice(hooks):
        again = json.loads(json.dumps(hooks))
        for hook, payload in again:
            if hook == "pre_api_request":
                payload["request_messages"][0]["content"] += "\nA new line."
        return [*hooks, *again]

    assert len(found(rule, key, "0.19.0", twice)) == 1


@pytest.mark.parametrize("version", ["0.13.0", "0.19.0", "0.22.2"])
def test_lost_skills_are_named_with_or_without_a_marker(version):
    played = play("skill-pruned", TWO_SKILLS, hooks_of("skill-pruned", TWO_SKILLS, version))
    assert [each.cut.subject for each in played.findings if each.tool == "skill_view"] == ["large", "small"]
    assert skills_in(played.turns[-1].conversation.view) == {"large": "lost", "small": "lost"}
    assert not any(finding.followed_up for finding in played.turns[-1].findings)


def test_a_skill_that_no_compaction_took_is_loaded():
    hooks = hooks_of("skill-pruned", TWO_SKILLS, "0.19.0")
    first_load = next(at for at, (hook, _) in enumerate(hooks) if hook == "transform_tool_result")
    played = play("skill-pruned", TWO_SKILLS, hooks[: first_load + 1])
    assert list(skills_in(played.turns[-1].conversation.view).values()) == ["loaded"]


@pytest.mark.parametrize("version", ["0.19.0", "0.20.6", "0.22.2"])
def test_a_reload_is_the_follow_up_and_leftover_signs_are_ignored(version):
    turn = play("skill-pruned", RELOAD, hooks_of("skill-pruned", RELOAD, version)).turns[-1]
    (finding,) = [each for each in turn.findings if each.rule == "skill-pruned"]
    assert finding.followed_up
    assert skills_in(turn.conversation.view) == {"large": "reloaded"}


@pytest.mark.parametrize(
    ("key", "version", "certain"),
    [(TWO_SKILLS, "0.19.0", True), (TWO_SKILLS, "0.22.2", True), (RELOAD, "0.22.2", False)],
)
def test_a_resumed_session_knows_a_lost_skill_by_its_stub_or_marker(key, version, certain):
    (finding,) = found("skill-pruned", key, version, resumed)
    assert (finding.cut.subject, finding.cut.certain) == ("large", certain)


def test_the_header_alone_names_a_skill_but_only_with_its_em_dash():
    def header_only(hooks):
        return rewritten("[SKILL_PRUNED:", "[")(resumed(hooks))

    def with_hyphens(hooks):
        return rewritten("compression — reload", "compression -- reload")(header_only(hooks))

    assert [each.cut.subject for each in found("skill-pruned", RELOAD, "0.20.6", header_only)] == ["large"]
    assert found("skill-pruned", RELOAD, "0.20.6", with_hyphens) == []


@pytest.mark.parametrize("ellipsis", ["...", "…"])
def test_an_ellipsis_is_not_a_name(ellipsis):
    edit = rewritten("name='large'", f"name='{ellipsis}'")
    assert found("skill-pruned", RELOAD, "0.20.6", lambda hooks: edit(resumed(hooks))) == []


@pytest.mark.parametrize(
    ("rule", "key"), [("compaction-stub", OLD_RESULT), ("compaction-summary", "the middle: a compaction")]
)
def test_a_resumed_session_does_not_report_an_old_compaction_again(rule, key):
    assert found(rule, key, "0.19.0", resumed) == []


def test_a_stored_turn_shows_a_fallback_without_a_count():
    def stored(hooks):
        turn = {"session_id": "session", "conversation_history": after_compaction(hooks)}
        return [["pre_llm_call", {"session_id": "session"}], ["post_llm_call", turn]]

    (finding,) = found("fallback-summary", "a failed summary: the summariser refuses", "0.19.0", stored)
    assert (finding.cut.total, finding.cut.certain) == (None, False)


def test_a_copied_marker_is_possible_and_only_while_the_model_can_read_one():
    key = "a copied call: copied after a compaction"
    (finding,) = found("copied-marker", key, "0.19.0")
    assert (finding.cut.subject, finding.cut.certain) == ("b.txt", False)
    assert len(RULES[finding.rule].note(finding.cut)) <= 200

    def without_history(hooks):
        return [[hook, payload | {"conversation_history": []}] for hook, payload in hooks]

    assert found("copied-marker", key, "0.19.0", without_history) == []


@pytest.mark.parametrize("odd", [None, 7, "text", [None, 7, {"role": "tool", "content": {}}, {"tool_calls": [7]}]])
def test_odd_payloads_raise_nothing(odd):
    payload = {"session_id": "session", "conversation_history": odd, "request_messages": odd, "system_prompt": odd}
    hooks = hooks_of("skill-pruned", TWO_SKILLS, "0.19.0")
    play("skill-pruned", TWO_SKILLS, [*hooks, ["pre_llm_call", payload], ["pre_api_request", payload]])


# The forms below were written from reading about 0.23. They are no evidence of what it does.


def test_a_stub_may_end_in_the_path_of_a_saved_copy():
    edit = rewritten(" chars result)", " chars result) — full result: /home/cache/pruned/call_1.txt")
    assert [each.cut.total for each in found("compaction-stub", OLD_RESULT, "0.22.2", edit)] == [12_000]


def test_a_pointer_may_end_in_the_path_of_a_saved_copy():
    edit = rewritten("session_id='session')]", "session_id='session')] — full result: /home/cache/pruned/call_3.txt")
    findings = found("lean-tail", "a recent result: six steps before a compaction", "0.22.2", edit)
    assert [each.cut.total for each in findings] == [6_000]


def test_a_skill_may_be_demoted_with_its_marker():
    edit = rewritten("[skill_view] name=large (", "[skill_view output demoted at compaction — 1 (")
    assert [each.cut.subject for each in found("skill-pruned", TWO_SKILLS, "0.22.2", edit)] == ["large", "small"]


def test_a_summary_is_known_by_its_flag_if_its_tag_changes():
    edit = rewritten("[CONTEXT COMPACTION — REFERENCE ONLY]", "[EARLIER TURNS]")
    assert [each.cut.total for each in found("compaction-summary", "the middle: a compaction", "0.22.2", edit)] == [3]
