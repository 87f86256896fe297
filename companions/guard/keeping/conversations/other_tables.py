"""The smaller tables beside the conversations, whose rows Hermes means to last. Only their loss is watched."""

import contextlib
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .sqlite import columns_of, connected, value_of

PRUNED = ("gateway_routing", "telegram_dm_topic_mode", "telegram_dm_topic_bindings")  # Hermes may empty these
NAMES = ("state_meta", "session_model_usage", "conversation_generations", *PRUNED)
FEW = 2  # and any other that has no more rows than this
Lost = tuple[str, str, list[str], list[Sequence[Any]]]  # a table's name, its SQL, its columns, and some rows


def sizes(database: sqlite3.Connection) -> dict[str, int]:
    there = database.execute(f"SELECT name FROM sqlite_master WHERE type = 'table' AND name IN {NAMES}").fetchall()
    return {name: value_of(database, f"SELECT count(*) FROM {name}") for (name,) in there}


def harmed(before: Mapping[str, int], after: Mapping[str, int], *, with_messages: bool) -> list[str]:
    """Those that were dropped or emptied, or that lost rows when messages were lost too."""
    shrunk = (name for name, size in before.items() if after.get(name, 0) < size)
    emptied = {name for name, size in after.items() if not size and before.get(name, 0) > FEW and name not in PRUNED}
    return [name for name in shrunk if with_messages or name not in after or name in emptied]


def copy(backup: sqlite3.Connection) -> None:
    """From the database that is attached as `live`. The copy of an emptied table stays, for the call that did it."""
    for name in _filled(backup):
        columns, kept = columns_of(backup, name, "live"), f"guard_of_{name}"
        if columns_of(backup, kept)[1:] != columns:
            backup.execute(f"DROP TABLE IF EXISTS main.{kept}")
            backup.execute(f"CREATE TABLE main.{kept} (guard_row INTEGER PRIMARY KEY, {', '.join(columns)})")
        with contextlib.suppress(sqlite3.OperationalError), backup:  # a later build's may have no rowid
            backup.execute(f"REPLACE INTO {kept} SELECT rowid, * FROM live.{name} EXCEPT SELECT * FROM {kept}")
            backup.execute(f"DELETE FROM {kept} WHERE guard_row NOT IN (SELECT rowid FROM live.{name})")


def forget_the_empty(backup: sqlite3.Connection) -> None:
    for name in set(NAMES).difference(_filled(backup)):
        backup.execute(f"DROP TABLE IF EXISTS main.guard_of_{name}")


def _filled(backup: sqlite3.Connection) -> list[str]:
    there = (each for each in NAMES if columns_of(backup, each, "live"))
    return [each for each in there if value_of(backup, f"SELECT 1 FROM live.{each} LIMIT 1")]


def missing(backup: str, live: str, name: str) -> Lost:
    for attached in ({"live": live}, {}):  # the second, if the database can no longer be read
        with contextlib.suppress(sqlite3.Error), connected(backup, "ro", 1.0, **attached) as database:
            columns = columns_of(database, f"guard_of_{name}")[1:]
            query = f"SELECT {', '.join(columns)} FROM"
            still_there = f" EXCEPT {query} live.{name}" * bool(attached and columns_of(database, name, "live"))
            (sql,) = database.execute("SELECT max(sql) FROM guard_schema WHERE name = ?", [name]).fetchone()
            rows = database.execute(f"{query} guard_of_{name}{still_there}")
            return name, sql or "", columns, [row for row in rows if bytes not in map(type, row)]  # for JSON's sake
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


def take_back(database: sqlite3.Connection, tables: Iterable[Lost]) -> None:
    for name, _, columns, rows in tables:
        database.executemany(f"DELETE FROM {name} WHERE {' AND '.join(f'{each} IS ?' for each in columns)}", rows)
