"""A copy of the conversations, topped up in short batches. A row that goes is noted, and stays a while."""

import contextlib
import hashlib
import os
import re
import sqlite3
import time
from collections.abc import Callable, Collection
from itertools import repeat

from ...homes import names_in
from .. import precedence
from ..store import BACKUPS, Store
from . import other_tables
from .sqlite import BATCH, columns_of, connected, quoted, value_of

KEYS = {"messages": "id", "sessions": "id", "system_prompts": "hash", "schema_version": "version"}
# In a database that was made anew, another message may have the same number.
SAME_MESSAGE = "(new.session_id = old.session_id OR new.timestamp = old.timestamp)"
STANDING = "id NOT IN (SELECT id FROM guard_gone WHERE at < ?)"  # the messages that were still there at that time
NOTES = "guard_edits (source, key, name, at REAL, by_an_undo, value, PRIMARY KEY (source, key, name, at))"
PATIENCE_SECONDS = 3.0  # with a lock; to give up leaves rows unsaved, or an edit unseen
PLAIN_VALUE = re.compile(r"-?[0-9.]+|'[^']*'")
OWN_TABLES = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS guard_gone (id INTEGER PRIMARY KEY, at REAL);
CREATE TABLE IF NOT EXISTS guard_schema (name TEXT PRIMARY KEY, sql TEXT);
"""


def newest_backup(store: Store, database: str, *, step: int = 0) -> str:
    """A database that was made anew numbers its rows anew, and so gets a backup of its own, one step further."""
    stem = hashlib.sha256(os.fsencode(database)).hexdigest()[:12]
    names = (name for name in names_in(store.path(BACKUPS)) if name.startswith(stem) and name.endswith(".db"))
    number = max((int(name[13:-3]) for name in names), default=0)
    return store.path(BACKUPS, f"{stem}-{number + step}.db")


def top_up(store: Store, live: str, has_room: Callable[[], bool]) -> None:
    path = newest_backup(store, live)
    with connected(path, "rwc", PATIENCE_SECONDS, live=live) as database:
        is_anew = _is_anew(database)
    path = newest_backup(store, live, step=is_anew)
    with connected(path, "rwc", PATIENCE_SECONDS, live=live) as database:
        if not columns_of(database, "messages", "live"):
            return
        database.executescript(OWN_TABLES.replace("PRAGMA ", "PRAGMA main."))
        prepare_notes(database)
        columns = _follow_schema(database)
        while has_room() and _copy_batch(database, columns):
            precedence.give_way()
        _note_what_went(database)
        other_tables.copy(database) if has_room() else None
    os.utime(path)


def prepare_notes(database: sqlite3.Connection) -> None:
    """An earlier guard noted only a message's text, in a table of another form."""
    database.execute(f"CREATE TABLE IF NOT EXISTS main.{NOTES}")
    if columns_of(database, "guard_rewritten"):
        with database:
            earlier = "SELECT 'messages', id, 'content', at, 0, content FROM guard_rewritten"
            database.execute(f"INSERT OR IGNORE INTO guard_edits {earlier}")
            database.execute("DROP TABLE guard_rewritten")


def _is_anew(database: sqlite3.Connection) -> bool:
    if not (columns_of(database, "messages") and columns_of(database, "messages", "live")):
        return False
    issued = value_of(database, "SELECT seq FROM live.sqlite_sequence WHERE name = 'messages'")
    other = f"SELECT NOT {SAME_MESSAGE} FROM live.messages new CROSS JOIN main.messages old USING (id)"
    return issued < value_of(database, "SELECT max(id) FROM main.messages") or bool(
        value_of(database, f"{other} LIMIT 1")
    )


def _follow_schema(database: sqlite3.Connection) -> dict[str, str]:
    """Returns each table's columns, ready for a query."""
    found = {}
    for table, key in KEYS.items():
        if described := database.execute(f"PRAGMA live.table_info({table})").fetchall():
            wanted = [quoted(facts[1]) for facts in described]
            kind = "INTEGER" * (table == "messages")
            database.execute(f"CREATE TABLE IF NOT EXISTS main.{table} ({key} {kind} PRIMARY KEY)")
            there = columns_of(database, table)
            for column, facts in zip(wanted, described, strict=True):
                if column not in there:  # the older rows have its default, here as there
                    default = facts[4] if PLAIN_VALUE.fullmatch(facts[4] or "") else "NULL"
                    database.execute(f"ALTER TABLE main.{table} ADD COLUMN {column} DEFAULT {default}")
            found[table] = ", ".join(wanted)
    database.execute("CREATE INDEX IF NOT EXISTS main.guard_by_session ON messages (session_id)")
    with database:
        schema = "SELECT name, sql FROM live.sqlite_master WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite%'"
        if database.execute(f"{schema} EXCEPT SELECT * FROM guard_schema").fetchall():
            database.execute("DELETE FROM guard_schema")
            database.execute(f"INSERT INTO guard_schema {schema} ORDER BY rowid")
    return found


def _copy_batch(database: sqlite3.Connection, columns: dict[str, str]) -> bool:
    def copy(table: str, where: str = "") -> int:
        names = columns[table]
        return database.execute(
            f"INSERT OR IGNORE INTO main.{table} ({names}) SELECT {names} FROM live.{table} {where}"
        ).rowcount

    last = value_of(database, "SELECT max(id) FROM main.messages")
    touched = f"SELECT DISTINCT session_id FROM main.messages WHERE id >= {last}"
    with database:
        count = copy("messages", f"WHERE id > {last} ORDER BY id LIMIT {BATCH}")
        copy("sessions", f"WHERE id IN ({touched})")
        if "system_prompts" in columns:
            copy(
                "system_prompts",
                f"WHERE hash IN (SELECT system_prompt_hash FROM live.sessions WHERE id IN ({touched}))",
            )
        if "schema_version" in columns and columns_of(database, "schema_version", "live"):
            database.execute("DELETE FROM main.schema_version")
            copy("schema_version")
    return count == BATCH


def last_in(backup: str) -> int:
    with contextlib.suppress(sqlite3.Error), connected(backup, "ro", 0.0) as database:
        return value_of(database, "SELECT max(id) FROM messages")
    return 0


def ids_in(database: sqlite3.Connection, schema: str, last: int) -> set[int]:
    """The plus sign lets SQLite read a small index instead of the table."""
    return {row[0] for row in database.execute(f"SELECT id FROM {schema}.messages WHERE +id <= ?", [last])}


def _note_what_went(database: sqlite3.Connection) -> None:
    last = value_of(database, "SELECT max(id) FROM main.messages")
    expected = value_of(database, "SELECT (SELECT count(*) FROM main.messages) - (SELECT count(*) FROM guard_gone)")
    is_back = value_of(database, "SELECT 1 FROM guard_gone CROSS JOIN live.messages USING (id) LIMIT 1")
    if is_back or expected != value_of(database, "SELECT count(*) FROM live.messages"):  # as many may have gone
        there = ids_in(database, "live", last)
        gone, noted = (
            ids_in(database, "main", last) - there,
            {row[0] for row in database.execute("SELECT id FROM guard_gone")},
        )
        with database:
            database.executemany("INSERT OR IGNORE INTO guard_gone VALUES (?, ?)", zip(gone, repeat(time.time())))
            database.executemany("DELETE FROM guard_gone WHERE id = ?", zip(noted & there))


def purge(path: str, before: float, wanted: Collection[object]) -> None:
    """What the user has deleted does not linger here."""
    with connected(path, "rw") as database, database:
        database.execute("PRAGMA secure_delete = ON")
        other_tables.purge(database, before)
        old = [
            row for row in database.execute("SELECT id FROM guard_gone WHERE at < ?", [before]) if row[0] not in wanted
        ]
        for table in ("messages", "guard_gone") if old else ():
            database.executemany(f"DELETE FROM {table} WHERE id = ?", old)
        if old:
            database.execute("DELETE FROM sessions WHERE id NOT IN (SELECT session_id FROM messages)")
