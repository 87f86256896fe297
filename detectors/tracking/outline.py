"""What is remembered of a conversation: the sizes and names of its messages and calls."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ...base.values import items, mapping, string, text_in
from ..parsing.compaction_marks import ELISIONS, elision_ending, summary_in
from ..parsing.messages import arguments_of, calls_in, subject_of
from ..parsing.results.skills import skill_asked_for

OPENING = 64  # characters by which a message without a call id is recognised
LONGEST_SUBJECT = 500
MOST_VALUES = 1_000
STUB = re.compile(r"\[(?:[\w.:-]{1,100}\]|Old tool output cleared)")
DEMOTED = re.compile(r"\[[\w.:-]{1,100} output demoted at compaction — [0-9]")
EMPTIED = ("stub", "demoted")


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


class Outline:
    """The conversation as last seen."""

    def __init__(self) -> None:
        self.marks: list[tuple[object, ...]] = []
        self.messages: list[Message] = []
        self.calls: dict[str, Call] = {}
        self.rows: dict[str, Message] = {}
        self.compacted = self.has_skills = False

    def extend(self, messages: Sequence[Mapping[str, Any]]) -> None:
        # Every new message of every request passes here, so the usual shapes take the short way.
        for message in messages:
            role, content, name = message.get("role"), message.get("content"), message.get("tool_call_id")
            if role == "tool" and type(content) is str and type(name) is str and name:
                form = form_of_row(content) if content[:1] == "[" else "text"
                self.rows[name] = described = Message(role, name, len(content), form)
                self.messages.append(described)
                continue
            calls = calls_in(message)
            described = _describe(message, string(name) or next(iter(calls), None))
            self.messages.append(described)
            for call_id, function in calls.items():
                self.calls[call_id] = call = _describe_call(function)
                if call.skill:
                    self.has_skills = True
            if described.form == "summary":
                self.compacted = True
            elif role == "tool":
                self.rows[described.name] = described

    def still_has(self) -> Callable[[str, int | None], bool]:
        """Tells whether the row of a call is still there, and no shorter than it was. Hermes may append to one."""
        sizes = {(message.name, message.chars) for message in self.messages if message.role == "tool"}
        rows = self.rows
        return lambda call_id, chars: (
            (call_id, chars) in sizes or (call_id in rows and rows[call_id].chars >= (chars or 0))
        )

    def holds(self, elision: str) -> bool:
        """Whether a compaction has left this marker where the model can read it."""
        return self.compacted and (
            any(call.elision == elision for call in self.calls.values())
            or any(elision in message.elisions for message in self.messages)
        )


def mark_of(message: Mapping[str, Any]) -> tuple[object, ...]:
    """Differs if the message was rewritten. A string keeps its hash, so this does not read the text again."""
    content, call_id, calls = message.get("content"), message.get("tool_call_id"), message.get("tool_calls")
    version = hash(content) if isinstance(content, str) else len(items(content))
    mark: tuple[object, ...] = call_id if type(call_id) is str else "", version
    if calls:
        for call_id, call in calls_in(message).items():
            arguments = call.get("arguments")
            mark += call_id, len(arguments) if type(arguments) is str else 0
    return mark


def form_of_row(text: str) -> str:
    return "demoted" if DEMOTED.match(text) else "stub" if STUB.match(text) else "text"


def _describe(message: Mapping[str, Any], call_id: str | None) -> Message:
    role, content = string(message.get("role")), message.get("content")
    if content is None and call_id is not None:
        return Message(role, call_id, 0, "text")
    text = text_in(content)
    name = text[:OPENING] if call_id is None else call_id
    if summary := summary_in(message):
        return Message(role, name, len(text), "summary", tuple(each for each in ELISIONS if each in summary))
    form = "parts" if isinstance(content, list) else form_of_row(text) if role == "tool" else "text"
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
