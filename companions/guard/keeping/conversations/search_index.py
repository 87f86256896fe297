"""Hermes's search indexes: what they say of the messages in a few small lookups, and how one is filled again.

A trigger carries each change of text into them. To compare the texts themselves takes a pass over the database.
"""

import contextlib
import json
import re
import sqlite3
import zlib
from collections.abc import Iterator

from .sqlite import connected, in_short_turns, quoted, value_of

TOTALS, STRUCTURE = 1, 10  # two records of SQLite's FTS5
SECONDS = 15.0


def state_of(database: sqlite3.Connection) -> tuple[int, int, int]:
    """A checksum that each write to the index changes, and how many words and rows it holds. Zeros without an index."""
    with contextlib.suppress(sqlite3.OperationalError, KeyError):
        query = f"SELECT id, block FROM messages_fts_data WHERE id IN ({TOTALS}, {STRUCTURE})"
        records = dict(database.execute(query))
        rows, *words_by_column = [*_numbers(records[TOTALS])] or [0]
        return zlib.crc32(records[STRUCTURE]), sum(words_by_column), rows
    return 0, 0, 0


def words_between(database: sqlite3.Connection, after: int, last: int) -> int:
    with contextlib.suppress(sqlite3.OperationalError):
        sizes = database.execute("SELECT sz FROM messages_fts_docsize WHERE id > ? AND id <= ?", [after, last])
        return sum(number for (size,) in sizes for number in _numbers(size))
    return 0


def names_in(database: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE name GLOB 'messages_fts*' AND sql LIKE 'CREATE VIRTUAL%'"
    return [name for (name,) in database.execute(query)]


def rows_in(database: sqlite3.Connection, index: str) -> int:
    with contextlib.suppress(sqlite3.OperationalError):
        for (record,) in database.execute(f"SELECT block FROM {quoted(index + '_data')} WHERE id = {TOTALS}"):
            return next(_numbers(record), 0)
    return 0


def can_be_read(database: sqlite3.Connection, index: str) -> bool:
    with contextlib.suppress(sqlite3.DatabaseError):
        database.execute(f"SELECT rowid FROM {quoted(index)}('a') LIMIT 1").fetchall()
        return bool(value_of(database, f"SELECT count(*) FROM {quoted(index + '_data')} WHERE id = {STRUCTURE}"))
    return False


def fill(path: str, index: str) -> bool:
    """With what Hermes's own trigger would have put in. Returns whether it holds other rows now."""
    name, adding = quoted(index), rf"INSERT INTO {re.escape(index)}\s*(\(rowid,[^)]*\))\s*VALUES\s*\((.*?)\)\s*;"
    with connected(path, "rw", SECONDS) as database:
        before = rows_in(database, index)
        (sql,) = database.execute("SELECT max(sql) FROM sqlite_master WHERE name = ?", [index]).fetchone()
        triggers = database.execute("SELECT sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'messages'")
        found = re.search(adding, " ".join(each for (each,) in triggers), re.DOTALL)
        if not found or re.search(r"content\s*=", sql or ""):  # SQLite knows where that one's texts are
            with database:
                database.execute(f"INSERT INTO {name} ({name}) VALUES ('rebuild')")
            return rows_in(database, index) != before
        last = 0
        numbers = [number for (number,) in database.execute("SELECT id FROM messages ORDER BY id")]
        for end in (json.loads(batch)[-1] for batch in in_short_turns(numbers)):
            with database:
                database.execute(f"DELETE FROM {name} WHERE rowid > ? AND rowid <= ?", [last, end])
                query = f"INSERT INTO {name} {found[1]} SELECT {found[2]} FROM messages new WHERE id > ? AND id <= ?"
                database.execute(query, [last, last := end])
        with database:  # a table that was dropped left its rows here
            database.execute(f"DELETE FROM {name} WHERE rowid > (SELECT ifnull(max(id), 0) FROM messages)")
        return rows_in(database, index) != before


def _numbers(record: bytes) -> Iterator[int]:
    number = 0
    for byte in record:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            yield number
            number = 0
