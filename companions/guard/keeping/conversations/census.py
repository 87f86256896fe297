"""Counts the conversations before and after a call, since Hermes writes the file all turn and its time says nothing."""

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..store import Store
from . import rewrites, search_index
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
    index_checksum: int = 0
    indexed_words: int = 0
    indexed_rows: int = 0


@dataclass
class Rows:
    """What a database lost or, after an undo, regained."""

    database: str
    backup: str
    messages: list[int]
    sessions: list[str]
    rewritten: list[int] = field(default_factory=list)
    not_backed_up: int = 0
    were_added: bool = False
    earlier_texts: list[tuple[int, str | None]] = field(default_factory=list)


def stamp_of(path: str) -> str:
    files = (os.stat(each) for each in (path, f"{path}-wal") if os.path.exists(each))
    return repr([(facts.st_ino, facts.st_size, facts.st_mtime_ns) for facts in files])


def census_of(path: str, earlier: Census | None, *, is_between_calls: bool) -> Census | None:
    """None while the database is too busy to ask. One that cannot be read has no rows."""
    stamp = stamp_of(path)
    if earlier and earlier.stamp == stamp:
        return earlier
    try:
        with connected(path, "ro", 0.2) as database:
            database.execute("BEGIN")
            last, index = value_of(database, "SELECT max(id) FROM messages"), search_index.state_of(database)
            messages = _count(database, earlier if is_between_calls else None, indexed_rows=index[2])
            samples = filter(None, (_sample(database, last * at // SAMPLES) for at in range(1, SAMPLES + 1)))
            sessions = [row[0] for row in database.execute("SELECT id FROM sessions")]
            return Census(stamp, last, messages, sessions, list(samples), *index)
    except sqlite3.Error as error:
        return None if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")) else Census(stamp)


def _count(database: sqlite3.Connection, earlier: Census | None, indexed_rows: int) -> int:
    """To count every row is slow, and needless where the index agrees that rows were only added."""
    if earlier and earlier.indexed_rows:
        added = value_of(database, "SELECT count(*) FROM messages WHERE id > ?", earlier.last)
        if 0 < added == indexed_rows - earlier.indexed_rows:
            return earlier.messages + added
    return value_of(database, "SELECT count(*) FROM messages")


def _sample(database: sqlite3.Connection, start: int) -> list[int]:
    row = database.execute(SAMPLE, [start]).fetchone()
    return [row[0], zlib.crc32(repr(row).encode())] if row else []


def _index_was_edited(database: sqlite3.Connection, before: Census, after: Census) -> bool:
    """By something other than the messages that were added."""
    if before.last == after.last:
        return before.index_checksum != after.index_checksum
    return after.indexed_words - before.indexed_words != search_index.words_between(database, before.last, after.last)


def excuse_edits(store: Store, path: str, before: Census, after: Census) -> None:
    """Between calls. What the user has rewritten is noted, so that no later undo takes it back."""
    if before.stamp != after.stamp and after.messages - before.messages >= max(after.last - before.last, 0):
        with contextlib.suppress(sqlite3.Error), connected(path, "ro") as database:
            if _index_was_edited(database, before, after):
                rewrites.note(newest_backup(store, path), path)


def rows_lost(store: Store, path: str, before: Census, after: Census, began: float) -> Rows | None:
    if before.stamp == after.stamp or not before.messages:
        return None
    newer, is_edited, unlike, there, rewriting = 0, False, set[int](), set[int](), set[str]()
    with contextlib.suppress(sqlite3.Error), connected(path, "ro") as database:
        newer = value_of(database, "SELECT count(*) FROM messages WHERE id > ? AND id <= ?", before.last, after.last)
        samples = ((each, _sample(database, each[0])) for each in before.samples)
        unlike = {old[0] for old, new in samples if new[:1] == old[:1] and new != old}
        if after.messages - newer < before.messages:
            there = ids_in(database, "main", before.last)
            # Hermes rewrites a conversation by deleting all of its rows and adding them again.
            query = "SELECT session_id FROM messages GROUP BY session_id HAVING min(id) > ?"
            rewriting = {row[0] for row in database.execute(query, [before.last])} & set(before.sessions)
        is_edited = bool(unlike) or (not rewriting and _index_was_edited(database, before, after))
    lost, sessions = max(before.messages - (after.messages - newer), 0), set(before.sessions) - set(after.sessions)
    if not (lost or sessions or is_edited):
        return None
    rows = Rows(path, newest_backup(store, path), [], [], [], lost + len(unlike))
    with contextlib.suppress(sqlite3.Error), connected(rows.backup, "ro") as database:
        rows.sessions = sorted(sessions & {row[0] for row in database.execute("SELECT id FROM sessions")})
        query = "SELECT id, session_id FROM messages WHERE id NOT IN (SELECT id FROM guard_gone WHERE at < ?)"
        gone = (
            [row for row in database.execute(query, [began]) if row[0] <= before.last and row[0] not in there]
            if lost
            else []
        )
        rows.messages = [number for number, session in gone if session not in rewriting]
        backed_up = value_of(database, "SELECT max(id) FROM messages")
        rows.not_backed_up = (0 if rewriting else max(lost - len(gone), 0)) + sum(each > backed_up for each in unlike)
        rows.rewritten = rewrites.since(rows.backup, path, began, before.last) if is_edited else []
    return rows if rows.messages or rows.sessions or rows.not_backed_up or rows.rewritten else None
