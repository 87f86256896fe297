"""Compares a conversation with how it stood at the last hook. Only sizes and names outlast a turn."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..events import Hook
from ..findings import Cut
from ..messages import arguments_of, calls_in, subject_of
from ..rule import Check, on_found
from ..values import items, mapping, string, text_in
from ._compaction_marks import ELISIONS, around_summary, elision_ending, summary_in
from ._growth import unchanged_messages

KEY = "histories"
HOOKS = ("pre_llm_call", "pre_api_request", "post_llm_call")
OPENING = 64  # characters by which a message without a call id is recognised
LONGEST_SUBJECT = 500
MOST_VALUES = 1_000
STUB = re.compile(r"\[(?:[\w.:-]{1,100}\]|Old tool output cleared)")
DEMOTED = re.compile(r"\[[\w.:-]{1,100} output demoted at compaction — [0-9]")


class Call(NamedTuple):
    tool: str = ""
    subject: str = ""
    skill: str = ""  # the skill whose instructions it asks for
    chars: int = 0  # of all the text in its arguments, without markers
    elision: str = ""  # the marker that one of them ends in


class Message(NamedTuple):
    role: str
    name: str  # its call id, or else how it opens
    chars: int
    form: str  # "text", "parts", "stub", "demoted" or "summary"
    elisions: tuple[str, ...] = ()  # the markers in a summary


class History:
    """The conversation as last seen."""

    def __init__(self) -> None:
        self.marks: list[object] = []
        self.messages: list[Message] = []
        self.calls: dict[str, Call] = {}
        self.rows: dict[str, Message] = {}
        self.compacted = False

    def holds(self, elision: str) -> bool:
        """Whether a compaction has left this marker where the model can read it."""
        return self.compacted and (
            any(call.elision == elision for call in self.calls.values())
            or any(elision in message.elisions for message in self.messages)
        )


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


def skill_asked_for(tool: str, arguments: Mapping[str, Any]) -> str:
    wants_instructions = tool == "skill_view" and not arguments.get("file_path")
    return string(arguments.get("name"))[:LONGEST_SUBJECT] if wants_instructions else ""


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
        _extend(before, change.fresh)
        # Where no hook showed what it replaced. A summary is never the last word of a turn.
        if hook.name == "post_llm_call":
            change.summary = _newest_summary(change.fresh[:-1])
    else:
        known, change.rewritten = set(before.marks), True
        change.now = History()
        change.now.marks, change.now.compacted = before.marks[:same] + marks, before.compacted
        change.fresh = [message for message, mark in zip(rest, marks, strict=True) if mark not in known]
        _extend(change.now, [mapping(message) for message in given])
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


def _extend(history: History, messages: Sequence[Mapping[str, Any]]) -> None:
    for message in messages:
        calls = calls_in(message)
        described = _describe(message, string(message.get("tool_call_id")) or next(iter(calls), None))
        history.messages.append(described)
        for call_id, function in calls.items():
            history.calls[call_id] = _describe_call(function)
        history.compacted |= described.form == "summary"
        if described.role == "tool":
            history.rows[described.name] = described


def _describe(message: Mapping[str, Any], call_id: str | None) -> Message:
    role, content = string(message.get("role")), message.get("content")
    text = text_in(content)
    name = text[:OPENING] if call_id is None else call_id
    if summary := summary_in(message):
        return Message(role, name, len(text), "summary", tuple(each for each in ELISIONS if each in summary))
    form = "text"
    if isinstance(content, list):
        form = "parts"
    elif role == "tool":
        form = "demoted" if DEMOTED.match(text) else "stub" if STUB.match(text) else form
    return Message(role, name, len(text), form)


def _describe_call(function: Mapping[str, Any]) -> Call:
    tool, arguments = string(function.get("name")), arguments_of(function)
    chars, elision, values = 0, "", list(arguments.values())
    for value in values:
        if isinstance(value, str):
            marker, end = elision_ending(value)
            chars, elision = chars + end, elision or marker
        elif len(values) < MOST_VALUES:
            values += mapping(value).values() or items(value)
    return Call(tool, subject_of(arguments)[:LONGEST_SUBJECT], skill_asked_for(tool, arguments), chars, elision)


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
