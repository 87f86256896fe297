from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from ..events import Hook, ToolResult
from ..findings import Cut, Finding, Told
from ..messages import SUMMARY_START, steps_newest_first
from ..rule import Rule, on_hook
from ..values import items, string, whole_number

ID = "delegate-call-cap"
TOOL = "delegate_task"
DEFAULT_CAPS = (3, 10)
MOST_REPLIES = 500


def note_reply(hook: Hook) -> tuple[()]:
    """This hook counts a reply's calls before Hermes drops any."""
    if count := whole_number(hook.payload.get("assistant_tool_call_count")):
        hook.turn_memory.setdefault(ID, deque(maxlen=MOST_REPLIES)).append(count)
    return ()


def detect(hook: Hook) -> Iterator[Cut]:
    for asked, calls in zip(reversed(hook.turn_memory.get(ID, ())), _replies_newest_first(hook), strict=False):
        kept = [call_id for call_id, function in calls.items() if function.get("name") == TOOL]
        if kept and asked > len(calls) and len(kept) in _caps(hook):
            total = len(kept) + asked - len(calls)
            yield Cut(len(kept), total, "calls", certain=False, tool=TOOL, call_id=kept[-1], facts={"kept": kept})


def _replies_newest_first(hook: Hook) -> Iterator[dict[str, Mapping[str, Any]]]:
    """Back to the last compaction, beyond which replies no longer line up with their counts."""
    history = items(hook.payload.get("conversation_history"))
    summaries = (at for at in reversed(range(len(history))) if _is_summary(history[at]))
    steps = steps_newest_first(history[next(summaries, 0) :])
    return (calls for step in steps if (calls := step.calls()))


def _is_summary(message: Any) -> bool:
    return isinstance(message, dict) and string(message.get("content")).startswith(SUMMARY_START)


def _caps(hook: Hook) -> tuple[int, ...]:
    cap = whole_number(hook.machine.setting("delegation.max_concurrent_children"))
    return (cap,) if cap else DEFAULT_CAPS


def made_good_by(finding: Finding, later: ToolResult) -> bool:
    return later.tool == TOOL and later.call_id not in finding.cut.facts["kept"]


RULE = Rule(
    id=ID,
    title="delegate_task calls beyond the cap of one reply are dropped",
    topic="tools",
    told=Told.NOBODY,
    emitter="run_agent.py",
    happens="Hermes runs as many delegate_task calls of one reply as `delegation.max_concurrent_children` allows, and "
    "removes the others from the reply itself. The model sees no error and no sign that it ever made them.",
    fix="ask the agent which tasks were not started, and to start them.",
    unproved_setting="delegation.max_concurrent_children",
    gaps="Hermes drops duplicate calls in the same way, so a duplicate beside a full set of subagents passes for a "
    "loss. Nothing is left of the dropped calls in stored history.",
    checks=[on_hook(note_reply, "post_api_request"), on_hook(detect, "post_llm_call")],
    tell=lambda cut: f"only {cut.seen} of {cut.total} calls in one reply ran; some tasks may never have been started",
    made_good_by=made_good_by,
    rest=lambda finding: "Some of your delegate_task calls were dropped. Check which tasks never ran, and run them.",
)
