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
