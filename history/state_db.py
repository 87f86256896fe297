"""Reads a `state.db` of any schema: read-only, and in reads so short that a running Hermes never waits."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..detectors.errors import OffcutsError
from .lineages import INPUT_COUNTS, Record, is_selected, lineages, session_of
from .session_index import open_read_only
from .stored import MOST_ROW_BYTES, TOO_LARGE, UNREADABLE, Message, Reading, Selection, StoredSession

BATCH = 100
BUSY_SECONDS = 10
STRUCTURED = "\x00json:"
SESSION_COLUMNS = (
    "id",
    "parent_session_id",
    "end_reason",
    "started_at",
    "ended_at",
    "cwd",
    "output_tokens",
    *INPUT_COUNTS,
)
MESSAGE_COLUMNS = ("role", "content", "tool_call_id", "tool_calls", "tool_name", "timestamp", "active")


def read_state_db(path: Path, selection: Selection, reading: Reading) -> Iterator[StoredSession]:
    with _errors_of(path), contextlib.closing(open_read_only(path, BUSY_SECONDS)) as database:
        reader = _Reader(path, database, reading)
        for lineage in lineages(reader.sessions()):
            if is_selected(lineage, selection) and reader.active_since(lineage, selection.since):
                yield session_of(lineage, (reader.messages(record["id"]) for record in lineage), selection.since)


@contextlib.contextmanager
def _errors_of(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        advice = "try again" if "locked" in str(error) else "`hermes doctor` may repair it"
        raise OffcutsError(f"cannot read the database {path} ({error}); {advice}") from error


class _Reader:
    def __init__(self, path: Path, database: sqlite3.Connection, reading: Reading) -> None:
        self._path, self._database, self._reading = path, database, reading
        self._session_columns, present = self._columns("sessions"), self._columns("messages")
        if "id" not in self._session_columns or not {"id", "session_id", "role", "content"} <= present:
            raise OffcutsError(f"{path} is a database without Hermes's sessions and messages; expected a state.db")
        self._fields = ", ".join(name if name in present else "NULL" for name in MESSAGE_COLUMNS)
        self._has_times = "timestamp" in present

    def sessions(self) -> Iterator[Record]:
        names = [name for name in SESSION_COLUMNS if name in self._session_columns]
        prompts = ["system_prompt"] if "system_prompt" in self._session_columns else []
        if "system_prompt_hash" in self._session_columns and self._columns("system_prompts"):
            prompts.append("(SELECT prompt FROM system_prompts WHERE hash = system_prompt_hash)")
        size = f"length(CAST(coalesce({', '.join([*prompts, 'NULL', 'NULL'])}) AS BLOB))"
        query = f"SELECT rowid, {', '.join(names)}, {size} FROM sessions WHERE rowid > ? ORDER BY rowid LIMIT {BATCH}"
        after = 0
        while rows := self._database.execute(query, [after]).fetchall():
            after = rows[-1][0]
            yield from (dict(zip([*names, "system_prompt_bytes"], row[1:], strict=True)) for row in rows)

    def active_since(self, lineage: Sequence[Record], since: float) -> bool:
        query = "SELECT 1 FROM messages WHERE session_id = ? AND timestamp >= ? LIMIT 1"
        if not since or not self._has_times:
            return True
        return any(self._database.execute(query, [record["id"], since]).fetchall() for record in lineage)

    def messages(self, session_id: str) -> Iterator[Message]:
        with _errors_of(self._path):
            ids = sorted(
                row for (row,) in self._database.execute("SELECT id FROM messages WHERE session_id = ?", [session_id])
            )
            self._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MOST_ROW_BYTES)
            for at in range(0, len(ids), BATCH):
                for role, content, call_id, calls, tool, time, active in self._rows(ids[at : at + BATCH]):
                    try:
                        if isinstance(content, str) and content.startswith(STRUCTURED):
                            content = json.loads(content[len(STRUCTURED) :])
                        calls = json.loads(calls) if calls else None
                    except (ValueError, TypeError, RecursionError):
                        self._reading.skipped[UNREADABLE] += 1
                        continue
                    self._reading.rows += 1
                    yield {
                        "role": role, "content": content, "tool_call_id": call_id, "tool_calls": calls,
                        "tool_name": tool, "timestamp": time, "active": active,
                    }  # fmt: skip
                self._reading.on_progress(self._reading.rows)

    def _rows(self, ids: Sequence[int]) -> list[Any]:
        query = f"SELECT {self._fields} FROM messages WHERE id IN ({', '.join('?' * len(ids))}) ORDER BY id"
        try:
            return self._database.execute(query, ids).fetchall()
        except (sqlite3.DataError, sqlite3.OperationalError) as error:
            too_large = isinstance(error, sqlite3.DataError)
            if not too_large and "decode" not in str(error):
                raise
        if len(ids) == 1:
            self._reading.skipped[TOO_LARGE if too_large else UNREADABLE] += 1
            return []
        return [row for one in ids for row in self._rows([one])]

    def _columns(self, table: str) -> set[str]:
        return {row[1] for row in self._database.execute(f"PRAGMA table_info({table})").fetchall()}
