"""Compares a conversation with how it stood at the last hook."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..events import Hook
from ..findings import Cut
from ..messages import calls_in
from ..rule import Check, on_found
from ..values import items, mapping, string
from ._compaction_marks import around_summary, summary_in
from ._growth import unchanged_messages
from ._outlines import History, Message

KEY = "histories"
HOOKS = ("pre_llm_call", "pre_api_request", "post_llm_call")


class Change:
    def __init__(self, now: History) -> None:
        self.now = now
        self.rewritten = False
        self.fresh: list[Mapping[str, Any]] = []  # messages that are new or were rewritten
        self.summary = ""  # one that has just been written
        self.removed: list[Message] = []  # what it stands for, as far as that was seen
        self.replaced: dict[str, int] = {}  # the earlier size of each result that is now shorter
        self.clipped: dict[str, int] = {}  # the earlier size of each call's arguments


def on_change(detect: Callable[[Change, Hook], Iterable[Cut]]) -> list[Check]:
    return on_found(_change, detect, *HOOKS)


def on_compaction(detect: Callable[[Change, Hook], Iterable[Cut]]) -> list[Check]:
    return on_found(_compaction, detect, *HOOKS)


def only_grew(hook: Hook) -> bool:
    """Whether nothing was rewritten or removed since the last hook."""
    change = _change(hook)
    return bool(change and not change.rewritten)


def history_in(memory: Mapping[str, Any]) -> History:
    return memory.get(KEY) or History()


def _compaction(hook: Hook) -> Change | None:
    change = _change(hook)
    return change if change and (change.summary or change.replaced or change.clipped) else None


def _change(hook: Hook) -> Change | None:
    compared: tuple[Hook | None, Change | None] = hook.turn_memory.get(KEY, (None, None))
    if compared[0] is not hook:
        compared = hook.turn_memory[KEY] = hook, _compare(hook)
    return compared[1]


def _compare(hook: Hook) -> Change | None:
    given = hook.payload.get("conversation_history")
    if not isinstance(given, list):
        return None
    change = Change(before := history_in(hook.memory))
    same = min(unchanged_messages(hook, given), len(before.marks))
    rest = [mapping(message) for message in given[same:]]
    marks, seen_before = [_mark(message) for message in rest], len(before.marks) - same
    if marks[:seen_before] == before.marks[same:]:
        change.fresh = rest[seen_before:]
        before.marks += marks[seen_before:]
        before.extend(change.fresh)
        # Where no hook showed what it replaced. A summary is never the last word of a turn.
        if hook.name == "post_llm_call":
            change.summary = _newest_summary(change.fresh[:-1])
    else:
        known, change.rewritten = set(before.marks), True
        change.now = History()
        change.now.marks, change.now.compacted = before.marks[:same] + marks, before.compacted
        change.fresh = [message for message, mark in zip(rest, marks, strict=True) if mark not in known]
        change.now.extend([mapping(message) for message in given])
        _find_losses(before, change)
    hook.memory[KEY] = change.now
    return change


def _mark(message: Mapping[str, Any]) -> object:
    """Differs if the message was rewritten. A string keeps its hash, so this does not read the text again."""
    content = message.get("content")
    mark = string(message.get("tool_call_id")), hash(content) if isinstance(content, str) else len(items(content))
    if not message.get("tool_calls"):
        return mark
    return mark, *[(call_id, len(string(call.get("arguments")))) for call_id, call in calls_in(message).items()]


def _newest_summary(messages: Sequence[Mapping[str, Any]]) -> str:
    return next(filter(None, map(summary_in, reversed(messages))), "")


def _find_losses(before: History, change: Change) -> None:
    now = change.now
    for message in change.fresh:
        call_id = string(message.get("tool_call_id"))
        old, new = before.rows.get(call_id), now.rows.get(call_id)
        if old and new and old.form != "parts" and new.chars < old.chars:
            change.replaced[call_id] = old.chars
    for call_id, call in now.calls.items():
        if call.elision and call.chars < (chars := before.calls.get(call_id, call).chars):
            change.clipped[call_id], now.compacted = chars, True
    if (summary := _newest_summary(change.fresh)) and (removed := _removed(before, change)):
        change.summary, change.removed = summary, removed


def _removed(before: History, change: Change) -> list[Message]:
    left = Counter((message.role, message.name) for message in change.now.messages)
    # Hermes joins the summary, or the task list, to a message that it keeps.
    joined = [around_summary(message) for message in change.fresh if message.get("role") != "tool"]
    removed = []
    for message in reversed(before.messages):
        if left[message.role, message.name]:
            left[message.role, message.name] -= 1
        elif message.form != "summary" and message.role != "system":
            has_id = message.name in before.calls
            if has_id or not any(text.startswith(message.name) for text in joined):
                removed.append(message)
    return removed[::-1]
