"""The rules about tools, over the real recordings: what the matrix alone does not hold."""

import pytest

from offcuts.conformance.judging.replay import CaseMachine, replay
from offcuts.detectors.policy import cause_of
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.builds.pins import load_pins
from offcuts.fixture_gen.scenario import Role
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import load_recordings, truths_in
from support import result_of, turn_of

RULES = all_rules()


def recorded(rule_id, words):
    """Each build's run of the one case whose key holds `words`."""
    ((key, case),) = [item for item in all_scenarios()[rule_id].cases.items() if words in item[0]]
    runs = {version: recording.cases[key] for version, recording in load_recordings(rule_id).items()}
    assert len(runs) == len(load_pins())
    return case, runs


def findings_by_build(rule_id, words, *, hits_only=False):
    case, runs = recorded(rule_id, words)
    chosen = {version: run for version, run in runs.items() if not hits_only or truths_in(run)[0].lost}
    assert chosen
    return {
        version: replay(run["hooks"], RULES.values(), CaseMachine(case)).findings for version, run in chosen.items()
    }


def test_cuts_inside_a_script_are_found_in_the_turn_that_ran_it():
    """Field report 8."""
    for version, findings in findings_by_build("script-call-cap", "3,000 lines").items():
        read, search = findings
        assert (read.rule, read.session_id, read.cut.total) == ("read-page", "session", 3_000), version
        assert read.cut.seen in (500, 2_000), version
        assert (search.rule, search.session_id, search.cut.seen) == ("search-page-cap", "session", 50), version


def test_a_command_that_exits_124_by_itself_did_not_time_out():
    """Field report 19."""
    _, runs = recorded("terminal-timeout", "by itself")
    assert any("hit its timeout" in str(run["hooks"]) for run in runs.values())
    assert not any(findings_by_build("terminal-timeout", "by itself").values())


def test_a_spilled_mcp_result_gets_one_card_with_its_true_size():
    for findings in findings_by_build("spilled-mcp-result", "99,000", hits_only=True).values():
        assert [(each.rule, each.cut.total) for each in findings] == [
            ("spilled-mcp-result", pytest.approx(99_000, abs=20))
        ]
        assert RULES[findings[0].rule].deserves_card(findings[0].cut)


def test_the_dead_end_takes_the_place_of_the_clamped_line():
    for findings in findings_by_build("spill-dead-end", "chars of JSON").values():
        assert [finding.rule for finding in findings] == ["result-spill", "spill-dead-end"]


def test_a_plugin_that_adds_too_much_in_every_turn_gets_one_card():
    case, runs = recorded("hook-context-spill", "chat: 40,000")
    rule = RULES["hook-context-spill"]
    findings = replay(runs["0.19.0"]["hooks"] * 2, [rule], CaseMachine(case)).findings
    assert (len(findings), len(set(map(cause_of, findings)))) == (2, 1)


@pytest.mark.parametrize("rule_id", ["script-call-cap", "script-stderr-cut", "read-last-line"])
def test_a_note_is_short_and_gives_the_number_to_act_on(rule_id):
    key = next(key for key, case in all_scenarios()[rule_id].cases.items() if case.role is Role.FAR_OVER)
    (finding,) = findings_by_build(rule_id, key)["0.19.0"]
    note = RULES[rule_id].note(finding.cut)
    assert len(note) <= 200
    assert str(finding.cut.total or finding.cut.seen) in note


@pytest.mark.parametrize(
    ("arguments", "raw", "made_good"),
    [
        ({"command": "sleep 60; cat output.txt", "timeout": 90}, '{"output": "", "exit_code": 0}', True),
        ({"command": "ls"}, '{"output": "output.txt", "exit_code": 0}', False),
    ],
)
def test_only_running_the_command_again_follows_up_a_timeout(arguments, raw, made_good):
    turn = turn_of(result_of("terminal-timeout", "a minute's work with a second allowed"), ("terminal", arguments, raw))
    assert turn.findings[0].followed_up is made_good


@pytest.mark.parametrize(("rule_id", "words"), [("spill-dead-end", "chars of JSON"), ("spilled-mcp-result", "99,000")])
def test_the_spill_block_of_0_23_is_accepted(rule_id, words):
    """Its longer advice is written from reading, and is no evidence."""
    old = "the full result is already on disk."
    new = "the archive is kept while this session's transcript references it. One more sentence."

    def reworded(value):
        if isinstance(value, dict):
            return {key: reworded(item) for key, item in value.items()}
        if isinstance(value, list):
            return [reworded(item) for item in value]
        return value.replace(old, new) if isinstance(value, str) else value

    case, runs = recorded(rule_id, words)
    hooks = runs["0.22.2.post1"]["hooks"]
    assert reworded(hooks) != hooks
    findings = replay(reworded(hooks), RULES.values(), CaseMachine(case)).findings
    assert [finding.rule for finding in findings].count(rule_id) == 1
