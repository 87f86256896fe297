"""Cuts in what a command printed. In each table the first line is a real cut, and each other differs in one thing."""

import pytest

from forgery import CERTAIN, NOTHING, POSSIBLE, cuts, returned, verdicts


def with_notice(head, tail, lost, total):
    return f"{'a' * head}\n\n... [OUTPUT TRUNCATED - {lost} chars omitted out of {total} total] ...\n\n{'z' * tail}"


@pytest.mark.parametrize(
    ("output", "flags", "expected"),
    [
        (with_notice(2_000, 3_000, 4_000, 9_000), {}, CERTAIN),
        (with_notice(2_000, 3_000, 0, 5_000), {}, NOTHING),
        (with_notice(2_000, 3_000, 9_000, 9_000), {"output_total_chars": 9_000}, NOTHING),
        (with_notice(2_000, 4_000, 4_000, 9_000), {}, NOTHING),
        (with_notice(12_000, 18_000, 40_000, 90_000), {}, POSSIBLE),
        (with_notice(1_200, 1_800, 4_000, 9_000), {}, NOTHING),
        (with_notice(1_450, 1_550, 4_000, 9_000), {}, NOTHING),
        (with_notice(100, 3_000, 4_000, 9_000), {"output_total_chars": 9_000}, CERTAIN),
    ],
    ids=[
        "real",
        "nothing lost",
        "nothing kept",
        "long tail",
        "colours stripped",
        "short, and at no cap in force",
        "shrunk unevenly",
        "flagged by Hermes",
    ],
)
def test_a_commands_notice(output, flags, expected):
    assert verdicts("terminal-head-tail", [returned("terminal", {"output": output} | flags)]) == expected


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"output": with_notice(20_000, 30_000, 10_000, 60_000)}, CERTAIN),
        ({"output": with_notice(10_000, 40_000, 10_000, 60_000)}, NOTHING),
        ({"output": with_notice(20_000, 20_000, 9_000, 49_000)}, NOTHING),
        ({"output": with_notice(20_000, 5_000, 10_000, 60_000)}, NOTHING),
        ({"output": "a", "stdout_bytes_total": 50_000, "kernel": {}}, POSSIBLE),
        ({"output": "a", "stdout_bytes_total": 50_000}, NOTHING),
    ],
    ids=["real", "too early", "under the cap", "short tail", "a kernel at the cap", "a script at the cap"],
)
def test_a_scripts_notice(result, expected):
    assert verdicts("script-stdout-cut", [returned("execute_code", result)]) == expected


@pytest.mark.parametrize(("made", "expected"), [(7, POSSIBLE), (50, NOTHING)])
def test_the_cap_on_a_scripts_calls_is_the_users_own(made, expected):
    hooks = [returned("execute_code", {"tool_calls_made": made})]
    assert verdicts("script-call-cap", hooks, config={"code_execution": {"max_tool_calls": 7}}) == expected


@pytest.mark.parametrize(
    ("rule_id", "tool", "key", "cap", "marker"),
    [
        ("browser-stderr-cut", "browser_exec", "stderr", 4_000, "\n… (stderr truncated)"),
        ("error-text-clip", "any_tool", "error", 2_048, "… [truncated]"),
    ],
)
def test_the_length_alone_is_no_cut(rule_id, tool, key, cap, marker):
    assert verdicts(rule_id, [returned(tool, {key: "a" * cap + marker})]) == CERTAIN
    assert verdicts(rule_id, [returned(tool, {key: "a" * (cap + len(marker))})]) == NOTHING


def test_no_setting_for_memory_is_offered_for_a_full_user_profile():
    full = {"error": "Memory at 1,300/1,375 chars"}
    (memory,), (profile,) = (
        cuts("memory-size-cap", [returned("memory", full, target=target, content="a" * 99)])
        for target in ("memory", "user")
    )
    assert (bool(memory.needs), profile.needs) == (True, None)


@pytest.mark.parametrize(("copy", "expected"), [({"full_output_path": "/copy"}, CERTAIN), ({}, NOTHING)])
def test_only_a_saved_copy_is_capped(copy, expected):
    result = {"output": "a", "output_total_chars": 6_000_000} | copy
    assert verdicts("saved-output-capped", [returned("terminal", result)]) == expected


def test_a_flagged_cut_counts_however_little_is_left():
    result = {"output": with_notice(40, 60, 4_000, 9_000), "output_total_chars": 9_000}
    assert verdicts("terminal-head-tail", [returned("terminal", result)]) == CERTAIN


def test_a_coloured_output_is_weighed_against_the_users_own_cap():
    hooks = [returned("terminal", {"output": with_notice(1_200, 1_800, 4_000, 9_000)})]
    assert verdicts("terminal-head-tail", hooks, config={"tool_output": {"max_bytes": 5_000}}) == POSSIBLE


@pytest.mark.parametrize(("flags", "expected"), [({}, POSSIBLE), ({"kernel": {}}, NOTHING)])
def test_a_kernel_does_not_cut_a_scripts_own_stderr(flags, expected):
    result = {"output": "\n--- stderr ---\n" + "a" * 7_000} | flags
    assert verdicts("script-stderr-cut", [returned("execute_code", result)]) == expected


@pytest.mark.parametrize(("asked", "expected"), [({}, CERTAIN), ({"offset": 5}, NOTHING), ({"limit": 200}, NOTHING)])
def test_a_page_of_a_log_that_the_model_chose_is_no_cut(asked, expected):
    hooks = [returned("process", {"showing": "200 lines", "total_lines": 450}, action="log", **asked)]
    assert verdicts("background-output-tail", hooks) == expected


@pytest.mark.parametrize(
    ("result", "told"),
    [
        ({"output": "1;32m" + "a" * 995}, [(1_000, "running")]),
        ({"output": "1;32m" + "a" * 1_495}, [(1_500, "")]),
        ({"output": "1;32m" + "a" * 2_495}, []),
        ({"output_preview": "1;32m" + "a" * 795}, [(800, "running")]),
        ({"output": "a" * 700, "output_cut": 5_000, "status": "timeout"}, [(700, "")]),
        ({"output_preview": "a" * 700, "output_cut": 5_000}, [(700, "")]),
        ({"output": "b" * 700, "command": "cat log"}, [(700, "")]),
        ({"output": "b" * 700, "command": "cat log", "status": "timeout"}, []),
        ({"output": "a" * 700, "command": "cat log"}, []),
    ],
    ids=[
        "while it runs",
        "cut inside a code",
        "over the cap",
        "a glance",
        "counted, and still running",
        "a counted glance",
        "the end of its file",
        "not done with its file",
        "not of that file",
    ],
)
def test_the_tail_of_a_process(result, told):
    found = cuts(
        "background-output-tail", [returned("process", {"status": "exited"} | result)], files={"log": "b" * 900}
    )
    assert [(cut.seen, cut.kind) for cut in found] == told
