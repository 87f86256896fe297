"""A plugin's triggers would take the rows that come back for new ones, and stamp, count or log them once more.

The schemas `old` and `remains` are as in `refilling`.
"""

import contextlib
import sqlite3
from collections.abc import Collection, Iterator

from .conversations.sqlite import as_one_text, columns_of, differ, plain_tables, quoted, rows_in, tables_in

WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE)


@contextlib.contextmanager
def held_back(database: sqlite3.Connection, harmed: Collection[str]) -> Iterator[None]:
    """They may still write to a search index, and where they did during the damage, so as to count up again."""
    plain = set(plain_tables(tables_in(database)))
    others = plain.intersection(_written_for(database, harmed)).difference(harmed)
    muted = plain - {each for each in others if differ(database, each, "old", "remains")}

    def judge(action: int, table: str | None, _: str | None, __: str | None, trigger: str | None) -> int:
        return sqlite3.SQLITE_IGNORE if trigger and action in WRITES and table in muted else sqlite3.SQLITE_OK

    database.set_authorizer(judge)
    yield
    database.set_authorizer(None)


def drop_tombstones(database: sqlite3.Connection, name: str) -> Iterator[str]:
    """From each table in which a trigger has noted every lost row, and nothing else has changed."""
    lost = rows_in(database, name, "old") - rows_in(database, name, "remains")
    for other in _written_for(database, [name]).intersection(plain_tables(tables_in(database, "old"))):
        if rows_in(database, other, "remains") - rows_in(database, other, "old") == lost:
            table, row = quoted(other), as_one_text(columns_of(database, quoted(other), "old"))
            gained = f"SELECT {row} FROM remains.{table} EXCEPT SELECT {row} FROM old.{table}"
            if len(database.execute(gained).fetchall()) == lost:
                database.execute(f"DELETE FROM main.{table} WHERE {row} IN ({gained})")
                yield other


def _written_for(database: sqlite3.Connection, names: Collection[str]) -> set[str]:
    """The tables to which triggers write when a row of those is deleted or edited."""
    found = set[str]()

    def note(action: int, table: str | None, _: str | None, __: str | None, trigger: str | None) -> int:
        found.update([table] if table and trigger and action in WRITES else [])
        return sqlite3.SQLITE_OK

    tables = {quoted(each): columns_of(database, quoted(each)) for each in names if each in tables_in(database)}
    database.set_authorizer(note)
    for table, columns in tables.items():
        for statement in ("DELETE FROM main.{0}", "UPDATE main.{0} SET {1}"):
            with contextlib.suppress(sqlite3.OperationalError):  # a trigger needs a function of its plugin's
                database.execute(f"EXPLAIN {statement}".format(table, ", ".join(f"{e} = {e}" for e in columns))).close()
    database.set_authorizer(None)
    return found
