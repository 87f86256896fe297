"""The tables, columns, triggers and indexes of the conversations' database: which were lost, and how they return."""

import contextlib
import json
import re
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from . import rebuilt_tables, search_index
from .sqlite import SHADOWS, columns_of, connected, quoted, value_of

SECONDS = 3.0
MAIN_TABLES = ("messages", "sessions")  # Hermes names each of their columns as it stores a message
KEY = "key"  # which a table lacks after a script has built it anew with `CREATE TABLE … AS SELECT`
ALL_PARTS = f"""
SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL AND name NOT LIKE 'sqlite%'
UNION ALL
SELECT 'column', owner.name || '.' || each.name,
    printf('ALTER TABLE %s ADD COLUMN "%w" %s DEFAULT %s', owner.name, each.name, each.type, ifnull(dflt_value, 'NULL'))
FROM sqlite_master owner, pragma_table_info(owner.name, 'main') each WHERE owner.name IN {MAIN_TABLES}
UNION ALL
SELECT '{KEY}', name || '.' || column1, sql FROM sqlite_master, (VALUES ('PRIMARY KEY'), ('AUTOINCREMENT'))
WHERE type = 'table' AND instr(upper(sql), column1) AND NOT instr(name, '_fts')
"""
PARTS = f"SELECT json_group_array(json_array(type, name, sql)) FROM ({ALL_PARTS})"
RENAMED, REDIRECTED = "renamed table", "redirected"
ORDER = (RENAMED, "table", KEY, "column", "view", "index", "trigger", REDIRECTED)
Part = Sequence[str]  # its type, its name and its SQL


class Shape(NamedTuple):
    parts: str = "[]"  # as JSON, since it is mostly just compared
    indexed: Mapping[str, int] = {}  # how many rows each search index holds
    version: int = 0
    notes: Sequence[str] = ()  # Hermes's own, on the state of its search indexes


def shape_of(database: sqlite3.Connection) -> Shape:
    version, notes = 0, []
    with contextlib.suppress(sqlite3.OperationalError):
        version = value_of(database, "SELECT max(version) FROM schema_version")
    with contextlib.suppress(sqlite3.OperationalError):
        notes = [repr(row) for row in database.execute("SELECT key, value FROM state_meta WHERE key GLOB 'fts*'")]
    indexed = {name: search_index.rows_in(database, name) for name in search_index.names_in(database)}
    return Shape(database.execute(PARTS).fetchone()[0], indexed, version, notes)


def names_of(shape: Shape) -> set[str]:
    return {name for _, name, _ in json.loads(shape.parts)}


def harm(before: Shape, after: Shape, messages: int, lost_messages: int) -> tuple[list[Part], list[str]]:
    """The parts that went, and the search indexes that lack rows. Hermes leaves a sign when it migrates or repairs."""
    if after.parts == "[]" or after.version > before.version or set(after.notes) - set(before.notes):
        return [], []
    lost: list[Part] = []
    if before.parts != after.parts:
        there = names_of(after)
        lost = [each for each in json.loads(before.parts) if each[1] not in there and "_trash_" not in each[1]]
        lost += _redirected(before, after)

    def has_shrunk(name: str, rows: int) -> bool:
        """Of one that Hermes keeps for some messages only, an edit may take a row out."""
        left = after.indexed.get(name, 0)
        return rows - left > lost_messages and (rows >= messages or not left)

    return lost, [
        name
        for name, rows in before.indexed.items()
        if has_shrunk(name, rows) or any(_concerns(each, name) for each in lost)
    ]


def _redirected(before: Shape, after: Shape) -> list[Part]:
    old, new = (
        {name: sql for kind, name, sql in json.loads(e.parts) if kind not in ("column", KEY)} for e in (before, after)
    )
    changed = (name for name, sql in old.items() if new.get(name, sql) != sql)
    return [
        (REDIRECTED, name, old[name]) for name in changed if rebuilt_tables.is_redirected(old[name], new[name], old)
    ]


def renamed(before: Shape, after: Shape) -> list[Part]:
    """The main tables that only go by another name now. Their rows, triggers and indexes went with them."""
    if before.parts == after.parts or after.version > before.version:
        return []
    old, new = (
        {name: sql.replace('"', "") for kind, name, sql in json.loads(each.parts) if kind == "table"}
        for each in (before, after)
    )
    return [
        (RENAMED, name, f"ALTER TABLE {quoted(other)} RENAME TO {name}")
        for name in MAIN_TABLES
        for other in new.keys() - old.keys()
        if name not in new and new[other].replace(other, name) == old.get(name)
    ]


def stand_in_for_missing_tables(database: sqlite3.Connection) -> None:
    """For this connection alone, so that the loss of one table is not taken for the loss of all."""
    for name in (each for each in MAIN_TABLES if not columns_of(database, each)):
        database.execute(f"CREATE TEMP TABLE {name} (id, session_id, role, content, timestamp)")


def _concerns(part: Part, index: str) -> bool:
    kind, name, sql = part
    fills_it = kind in ("trigger", REDIRECTED) and _mentions(sql, index)
    return fills_it or name in (index, *(index + each for each in SHADOWS))


def _mentions(sql: str, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(name)}\b", sql))


def named(lost: Sequence[Part]) -> list[str]:
    """Without the tables that only go with a search index, and the columns and keys that went with their table."""
    tables = {name for kind, name, _ in lost if kind == "table"}
    names = [name for kind, name, _ in lost if kind not in ("column", KEY) or name.partition(".")[0] not in tables]
    return [each for each in names if not any(each == name + end for name in names for end in SHADOWS)]


def blocks_writes(lost: Sequence[Part], after: Shape) -> bool:
    """A trigger whose table has gone fails each message that Hermes stores, and Hermes does not say so."""
    if any(name.partition(".")[0] in MAIN_TABLES for _, name, _ in lost):
        return True
    triggers = " ".join(sql for kind, _, sql in json.loads(after.parts) if kind == "trigger")
    tables = (name for kind, name, _ in lost if kind in ("table", "view"))
    return any(_mentions(triggers, name.removesuffix(end)) for name in tables for end in SHADOWS)


def mend(path: str, lost: Sequence[Part], indexes: Collection[str], issued: int = 0) -> int:
    """Returns how many parts it made. An index that it makes is empty. New messages get numbers after `issued`."""
    made = 0
    with connected(path, "rw", SECONDS) as database, database:
        database.execute("BEGIN IMMEDIATE")
        broken = [part for name in indexes for part in _without_if_broken(database, name, lost)]
        for kind, name, sql in sorted([*broken, *lost], key=lambda e: (ORDER.index(e[0]), "VIRTUAL" not in e[2][:20])):
            if kind == REDIRECTED:
                made += rebuilt_tables.point_back(database, name, sql)
            elif kind == KEY and not _has(database, name):
                made += rebuilt_tables.give_the_key_back(database, name.rpartition(".")[0], sql, issued)
            elif not _has(database, name):
                database.execute(sql)
                made += 1
                if name == "messages" and issued:  # so that the lost ones can come back in their order
                    database.execute("INSERT INTO sqlite_sequence VALUES ('messages', ?)", [issued])
    return made


def lacking_keys(path: str, lost: Sequence[Part]) -> list[Part]:
    with connected(path, "ro", SECONDS) as database:
        return [each for each in lost if each[0] == KEY and not _has(database, each[1])]


def skip_numbers(path: str, issued: int) -> None:
    """After an older copy was restored, so that the lost messages can come back before any later ones."""
    with contextlib.suppress(sqlite3.Error), connected(path, "rw", SECONDS) as database, database:
        database.execute("UPDATE sqlite_sequence SET seq = ?1 WHERE name = 'messages' AND seq < ?1", [issued])


def _has(database: sqlite3.Connection, name: str) -> bool:
    return bool(value_of(database, f"SELECT count(*) FROM ({ALL_PARTS}) WHERE name = ?", name))


def _without_if_broken(database: sqlite3.Connection, index: str, lost: Sequence[Part]) -> list[Part]:
    """SQLite will not drop an index that it cannot open, so that one is struck from the schema."""
    shadows = [index + each for each in SHADOWS]
    found = database.execute("SELECT type, name, sql FROM sqlite_master WHERE name = ?", [index]).fetchall()
    is_whole = all(_has(database, name) for _, name, _ in lost if name in shadows)
    if found and is_whole and search_index.can_be_read(database, index):
        return []
    database.execute("PRAGMA writable_schema = ON")
    database.execute("DELETE FROM sqlite_master WHERE name = ?", [index])
    database.execute("PRAGMA writable_schema = RESET")
    for name in shadows:
        database.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
    return found
