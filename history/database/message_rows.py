"""Reads one lineage's rows of `messages`, in reads so short that a running Hermes never waits."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from ...base.values import scan_json
from ...detectors.parsing.compaction_marks import TAG
from ..stored import MOST_ROW_BYTES, STRUCTURED, TOO_LARGE, UNREADABLE, Message, Reading
from .originals import (
    Draft,
    Outline,
    call_ids_of,
    marked_against,
    original_numbers,
    with_tool_names,
    without_copied_calls,
)
from .tables import Tables

BATCH = 100
COLUMNS = ("id", "role", "content", "tool_call_id", "tool_calls", "tool_name", "timestamp")
OUTLINE_COLUMNS = ("id", "role", "tool_call_id", "tool_calls", "timestamp", "compacted")
HAS_SUMMARY = f"role = 'assistant' AND substr(content, 1, 1) = '[' AND instr(content, '{TAG}')"


class MessageRows:
    def __init__(self, tables: Tables, session_ids: Sequence[str]) -> None:
        self._tables = tables
        self._fields = ", ".join(map(tables.field, COLUMNS))
        self._session_ids = session_ids

    @cached_property
    def _parts(self) -> list[dict[int, int]]:
        """For each session that has rows: whether each is active, by its number. Hermes has an index for this."""
        query = f"SELECT id, {self._tables.field('active')} IS NOT 0 FROM messages WHERE session_id = ?"
        return [part for each in self._session_ids if (part := dict(sorted(self._tables.ask(query, [each]))))] or [{}]

    def originals(self, reading: Reading, since: float) -> Iterator[Message]:
        """The database is asked only when they are read, so a session that is passed over costs nothing."""
        yield from with_tool_names(self._originals(reading), reading, since)

    def _originals(self, reading: Reading) -> Iterator[Draft]:
        if numbers := self._unbroken_run():
            return self._messages(numbers, reading)
        is_whole = len(self._parts) == 1 and all(self._parts[0].values())
        return self._messages(list(self._parts[0]), reading) if is_whole else self._without_copies(reading)

    def _unbroken_run(self) -> range:
        """The usual session: it was never compacted, and no other wrote in between."""
        active = self._tables.field("active")
        query = f"SELECT min(id), max(id), total({active} IS NOT 0) FROM messages WHERE session_id = ?"
        if len(self._session_ids) == 1:
            ((first, last, active_rows),) = self._tables.ask(query, self._session_ids)
            if active_rows and last - first + 1 == active_rows:
                return range(first, last + 1)
        return range(0)

    def present(self) -> list[Message]:
        apart = Reading()  # these rows are counted when the originals are read
        active = self._messages([number for number, is_active in self._parts[-1].items() if is_active], apart)
        return [message for message in with_tool_names(active, apart) if message["role"] != "session_meta"]

    def _without_copies(self, reading: Reading) -> Iterator[Draft]:
        numbers = original_numbers(map(self._outlines, self._parts))
        reading.rows += sum(map(len, self._parts)) - len(numbers)
        yield from marked_against(self.present(), without_copied_calls(self._messages(numbers, reading)))

    def _outlines(self, active: dict[int, int]) -> Iterator[Outline]:
        names = ", ".join(map(self._tables.field, OUTLINE_COLUMNS))
        fields, numbers = f"{names}, length(CAST(content AS BLOB)), {HAS_SUMMARY}", list(active)
        for at in range(0, len(numbers), BATCH):
            batch = numbers[at : at + BATCH]
            rows = {row[0]: row[1:] for row in self._rows(fields, batch, Reading())}
            for number in batch:  # one that cannot be read keeps its place, to be counted as skipped later
                role, answered, calls, time, compacted, size, has_summary = rows.get(number, (None,) * 7)
                try:
                    ids = call_ids_of(role, answered, _calls_in(calls) if calls else None)
                except (ValueError, TypeError, StopIteration, RecursionError):
                    ids = []
                size = (size or 0) + len(str(calls or ""))
                yield Outline(number, role, ids, bool(active[number]), bool(compacted), time, size, bool(has_summary))

    def _messages(self, numbers: Sequence[int], reading: Reading) -> Iterator[Draft]:
        batches = (numbers[at : at + BATCH] for at in range(0, len(numbers), BATCH))
        return chain.from_iterable(self._batch(batch, reading) for batch in batches)

    def _batch(self, numbers: Sequence[int], reading: Reading) -> Iterator[Draft]:
        messages = {}
        for number, role, content, call_id, calls, tool, time in self._rows(self._fields, numbers, reading):
            try:
                if type(content) is str and content.startswith(STRUCTURED):
                    content = json.loads(content[len(STRUCTURED) :])
                elif type(content) is bytes:
                    content = content.decode()
                messages[number] = {
                    "role": role, "content": content, "tool_call_id": call_id, "tool_name": tool,
                    "tool_calls": _calls_in(calls) if calls else None, "timestamp": time, "in_context": True,
                }  # fmt: skip
            except (ValueError, TypeError, StopIteration, RecursionError):
                reading.skipped[UNREADABLE] += 1
        reading.rows += len(messages)
        reading.on_progress(reading.rows)
        return filter(None, map(messages.get, numbers))

    def _rows(self, fields: str, numbers: Sequence[int], reading: Reading) -> list[Any]:
        first, last = (numbers[0], numbers[-1]) if isinstance(numbers, range) else (min(numbers), max(numbers))
        if last - first < len(numbers):  # no other session wrote in between
            chosen, values = "BETWEEN ? AND ?", [first, last]
        else:
            chosen, values = f"IN ({', '.join('?' * len(numbers))})", list(numbers)
        try:
            return self._tables.database.rows(
                f"SELECT {fields} FROM messages WHERE id {chosen}", values, MOST_ROW_BYTES
            )
        except sqlite3.Error as error:
            too_large = isinstance(error, sqlite3.DataError)
            if not too_large and "decode" not in str(error):
                raise self._tables.explained(error) from error
        if len(numbers) == 1:
            reading.skipped[TOO_LARGE if too_large else UNREADABLE] += 1
            return []
        return [row for one in numbers for row in self._rows(fields, [one], reading)]


def _calls_in(stored: Any) -> Any:
    calls = scan_json(stored, 0)[0] if type(stored) is str and stored[:2] == "[{" else json.loads(stored)
    return json.loads(calls) if type(calls) is str else calls  # an import may have encoded them twice
