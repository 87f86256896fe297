"""Takes back any change to a database, such as a dropped column, where the later work is all in other tables."""

import contextlib
import sqlite3
from collections.abc import Iterator, Mapping

from ..errors import GuardError
from .areas import Entry
from .conversations.sqlite import (
    address,
    columns_of,
    differ,
    key_of,
    packs_in,
    plain_tables,
    quoted,
    tables_in,
    value_of,
)
from .drafts import draft_of
from .refilling import copy_whole, rebuild_indexes_of
from .store import Store

COUNTERS = "sqlite_sequence"
WITHOUT_A_TRIGGER = """
SELECT DISTINCT tbl_name FROM old.sqlite_master
WHERE type = 'trigger' AND name NOT IN (SELECT name FROM now.sqlite_master)
"""


def with_the_later_tables(now: Entry, old: Entry, left: Entry, store: Store) -> Entry | None:
    """`left` is from just after the call. None if a table was changed both then and since."""
    with contextlib.suppress(GuardError, sqlite3.Error, OSError), draft_of(old, old, left, store) as (database, file):
        database.execute("ATTACH ? AS now", [address(store.find(now.reference), "ro&immutable=1")])
        units = list(_units(tables_in(database, "old") | tables_in(database, "now")))
        harmed = [each for each in units if not all(_has_only_grown(database, name) for name in each)]
        was, remains, is_now = (_schema_of(database, each) for each in ("old", "remains", "now"))
        is_only_mended = remains <= is_now <= remains | was  # a plugin makes a missing index again as it starts
        has_later_work = not is_only_mended or any(_may_hold_later_work(database, each) for each in harmed)
        if (harmed or was != remains) and not has_later_work:
            _take_over(database, [name for each in units if each not in harmed for name in each])
            database.close()
            return old._replace(reference=store.put(file.read_bytes()))
    return None


def _schema_of(database: sqlite3.Connection, schema: str) -> set[tuple[str]]:
    return set(database.execute(f"SELECT sql FROM {schema}.sqlite_master WHERE name NOT LIKE 'sqlite_stat%'"))


def _units(sql: Mapping[str, str]) -> Iterator[list[str]]:
    """Each table alone, but those that hold one index together."""
    packs = packs_in(sql).values()
    yield from packs
    yield from ([each] for each in plain_tables(sql) if not any(each in pack for pack in packs))


def _has_only_grown(database: sqlite3.Connection, name: str) -> bool:
    """During the call, as by its plugin's own work."""
    if tables_in(database, "old").get(name) != tables_in(database, "remains").get(name):
        return False
    old, remains = (f"SELECT * FROM {each}.{quoted(name)}" for each in ("old", "remains"))
    return not value_of(database, f"SELECT EXISTS ({old} EXCEPT {remains})")


def _may_hold_later_work(database: sqlite3.Connection, unit: list[str]) -> bool:
    """A table that gained rows during the call may have some of its plugin's from then, even under a lost row's key."""
    if any(differ(database, each, "now", "remains") for each in unit if each in tables_in(database, "now")):
        return True
    if len(unit) > 1 or not all(unit[0] in tables_in(database, each) for each in ("old", "remains")):
        return False
    key = ", ".join(key_of(database, table := quoted(unit[0]), "old"))
    old, remains = (set(database.execute(f"SELECT {key} FROM {each}.{table}")) for each in ("old", "remains"))
    if old == remains or not remains <= old:
        return old != remains
    columns = ", ".join(columns_of(database, table, "remains"))
    gained = f"SELECT {columns} FROM remains.{table} EXCEPT SELECT {columns} FROM old.{table}"
    return bool(value_of(database, f"SELECT EXISTS ({gained})"))


def _take_over(database: sqlite3.Connection, names: list[str]) -> None:
    """Row for row, so no trigger may run."""
    triggers = database.execute("SELECT name, sql FROM main.sqlite_master WHERE type = 'trigger'").fetchall()
    with database:
        for name, _ in triggers:
            database.execute(f"DROP TRIGGER main.{quoted(name)}")
        for name in (each for each in names if differ(database, each, "main", "now")):
            copy_whole(database, name, "now")
        for name, last in database.execute(f"SELECT * FROM now.{COUNTERS}") if COUNTERS in tables_in(database) else ():
            database.execute(f"UPDATE main.{COUNTERS} SET seq = max(seq, ?) WHERE name = ?", [last, name])
        for _, sql in triggers:
            database.execute(sql)
        for (name,) in database.execute(WITHOUT_A_TRIGGER).fetchall():  # its index may lack the later rows
            list(rebuild_indexes_of(database, name, [name]))
