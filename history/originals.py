"""Compaction copies messages and shortens them. This finds each one's original, and whether the model still has it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..detectors.values import items, mapping, string, text_in
from .lineages import time_of
from .stored import UNMATCHED, Message, Reading

Draft = dict[str, Any]  # a message that is still being filled in


class Outline(NamedTuple):
    """Enough of a stored row to tell an original from a copy."""

    number: int  # by which its source finds it again
    role: Any
    call_ids: Sequence[str]  # of the calls that it makes, or the one that it answers
    active: bool
    compacted: bool  # retired by a compaction or a prune, and not merely undone
    time: Any
    size: int


def call_ids_of(role: Any, answered: Any, calls: Any) -> list[str]:
    ids = [answered] if role == "tool" else [mapping(call).get("id") for call in items(calls)]
    return [str(each) for each in ids if each]


def original_numbers(sessions: Iterable[Iterable[Outline]]) -> list[int]:
    """The rows to read from a lineage's sessions, in the conversation's order, so that each call and result comes once.

    A repeated id is a copy only if a compaction retired the first: some providers use one id for every call.
    """
    chosen: list[int] = []
    earlier: dict[tuple[Any, str], tuple[int, Outline, int]] = {}  # its place in `chosen`, the row, and its session
    unanswered: set[str] = set()
    for session, rows in enumerate(sessions):
        for row in rows:
            is_stray = row.role == "tool" and unanswered.isdisjoint(row.call_ids)
            if row.role == "assistant":
                unanswered = set(row.call_ids)
            else:
                unanswered.difference_update(row.call_ids)
            if row.call_ids:
                key = row.role, row.call_ids[0]
                if key in earlier:
                    place, first, its_session = earlier[key]
                    # From 0.23 a prune writes the stub over the row, and appends the original as a retired row.
                    if row.compacted and (is_stray or row.time == first.time or first.active):
                        if row.size > first.size:
                            chosen[place] = row.number
                            earlier[key] = place, first._replace(size=row.size), its_session
                            continue
                        if is_stray:
                            continue
                    if not first.active or its_session < session:
                        continue
                earlier[key] = len(chosen), row, session
            chosen.append(row.number)
    return chosen


def marked_against(present: Iterable[Message], originals: Iterable[Draft]) -> Iterator[Draft]:
    held = set(map(_identity, present))
    for message in originals:
        message["in_context"] = _identity(message) in held
        yield message


def _identity(message: Message) -> tuple[Any, ...]:
    content = message.get("content")
    calls = [(call.get("id"), mapping(call.get("function")).get("arguments")) for call in _calls_of(message)]
    head = repr((message.get("role"), message.get("tool_call_id"), calls))
    return head, text_in(content).strip(), max(len(items(content)), 1)  # parts, for the images among them


def with_tool_names(messages: Iterable[Draft], reading: Reading, since: float = 0) -> Iterator[Message]:
    """The messages of the period. A result whose tool nothing names cannot be checked, so it counts as skipped."""
    names: dict[str, Any] = {}
    answered = False
    for message in messages:
        if is_result := message["role"] == "tool":
            answered = True
            name = names.get(string(message.get("tool_call_id"))) or message.get("tool_name") or message.get("name")
            message["tool_name"] = name
        elif message.get("tool_calls"):
            if answered:
                names, answered = {}, False
            for call in _calls_of(message):
                call_id, name = string(call.get("id")), mapping(call.get("function")).get("name")
                if names.setdefault(call_id, name) != name:
                    names[call_id] = None  # two tools under one id
        if since and (time_of(message, "timestamp") or since) < since:
            continue
        if is_result and not string(name):
            reading.rows -= 1
            reading.skipped[UNMATCHED] += 1
        else:
            yield message


def _calls_of(message: Message) -> list[Message]:
    return [call for call in items(message.get("tool_calls")) if isinstance(call, dict)]
