"""Counts the conversations before and after a call, since Hermes writes the file all turn and its time says nothing."""

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..store import Store
from .backup import ids_in, newest_backup
from .sqlite import connected, value_of

SAMPLES = 24
SAMPLE = "SELECT id, length(content), substr(content, 1, 80) FROM messages WHERE id >= ? ORDER BY id LIMIT 1"


class Census(NamedTuple):
    stamp: str
    last: int = 0
    messages: int = 0
    sessions: Sequence[str] = ()
    samples: Sequence[list[int]] = ()  # a row's id and a checksum of its start, to notice a sweeping UPDATE


@dataclass
class Rows:
    """What a database lost or, after an undo, regained."""

    database: str
    backup: str
    messages: list[int]
    sessions: list[str]
    rewritten_up_to: int = 0
    not_backed_up: int = 0
    were_added: bool = False
    earlier_texts: list[tuple[int, str | None]] = field(default_factory=list)


def stamp_of(path: str) -> str:
    files = (os.stat(each) for each in (path, f"{path}-wal") if os.path.exists(each))
    return repr([(facts.st_ino, facts.st_size, facts.st_mtime_ns) for facts in files])


def census_of(path: str, earlier: Census | None) -> Census | None:
    """None while the database is too busy to ask. One that cannot be read has no rows."""
    stamp = stamp_of(path)
    if earlier and earlier.stamp == stamp:
        return earlier
    try:
        with connected(path, "ro", 0.2) as database:
            database.execute("BEGIN")
            last, messages = (value_of(database, f"SELECT {each} FROM messages") for each in ("max(id)", "count(*)"))
            samples = filter(None, (_sample(database, last * at // SAMPLES) for at in range(1, SAMPLES + 1)))
            return Census(
                stamp, last, messages, [row[0] for row in database.execute("SELECT id FROM sessions")], list(samples)
            )
    except sqlite3.Error as error:
        return None if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")) else Census(stamp)


def _sample(database: sqlite3.Connection, start: int) -> list[int]:
    row = database.execute(SAMPLE, [start]).fetchone()
    return [row[0], zlib.crc32(repr(row).encode())] if row else []


def rows_lost(store: Store, path: str, before: Census, after: Census, began: float) -> Rows | None:
    if before.stamp == after.stamp or not before.messages:
        return None
    newer, is_rewritten, there, rewriting = 0, False, set[int](), set[str]()
    with contextlib.suppress(sqlite3.Error), connected(path, "ro") as database:
        newer = value_of(database, "SELECT count(*) FROM messages WHERE id > ? AND id <= ?", before.last, after.last)
        samples = ((each, _sample(database, each[0])) for each in before.samples)
        is_rewritten = any(new[:1] == old[:1] and new != old for old, new in samples)
        if after.messages - newer < before.messages:
            there = ids_in(database, "main", before.last)
            # Hermes rewrites a conversation by deleting all of its rows and adding them again.
            query = "SELECT session_id FROM messages GROUP BY session_id HAVING min(id) > ?"
            rewriting = {row[0] for row in database.execute(query, [before.last])} & set(before.sessions)
    lost, sessions = max(before.messages - (after.messages - newer), 0), set(before.sessions) - set(after.sessions)
    if not (lost or sessions or is_rewritten):
        return None
    rows = Rows(path, newest_backup(store, path), [], [], before.last * is_rewritten, lost)
    with contextlib.suppress(sqlite3.Error), connected(rows.backup, "ro") as database:
        rows.sessions = sorted(sessions & {row[0] for row in database.execute("SELECT id FROM sessions")})
        query = "SELECT id, session_id FROM messages WHERE id NOT IN (SELECT id FROM guard_gone WHERE at < ?)"
        gone = (
            [row for row in database.execute(query, [began]) if row[0] <= before.last and row[0] not in there]
            if lost
            else []
        )
        rows.messages = [number for number, session in gone if session not in rewriting]
        rows.not_backed_up = 0 if rewriting else max(lost - len(gone), 0)
    return rows if rows.messages or rows.sessions or rows.not_backed_up or is_rewritten else None
