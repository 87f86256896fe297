"""Compaction copies messages and shortens them. This finds each one's original, and whether the model still has it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ...base.values import items, mapping, text_in
from ...detectors.parsing.compaction_marks import summary_in
from ..stored import UNMATCHED, Message, Reading
from .lineages import time_of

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
    has_summary: bool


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
            if row.call_ids and not row.has_summary:  # a copy that has gained a summary is news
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


def without_copied_calls(messages: Iterable[Draft]) -> Iterator[Draft]:
    """A compaction may join its summary to its copy of a message. The calls of that copy have come before."""
    made: set[str] = set()
    for message in messages:
        if message.get("tool_calls"):
            ids = call_ids_of("assistant", None, message["tool_calls"])
            if made.issuperset(ids) and (summary := summary_in(message)):
                message = message | {"content": summary, "tool_calls": None}
            made.update(ids)
        yield message


def marked_against(present: Iterable[Message], originals: Iterable[Draft]) -> Iterator[Draft]:
    held = set(map(_identity, present))
    for message in originals:
        message["in_context"] = _identity(message) in held
        yield message


def _identity(message: Message) -> tuple[Any, ...]:
    content = message.get("content")
    made = map(mapping, items(message.get("tool_calls")))
    calls = [(call.get("id"), mapping(call.get("function")).get("arguments")) for call in made]
    head = repr((message.get("role"), message.get("tool_call_id"), calls))
    return head, text_in(content).strip(), max(len(items(content)), 1)  # parts, for the images among them


def with_tool_names(messages: Iterable[Draft], reading: Reading, since: float = 0) -> Iterator[Message]:
    """The messages of the period. A result whose tool nothing names cannot be checked, so it counts as skipped."""
    names: dict[Any, Any] = {}
    answered = False
    # Every stored row passes here, so the usual shape is tried without first checking each type.
    for message in messages:
        is_known = True
        if message["role"] == "tool":
            answered = True
            call_id = message.get("tool_call_id")
            name = (type(call_id) is str and names.get(call_id)) or message.get("tool_name") or message.get("name")
            message["tool_name"], is_known = name, type(name) is str and name != ""
        elif type(calls := message.get("tool_calls")) is list:
            if answered:
                names, answered = {}, False
            for call in calls:
                try:
                    name = call["function"]["name"]
                    if names.setdefault(call["id"], name) != name:
                        names[call["id"]] = None  # two tools under one id
                except (KeyError, TypeError):
                    continue
        if since and (time_of(message, "timestamp") or since) < since:
            continue
        if is_known:
            yield message
        else:
            reading.rows -= 1
            reading.skipped[UNMATCHED] += 1
