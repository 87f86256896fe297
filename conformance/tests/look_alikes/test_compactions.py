"""Conversations that were compacted in the less usual ways, and those that only look so."""

import json

import pytest

from forgery import (
    ANSWER,
    CERTAIN,
    NOTHING,
    POSSIBLE,
    USER,
    cuts,
    end,
    reply,
    request,
    returned,
    said,
    start,
    step,
    verdicts,
)

TAG, END = "[CONTEXT COMPACTION — REFERENCE ONLY]", "--- END OF CONTEXT SUMMARY ---"
SUMMARY = said(f"{TAG}\nWhat happened.\n{END}", "assistant")
OLD, KEPT = said("An old question."), said("A question that is kept.")
LONG, STUB = "a" * 900, "[read_file] read a.txt"
PRUNED = "[SKILL_PRUNED: reload with skill_view(name='pdf')]"
HEADER = "[Skills pruned during compression — reload before acting on these tasks]\nskill_view(name='pdf')"
SKILL = step("load", "skill_view", json.dumps({"content": LONG}), name="pdf")


@pytest.mark.parametrize(
    ("before", "after", "removed"),
    [
        ([OLD, KEPT], [SUMMARY, KEPT], [1]),
        ([OLD, KEPT], [said(f"{SUMMARY['content']}\n\n{KEPT['content']}")], [1]),
        ([OLD, KEPT], [said(f"[PRIOR CONTEXT — kept]\n{KEPT['content']}\n{SUMMARY['content']}")], [1]),
        ([said("Be brief.", "system"), said(f"{TAG}\nEarlier."), OLD, KEPT], [SUMMARY, KEPT], [1]),
        ([OLD, KEPT], [SUMMARY, KEPT, *step("call", "terminal", OLD["content"])], [1]),
        ([*step("A", "terminal", "a"), KEPT], [SUMMARY, said("A new question."), KEPT], [2]),
        ([OLD, KEPT], [KEPT, said("[PRIOR CONTEXT — what is this?]")], []),
        ([OLD, KEPT], [KEPT, said(f"What does {TAG} mean?")], []),
        ([OLD, KEPT], [KEPT, *step("call", "terminal", SUMMARY["content"])], []),
        ([SUMMARY, KEPT, OLD], [SUMMARY, said("Asked anew.")], []),
    ],
    ids=["real", "joined in front", "joined behind", "a second one", "echoed by a tool", "an id is no opening",
         "only the opening", "quoted", "in a result", "a turn taken back"],
)  # fmt: skip
def test_a_summary(before, after, removed):
    assert [cut.total for cut in cuts("compaction-summary", [start(*before), request(*after)])] == removed


def test_a_summary_is_not_news_when_the_messages_before_it_change():
    assert verdicts("compaction-summary", [start(OLD, SUMMARY, KEPT), request(USER, SUMMARY, KEPT)]) == NOTHING


@pytest.mark.parametrize(
    ("goal", "expected"), [("Recovered from a deterministic fallback", CERTAIN), ("Ship it", NOTHING)]
)
def test_a_fallback_summary(goal, expected):
    summary = said(f"{TAG}\n## Goal\n{goal}\n- This fallback was generated locally")
    assert verdicts("fallback-summary", [start(OLD, KEPT), request(summary, KEPT)]) == expected


@pytest.mark.parametrize(
    ("tool", "arguments", "old", "expected"),
    [
        ("read_file", {}, LONG, CERTAIN),
        ("read_file", {}, "a", NOTHING),
        ("vision_analyze", {}, [{"type": "text", "text": LONG}], NOTHING),
        ("skill_view", {"name": "pdf"}, LONG, NOTHING),
        ("skill_view", {"name": "pdf", "file_path": "notes.md"}, LONG, CERTAIN),
        ("cronjob", {"name": "pdf"}, LONG, CERTAIN),
    ],
    ids=["real", "shorter than its stub", "an image", "a skill", "a skill's file", "another tool's name"],
)
def test_a_stub(tool, arguments, old, expected):
    hooks = [start(*step("call", tool, old, **arguments)), request(*step("call", tool, STUB, **arguments))]
    assert verdicts("compaction-stub", hooks) == expected


def test_a_stub_with_the_words_of_an_earlier_one_is_news():
    first = step("first", "read_file", STUB)
    hooks = [start(*first, *step("call", "read_file", LONG)), request(*first, *step("call", "read_file", STUB))]
    assert verdicts("compaction-stub", hooks) == CERTAIN


CLIPPED = step("call", "write_file", "ok", content="a" * 200 + "...[truncated]")


def test_arguments_are_cut_where_nothing_else_changes():
    assert (
        verdicts("old-arguments-cut", [start(*step("call", "write_file", "ok", content=LONG)), request(*CLIPPED)])
        == CERTAIN
    )


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([SUMMARY, *CLIPPED], POSSIBLE),
        ([said(f"{TAG}\nWrote a...[truncated]")], POSSIBLE),
        ([SUMMARY, *SKILL], NOTHING),
    ],
    ids=["in a call", "in the summary", "nowhere"],
)
def test_a_written_marker_is_a_copy_only_if_the_model_could_read_one(history, expected):
    hooks = [start(*history), returned("patch", {"success": True}, new_string="a...[truncated]")]
    assert verdicts("copied-marker", hooks) == expected


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([said(f"{TAG}\n{PRUNED}\n{END}")], POSSIBLE),
        ([said(f"{TAG}\n{END}\n{PRUNED}")], NOTHING),
        ([said(f"[PRIOR CONTEXT — kept]\n{PRUNED}\n{TAG}\n{END}")], NOTHING),
        ([SUMMARY, said(HEADER)], POSSIBLE),
        ([SUMMARY, said(HEADER, "assistant")], NOTHING),
        ([SUMMARY, said("[Your active task list was preserved across context compression] skill_view(name='pdf')")], NOTHING),
        ([SUMMARY, *SKILL], NOTHING),
    ],
    ids=["marker", "after the summary", "before it", "header", "the model's own", "a task", "still there"],
)  # fmt: skip
def test_signs_of_a_lost_skill_in_a_resumed_session(history, expected):
    assert verdicts("skill-pruned", [start(*history)]) == expected


@pytest.mark.parametrize(
    ("later", "sizes"), [([SUMMARY, said(HEADER)], [900]), ([SUMMARY, USER], [])], ids=["named", "a turn taken back"]
)
def test_a_skill_that_an_earlier_process_loaded(later, sizes):
    assert [cut.total for cut in cuts("skill-pruned", [start(SUMMARY, *SKILL), request(*later)])] == sizes


@pytest.mark.parametrize(
    ("kept", "shown_by", "expected"), [((), end, POSSIBLE), (SKILL, end, NOTHING), ((), request, NOTHING)],
    ids=["lost meanwhile", "both loads are there", "reloaded before the compaction"],
)  # fmt: skip
def test_a_skill_that_was_loaded_twice(kept, shown_by, expected):
    again = step("again", "skill_view", SKILL[1]["content"], name="pdf")
    loads = returned("skill_view", {"content": LONG}, "again", name="pdf")
    hooks = [start(OLD, *SKILL), loads, shown_by(SUMMARY, *kept, *again, ANSWER)]
    assert verdicts("skill-pruned", hooks) == expected


@pytest.mark.parametrize(
    ("between", "tool", "expected"),
    [([], "delegate_task", POSSIBLE), ([SUMMARY], "delegate_task", NOTHING), ([], "terminal", NOTHING)],
    ids=["real", "a compaction since", "another tool"],
)
def test_fewer_delegations_than_were_asked_for(between, tool, expected):
    hooks = [reply(assistant_tool_call_count=4), end(*step("call", tool, "ok"), *between, ANSWER)]
    assert verdicts("delegate-call-cap", hooks, config={"delegation": {"max_concurrent_children": 1}}) == expected
