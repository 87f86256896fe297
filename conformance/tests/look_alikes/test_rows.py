"""What Hermes puts in a result's place, in stored history, where no hook shows what the handler returned."""

import json

import pytest

from forgery import CERTAIN, NOTHING, cuts, end, returned, step, verdicts
from offcuts.detectors.parsing.messages import WRAPPER_START

MARKER = "... [truncated]"


def spilled(total=150_000, preview="a" * 1_500, size=1_500, after=""):
    heading = f"This tool result was too large ({total} characters, 1 KB).\nFull output saved to: /copy"
    return f"<persisted-output>\n{heading}\n\nPreview (first {size} chars):\n{preview}\n</persisted-output>{after}"


def unsaved(at):
    return f"{'a' * (at - 1)}\n\n\n[Truncated: tool response was 150000 chars. Full output could not be saved]"


def stored(*rows, tool="terminal"):
    """One step, with a call for each row."""
    steps = [step(f"call{number}", tool, row) for number, row in enumerate(rows)]
    calls = [call["tool_calls"][0] for call, _ in steps]
    return [end({"role": "assistant", "tool_calls": calls}, *(row for _, row in steps))]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (spilled(), CERTAIN),
        (spilled(after=" and the file goes on"), NOTHING),
        (spilled(size=1_400), NOTHING),
        (spilled(total=1_500), NOTHING),
        (unsaved(1_400), CERTAIN),
        (unsaved(1_550), NOTHING),
    ],
    ids=["real", "text follows", "wrong size", "all in the preview", "not saved", "too late for a preview"],
)
def test_a_spill(row, expected):
    assert verdicts("result-spill", stored(row)) == expected


def test_the_wrapper_in_a_preview_is_not_the_tools_text():
    wrapper = f'{WRAPPER_START}web">\n\n'
    (cut,) = cuts("result-spill", stored(spilled(preview=wrapper.ljust(1_500, "a"))))
    assert (cut.seen, cut.total) == (1_500 - len(wrapper), 150_000 - len(wrapper))


@pytest.mark.parametrize(
    ("rows", "for_the_step"),
    [([spilled(90_000)] * 3, 3), ([spilled(90_000)] * 2, 0), ([spilled(101_000), *["a" * 90_000] * 3], 0)],
    ids=["three spilled", "too few for the budget", "too large by itself"],
)
def test_the_budget_of_a_step(rows, for_the_step):
    assert verdicts("turn-budget", stored(*rows)) == CERTAIN * for_the_step


@pytest.mark.parametrize(
    ("tool", "total", "cap", "expected"),
    [
        ("mcp_docs", 60_000, None, CERTAIN),
        ("terminal", 60_000, None, NOTHING),
        ("mcp_docs", 150_000, None, NOTHING),
        ("mcp_docs", 60_000, 70_000, NOTHING),
    ],
)
def test_a_spill_at_the_lower_cap_for_mcp(tool, total, cap, expected):
    config = {"tool_budget": {"mcp_result_size_chars": cap}}
    assert verdicts("spilled-mcp-result", stored(spilled(total), tool=tool), config=config) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [("a" * 2_000 + MARKER, CERTAIN), ("a" * 2_000, NOTHING), ("a" * 9_000 + MARKER, NOTHING)],
    ids=["real", "no marker", "the whole line"],
)
def test_reading_a_saved_copy_of_one_line(line, expected):
    read = step("read", "read_file", json.dumps({"content": f"1|{line}", "total_lines": 1}), path="/copy")
    assert (
        verdicts("spill-dead-end", [end(*step("call", "terminal", spilled(9_000)), *read)], beside=["result-spill"])
        == expected
    )


@pytest.mark.parametrize(
    ("named", "rest", "expected"),
    [("terminal", "", CERTAIN), ("read_file", "", NOTHING), ("terminal", "\nmore", NOTHING)],
)
def test_a_stub_for_an_identical_result(named, rest, expected):
    stub = f"[hermes note: this result is byte-identical to the {named} result earlier this turn]{rest}"
    assert verdicts("identical-result-stub", stored(stub)) == expected


@pytest.mark.parametrize(("words", "expected"), [("Look at this.", CERTAIN), ("A screenshot. Look at this.", NOTHING)])
def test_a_summary_in_place_of_an_image(words, expected):
    parts = [{"type": "text", "text": words}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    result = {"_multimodal": True, "content": parts, "text_summary": "A screenshot."}
    hooks = [returned("computer_use", result), end(*step("call", "computer_use", "A screenshot. Look at this."))]
    assert verdicts("tool-image-downgrade", hooks) == expected
