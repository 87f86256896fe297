"""A copy of the conversations, topped up in short batches. A row that goes or changes is noted, and stays a while."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Collection

from ...homes import names_in
from ..store import BACKUPS, Store
from .sqlite import BATCH, columns_of, connected, value_of

KEYS = {"messages": "id", "sessions": "id", "system_prompts": "hash", "schema_version": "version"}
FLAGS = ('"active"', '"compacted"')  # which a compaction changes in old rows
OWN_TABLES = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS guard_gone (id INTEGER PRIMARY KEY, at REAL);
CREATE TABLE IF NOT EXISTS guard_rewritten (id INTEGER PRIMARY KEY, at REAL, content);
CREATE TABLE IF NOT EXISTS guard_schema (name TEXT PRIMARY KEY, sql TEXT);
"""


def newest_backup(store: Store, database: str, *, afresh: bool = False) -> str:
    """A database that was made anew numbers its rows anew, and so gets a backup of its own."""
    stem = hashlib.sha256(os.fsencode(database)).hexdigest()[:12]
    names = (name for name in names_in(store.path(BACKUPS)) if name.startswith(stem) and name.endswith(".db"))
    number = max((int(name[13:-3]) for name in names), default=0)
    return store.path(BACKUPS, f"{stem}-{number + afresh}.db")


def top_up(store: Store, live: str, has_room: Callable[[], bool]) -> None:
    path = newest_backup(store, live)
    with connected(path, "rwc", live=live) as database:
        is_anew = _is_anew(database)
    with connected(path := newest_backup(store, live, afresh=is_anew), "rwc", live=live) as database:
        if not columns_of(database, "messages", "live"):
            return
        database.executescript(OWN_TABLES.replace("PRAGMA ", "PRAGMA main."))
        columns = _follow_schema(database)
        while has_room() and _copy_batch(database, columns):
            pass
        _note_what_went(database)
    os.utime(path)


def _is_anew(database: sqlite3.Connection) -> bool:
    if not (columns_of(database, "messages") and columns_of(database, "messages", "live")):
        return False
    issued = value_of(database, "SELECT seq FROM live.sqlite_sequence WHERE name = 'messages'")
    same = "SELECT old.session_id IS NOT new.session_id FROM live.messages new CROSS JOIN main.messages old USING (id)"
    return issued < value_of(database, "SELECT max(id) FROM main.messages") or bool(
        value_of(database, f"{same} LIMIT 1")
    )


def _follow_schema(database: sqlite3.Connection) -> dict[str, str]:
    """Returns each table's columns, ready for a query."""
    found = {}
    for table, key in KEYS.items():
        if wanted := columns_of(database, table, "live"):
            kind = "INTEGER" * (table == "messages")
            database.execute(f"CREATE TABLE IF NOT EXISTS main.{table} ({key} {kind} PRIMARY KEY)")
            for column in [each for each in wanted if each not in columns_of(database, table)]:
                database.execute(f"ALTER TABLE main.{table} ADD COLUMN {column}")
            found[table] = ", ".join(wanted)
    database.execute("CREATE INDEX IF NOT EXISTS main.guard_by_session ON messages (session_id)")
    with database:
        schema = "SELECT name, sql FROM live.sqlite_master WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite%'"
        if database.execute(f"{schema} EXCEPT SELECT * FROM guard_schema").fetchall():
            database.execute("DELETE FROM guard_schema")
            database.execute(f"INSERT INTO guard_schema {schema} ORDER BY rowid")
    return found


def _copy_batch(database: sqlite3.Connection, columns: dict[str, str]) -> bool:
    def copy(table: str, where: str = "", verb: str = "REPLACE") -> int:
        query = (
            f"INSERT OR {verb} INTO main.{table} ({columns[table]}) SELECT {columns[table]} FROM live.{table} {where}"
        )
        return database.execute(query).rowcount

    last = value_of(database, "SELECT max(id) FROM main.messages")
    touched = (
        f"SELECT DISTINCT session_id FROM main.messages WHERE id >= {last}"  # the last one may have a title by now
    )
    with database:
        count = copy("messages", f"WHERE id > {last} ORDER BY id LIMIT {BATCH}")
        copy("sessions", f"WHERE id IN ({touched})")
        if "system_prompts" in columns:
            hashes = f"SELECT system_prompt_hash FROM main.sessions WHERE id IN ({touched})"
            copy("system_prompts", f"WHERE hash IN ({hashes})", "IGNORE")
        if "schema_version" in columns and columns_of(database, "schema_version", "live"):
            database.execute("DELETE FROM main.schema_version")
            copy("schema_version")
        for flag in (each for each in FLAGS if each in columns["messages"] and 0 < count < BATCH):
            database.execute(
                f"UPDATE main.messages AS old SET {flag} = new.{flag} FROM live.messages new"
                f" WHERE old.session_id IN ({touched}) AND new.id = old.id AND new.{flag} IS NOT old.{flag}"
            )
    return count == BATCH


def ids_in(database: sqlite3.Connection, schema: str, last: int) -> set[int]:
    return {row[0] for row in database.execute(f"SELECT id FROM {schema}.messages") if row[0] <= last}


def _note_what_went(database: sqlite3.Connection) -> None:
    last = value_of(database, "SELECT max(id) FROM main.messages")
    expected = value_of(database, "SELECT (SELECT count(*) FROM main.messages) - (SELECT count(*) FROM guard_gone)")
    if expected != value_of(database, "SELECT count(*) FROM live.messages"):
        there = ids_in(database, "live", last)
        gone, noted = (
            ids_in(database, "main", last) - there,
            {row[0] for row in database.execute("SELECT id FROM guard_gone")},
        )
        with database:
            database.executemany(
                "INSERT OR IGNORE INTO guard_gone VALUES (?, ?)", ((each, time.time()) for each in gone)
            )
            database.executemany("DELETE FROM guard_gone WHERE id = ?", zip(noted & there))


def purge(path: str, before: float, wanted: Collection[int]) -> None:
    """What the user has deleted does not linger here."""
    with connected(path, "rw") as database, database:
        database.execute("PRAGMA secure_delete = ON")
        old = [
            row for row in database.execute("SELECT id FROM guard_gone WHERE at < ?", [before]) if row[0] not in wanted
        ]
        for table in ("messages", "guard_gone") if old else ():
            database.executemany(f"DELETE FROM {table} WHERE id = ?", old)
        if old:
            database.execute("DELETE FROM sessions WHERE id NOT IN (SELECT session_id FROM messages)")
