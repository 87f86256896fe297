"""What a plugin's triggers and foreign keys wrote to other tables during the damage: tombstones, a history, a count.

To tell that from the plugin's own work, the damage is done once more, to a draft. The schemas are as in `refilling`.
"""

import contextlib
import sqlite3
from collections.abc import Collection

from ..errors import GuardError
from .areas import Entry
from .conversations.sqlite import as_one_text, columns_of, connected, key_of, plain_tables, quoted, tables_in, value_of
from .drafts import draft_of
from .renumbering import has_an_index_without_triggers, has_hidden_numbers
from .store import Store

MAY_ECHO = "SELECT count(*) FROM main.sqlite_master WHERE type = 'trigger' OR sql LIKE '%ON DELETE SET%'"


def tables_with_echoes(old: Entry, left: Entry, harmed: Collection[str], store: Store) -> list[str]:
    """Those that have lost and gained just as many rows as the triggers explain."""
    found: dict[str, None] = {}
    with contextlib.suppress(GuardError, sqlite3.Error, OSError):
        with connected(store.find(old.reference), "ro&immutable=1") as copy:
            if not value_of(copy, MAY_ECHO):
                return []
        with draft_of(old, old, left, store) as (database, _):
            for enforces_keys in ("OFF", "ON"):  # the call chose either
                database.execute(f"PRAGMA foreign_keys = {enforces_keys}")
                database.executescript("BEGIN; PRAGMA defer_foreign_keys = ON")
                found |= dict.fromkeys(_explained(database, harmed))
                database.rollback()
    return list(found)


def _explained(database: sqlite3.Connection, harmed: Collection[str]) -> list[str]:
    before, after = tables_in(database), tables_in(database, "remains")
    names = [each for each in plain_tables(before) if before[each] == after.get(each)]
    for name in (each for each in names if each in harmed):
        _harm_again(database, quoted(name))
    again = {each: _lost_and_gained(database, each, "main") for each in names if each not in harmed}
    return [e for e, counts in again.items() if any(counts) and counts == _lost_and_gained(database, e, "remains")]


def can_be_taken_back(database: sqlite3.Connection, name: str) -> bool:
    """Not if an edited row has changed again, as a count does. Only the triggers can then set it right."""
    lost, gained = _lost_and_gained(database, name, "remains")
    may_be_known_by_number = has_hidden_numbers(database, name) and has_an_index_without_triggers(database)
    return not lost or (gained == still_there(database, name) and not may_be_known_by_number)


def still_there(database: sqlite3.Connection, name: str) -> int:
    now = f"SELECT * FROM main.{quoted(name)}"
    return value_of(database, f"SELECT count(*) FROM ({_only_in('remains', 'old', name)} INTERSECT {now})")


def take_back(database: sqlite3.Connection, name: str) -> None:
    table, columns = quoted(name), columns_of(database, quoted(name), "old")
    row, listed = as_one_text(columns), ", ".join(columns)
    database.execute(f"DELETE FROM main.{table} WHERE {row} IN ({_only_in('remains', 'old', name, row)})")
    database.execute(f"INSERT OR IGNORE INTO main.{table} ({listed}) {_only_in('old', 'remains', name, listed)}")


def _harm_again(database: sqlite3.Connection, table: str) -> None:
    columns = columns_of(database, table)
    key = key_of(database, table)
    its_remains = f"FROM remains.{table} guard_left WHERE " + " AND ".join(f"guard_left.{e} = {table}.{e}" for e in key)
    database.execute(f"DELETE FROM main.{table} WHERE NOT EXISTS (SELECT 1 {its_remains})")
    tests = {each: f"EXISTS (SELECT 1 {its_remains} AND guard_left.{each} IS NOT {table}.{each})" for each in columns}
    if edited := [e for e in columns if value_of(database, f"SELECT 1 FROM main.{table} WHERE {tests[e]} LIMIT 1")]:
        settings = ", ".join(f"{each} = (SELECT guard_left.{each} {its_remains})" for each in edited)
        database.execute(f"UPDATE main.{table} SET {settings} WHERE {' OR '.join(tests[each] for each in edited)}")


def _lost_and_gained(database: sqlite3.Connection, name: str, schema: str) -> tuple[int, ...]:
    pairs = (("old", schema), (schema, "old"))
    return tuple(value_of(database, f"SELECT count(*) FROM ({_only_in(*each, name)})") for each in pairs)


def _only_in(one: str, other: str, name: str, values: str = "*") -> str:
    return f"SELECT {values} FROM {one}.{quoted(name)} EXCEPT SELECT {values} FROM {other}.{quoted(name)}"
