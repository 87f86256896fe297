"""Compares a conversation with how it stood at the last hook, so that a request costs only what is new in it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ...base.values import mapping, string
from ..parsing.compaction_marks import around_summary, summary_in
from .copies import Copies
from .outline import Message, Outline, mark_of


class Change:
    """How the conversation differs from the one that the last hook showed."""

    rewritten = False  # something was changed or removed, and not only added
    summary = ""  # one that has just been written
    removed: Sequence[Message] = ()  # what it stands for, as far as that was seen
    replaced: Mapping[str, int] = {}  # the earlier size of each result that is now shorter
    clipped: Mapping[str, int] = {}  # the earlier size of each call's arguments

    def __init__(self, messages: list[Any], unchanged: int, before: Outline) -> None:
        self.messages = messages
        self.unchanged = unchanged  # how many of the first messages are as this turn's last hook showed them
        self.before = self.now = before
        self.fresh: list[Mapping[str, Any]] = []  # messages that are new or were rewritten


class Changes:
    def __init__(self) -> None:
        self.outline = Outline()
        self._copies = Copies()

    def end_turn(self) -> None:
        self._copies = Copies()

    def compare(self, messages: list[Any], *, is_the_answer: bool = False) -> Change:
        before = self.outline
        change = Change(messages, self._copies.renew(messages), before)
        same = min(change.unchanged, len(before.marks))
        rest = list(map(mapping, messages[same:]))
        marks, seen_before = list(map(mark_of, rest)), len(before.marks) - same
        if marks[:seen_before] == before.marks[same:]:
            change.fresh = rest[seen_before:]
            before.marks += marks[seen_before:]
            before.extend(change.fresh)
            # Where no hook showed what it replaced. A summary is never the last word of a turn.
            if is_the_answer:
                change.summary = _newest_summary(change.fresh[:-1])
        else:
            known, change.rewritten = set(before.marks), True
            self.outline = change.now = Outline()
            change.now.marks, change.now.compacted = before.marks[:same] + marks, before.compacted
            change.fresh = [message for message, mark in zip(rest, marks, strict=True) if mark not in known]
            change.now.extend([mapping(message) for message in messages])
            _find_losses(change)
        return change


def _newest_summary(messages: Sequence[Mapping[str, Any]]) -> str:
    return next(filter(None, map(summary_in, reversed(messages))), "")


def _find_losses(change: Change) -> None:
    before, now = change.before, change.now
    replaced, clipped = {}, {}
    for message in change.fresh:
        call_id = string(message.get("tool_call_id"))
        old, new = before.rows.get(call_id), now.rows.get(call_id)
        if old and new and old.form != "parts" and new.chars < old.chars:
            replaced[call_id] = old.chars
    for call_id, call in now.calls.items():
        if call.elision and call.chars < (chars := before.calls.get(call_id, call).chars):
            clipped[call_id], now.compacted = chars, True
    change.replaced, change.clipped = replaced, clipped
    if (summary := _newest_summary(change.fresh)) and (removed := _removed(change)):
        change.summary, change.removed = summary, removed


def _removed(change: Change) -> list[Message]:
    left = Counter((message.role, message.name) for message in change.now.messages)
    # Hermes joins the summary, or the task list, to a message that it keeps.
    joined = [around_summary(message) for message in change.fresh if message.get("role") != "tool"]
    removed = []
    for message in reversed(change.before.messages):
        if left[message.role, message.name]:
            left[message.role, message.name] -= 1
        elif message.form != "summary" and message.role != "system":
            has_id = message.name in change.before.calls
            if has_id or not any(text.startswith(message.name) for text in joined):
                removed.append(message)
    return removed[::-1]
