"""Finds the sessions in a transcript: an export, a trace, trajectories, request dumps, or bare messages."""

import io
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...base.values import items, mapping, string, text_in
from ...detectors.parsing.compaction_marks import summary_in
from ...host.wires import MESSAGE_KEYS, messages_of, prompt_of
from ..database.lineages import Record, is_selected, lineages, session_of
from ..database.originals import (
    Draft,
    Outline,
    call_ids_of,
    marked_against,
    original_numbers,
    with_tool_names,
    without_copied_calls,
)
from ..stored import Reading, Selection, StoredSession
from .chat_messages import chat_messages, is_message, with_call_ids
from .json_values import json_values
from .snapshots import EARLIER, joined_snapshots
from .trajectories import trajectory_messages


def read_transcript(
    stream: io.BufferedReader, name: Path, selection: Selection, reading: Reading
) -> Iterator[StoredSession]:
    linked: list[Record] = []  # an export lists the sessions of a lineage in any order
    for record in _records(json_values(stream, name, _is_record)):
        if record.get("id") and (record.get("parent_session_id") or record.get("end_reason") == "compression"):
            linked.append(record)
        elif is_selected([record], selection):
            yield _session([*record.get(EARLIER, ()), record], selection, reading)
    for lineage in lineages(linked):
        if is_selected(lineage, selection):
            yield _session(lineage, selection, reading)


def _is_record(value: Any) -> bool:
    return is_message(value) or is_message(mapping(value).get("message")) or _holds_session(value)


def _holds_session(value: Any) -> bool:
    held = _body_of(value)
    lists = map(held.get, (*MESSAGE_KEYS, "conversations"))
    return not is_message(value) and any(isinstance(each, list) for each in lists)


def _body_of(value: Any) -> Record:
    """A request dump wraps the request that it is about."""
    return mapping(mapping(mapping(value).get("request")).get("body") or value)


def _records(values: Iterable[Any]) -> Iterator[Record]:
    named = ""

    def owner(value: Any) -> str | None:
        """The session of a loose message. A trace or a dumped table names it; an unreadable line does not end it."""
        nonlocal named
        if _holds_session(value):
            return None
        named = string(mapping(value).get("sessionId") or mapping(value).get("session_id")) or named
        return named

    for session_id, group in itertools.groupby(values, owner):
        if session_id is None:
            yield from joined_snapshots(map(_record, group))
        else:
            first = next(group)
            loose = map(_without_trace_envelope, itertools.chain([first], group))  # noqa: B031
            yield {"id": session_id, "cwd": mapping(first).get("cwd"), "messages": loose}


def _without_trace_envelope(value: Any) -> Any:
    return value if is_message(value) else mapping(value).get("message")


def _record(value: dict[str, Any]) -> Record:
    held = _body_of(value)
    messages = messages_of(held) or [*trajectory_messages(items(held.get("conversations")))]
    prompt = text_in(held.get("system_prompt") or prompt_of(held))
    return value | {
        "id": string(value.get("session_id") or value.get("id")),
        "messages": messages,
        "system_prompt": prompt,
    }


def _session(lineage: list[Record], selection: Selection, reading: Reading) -> StoredSession:
    parts = [with_call_ids(chat_messages(record["messages"], reading)) for record in lineage]
    prompts = [record.get("system_prompt") for record in lineage]
    opening = list(itertools.islice(parts[0], 1))
    parts[0] = itertools.chain(opening, parts[0])
    if len(parts) == 1 and not any("active" in message for message in opening) and not selection.since:
        whole = (message | {"in_context": True} for message in parts[0])  # and so it need not be held in memory
        return session_of(lineage, with_tool_names(whole, reading), None, prompts)
    held = [messages for part in parts if (messages := list(part))] or [[]]
    active = [message | {"in_context": True} for message in held[-1] if _is_active(message)]
    present = list(with_tool_names(active, Reading()))
    rows, numbers = [message for part in held for message in part], itertools.count()
    chosen = original_numbers([_outline(next(numbers), message) for message in part] for part in held)
    originals = marked_against(present, without_copied_calls(map(rows.__getitem__, chosen)))
    return session_of(lineage, with_tool_names(originals, reading, selection.since), lambda: present, prompts)


def _is_active(message: Draft) -> bool:
    return message.get("active") != 0 and message["role"] != "session_meta"


def _outline(number: int, message: Draft) -> Outline:
    role, calls, time = message["role"], message.get("tool_calls"), message.get("timestamp")
    size = len(text_in(message.get("content"))) + len(str(calls or ""))
    ids = call_ids_of(role, message.get("tool_call_id"), calls)
    return Outline(
        number, role, ids, _is_active(message), bool(message.get("compacted")), time, size, bool(summary_in(message))
    )
