"""The smaller tables beside the conversations, whose rows Hermes means to last."""

import contextlib
import sqlite3
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from .sqlite import columns_of, connected, value_of

PRUNED = ("gateway_routing", "telegram_dm_topic_mode", "telegram_dm_topic_bindings")  # Hermes may empty these
NAMES = ("state_meta", "session_model_usage", "conversation_generations", *PRUNED)
FEW = 2  # and any other that has no more rows than this
MOST_ROWS = 20_000  # of one that is compared row by row
Lost = tuple[str, str, list[str], list[Sequence[Any]]]  # a table's name, its SQL, its columns, and some rows


def sizes(database: sqlite3.Connection) -> dict[str, int]:
    there = database.execute(f"SELECT name FROM sqlite_master WHERE type = 'table' AND name IN {NAMES}").fetchall()
    return {name: value_of(database, f"SELECT count(*) FROM {name}") for (name,) in there}


def harmed(
    before: Mapping[str, int], after: Mapping[str, int], *, with_messages: bool, by_a_stranger: bool
) -> list[str]:
    """Those that were dropped or emptied, that lost rows when messages were lost too, or many to another program."""
    shrunk = (name for name, size in before.items() if after.get(name, 0) < size)
    emptied = {name for name, size in after.items() if not size and before.get(name, 0) > FEW and name not in PRUNED}
    emptied |= {name for name, size in after.items() if by_a_stranger and before.get(name, 0) - size > FEW}
    return [name for name in shrunk if with_messages or name not in after or name in emptied]


def contents(database: sqlite3.Connection, schema: str = "main") -> list[Lost]:
    found: list[Lost] = []
    tables = f"SELECT name, sql FROM {schema}.sqlite_master WHERE type = 'table' AND name IN {NAMES}"
    for name, sql in database.execute(tables).fetchall():
        if value_of(database, f"SELECT count(*) FROM {schema}.{name}") <= MOST_ROWS:
            rows = database.execute(f"SELECT * FROM {schema}.{name}").fetchall()
            found.append((name, sql, columns_of(database, name, schema), rows))
    return found


def differences(earlier: Iterable[Lost], later: Iterable[Lost]) -> tuple[list[Lost], list[Lost]]:
    """The rows that have gone or changed, and the new ones in those tables."""
    gone, instead = list[Lost](), list[Lost]()
    now = {name: (columns, rows) for name, _, columns, rows in later}
    for name, sql, columns, rows in (each for each in earlier if now.get(each[0], [[]])[0] == each[2]):
        if lost := _without(rows, now[name][1]):
            gone.append((name, sql, columns, lost))
            instead += [(name, sql, columns, new)] if (new := _without(now[name][1], rows)) else []
    return gone, instead


def taken_away(gone: Iterable[Lost], instead: Collection[Lost]) -> tuple[list[Lost], list[Lost]]:
    """Of such differences, those that are more than a running total's or a route's being brought up to date."""
    replaced = {name: len(rows) for name, *_, rows in instead if name != "state_meta"}
    lost = [each for each in gone if len(each[3]) > replaced.get(each[0], 0)]
    return lost, [each for each in instead if any(each[0] == name for name, *_ in lost)]


def net(tables: Collection[Lost], others: Collection[Lost]) -> list[Lost]:
    """One for each name, without the rows that the others have too."""

    def rows_of(among: Iterable[Lost], name: str) -> list[Sequence[Any]]:
        return [row for each in among if each[0] == name for row in each[3]]

    found = {e[0]: (*e[:3], _without(rows_of(tables, e[0]), rows_of(others, e[0]))) for e in tables}
    return [each for each in found.values() if each[3]]


def _without(rows: Iterable[Sequence[Any]], others: Iterable[Sequence[Any]]) -> list[Sequence[Any]]:
    known = set(others)
    return [row for row in rows if row not in known and bytes not in map(type, row)]  # for JSON's sake


def copy(backup: sqlite3.Connection) -> None:
    """From the database that is attached as `live`. A row that goes is dated, and stays for the call that did it."""
    backup.execute("CREATE TABLE IF NOT EXISTS main.guard_tables (name PRIMARY KEY, sql)")
    with backup:
        schema = f"SELECT name, sql FROM live.sqlite_master WHERE type = 'table' AND name IN {NAMES}"
        backup.execute(f"REPLACE INTO guard_tables {schema} EXCEPT SELECT * FROM guard_tables")
    for (name,) in backup.execute("SELECT name FROM guard_tables").fetchall():
        columns, kept = columns_of(backup, name, "live"), f"main.guard_of_{name}"
        if columns and columns_of(backup, f"guard_of_{name}")[2:] != columns:
            backup.execute(f"DROP TABLE IF EXISTS {kept}")
            backup.execute(f"CREATE TABLE {kept} (guard_row INTEGER PRIMARY KEY, guard_gone, {', '.join(columns)})")
        with contextlib.suppress(sqlite3.OperationalError), backup:  # a later build's may have no rowid
            if columns:
                backup.execute(
                    f"REPLACE INTO {kept} SELECT rowid, NULL, * FROM live.{name} EXCEPT SELECT * FROM {kept}"
                )
            is_gone = f"guard_row NOT IN (SELECT rowid FROM live.{name})" if columns else "1"
            backup.execute(f"UPDATE {kept} SET guard_gone = ? WHERE guard_gone IS NULL AND {is_gone}", [time.time()])


def purge(backup: sqlite3.Connection, before: float) -> None:
    for name in NAMES:
        if columns_of(backup, f"guard_of_{name}"):
            backup.execute(f"DELETE FROM guard_of_{name} WHERE guard_gone < ?", [before])


def missing(backup: str, live: str, name: str, since: float) -> Lost:
    for attached in [{"live": live}] * bool(live) + [{}]:  # the last, if the database can no longer be read
        with contextlib.suppress(sqlite3.Error), connected(backup, "ro", 1.0, **attached) as database:
            columns = columns_of(database, f"guard_of_{name}")[2:]
            query = f"SELECT {', '.join(columns)} FROM"
            still_there = f" EXCEPT {query} live.{name}" * bool(attached and columns_of(database, name, "live"))
            (sql,) = database.execute("SELECT max(sql) FROM guard_tables WHERE name = ?", [name]).fetchone()
            rows = database.execute(f"{query} guard_of_{name} WHERE (guard_gone < ?) IS NOT 1{still_there}", [since])
            return name, sql, columns, _without(rows, ())
    return name, "", [], []


def restore(database: sqlite3.Connection, tables: Iterable[Lost]) -> list[Lost]:
    """Returns what it added. A row that Hermes has written anew stays."""
    added = []
    for name, sql, columns, rows in (each for each in tables if each[3]):
        if not columns_of(database, name):
            database.execute(sql)
        query = f"INSERT OR IGNORE INTO main.{name} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        added.append((name, sql, columns, [row for row in rows if database.execute(query, row).rowcount]))
    return added


def take_back(database: sqlite3.Connection, tables: Iterable[Lost]) -> list[Lost]:
    """Returns what it removed. A row that has changed since stays."""
    removed: list[Lost] = []
    for name, sql, columns, rows in tables:
        query = f"DELETE FROM main.{name} WHERE {' AND '.join(f'{each} IS ?' for each in columns)}"
        removed.append((name, sql, columns, [row for row in rows if database.execute(query, row).rowcount]))
    return removed
