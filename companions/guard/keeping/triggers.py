"""A plugin's triggers would take the rows that come back for new ones, and stamp, count, log or delete once more.

The schemas `old` and `remains` are as in `refilling`.
"""

import contextlib
import sqlite3
from collections.abc import Collection, Iterator

from .conversations.sqlite import columns_of, differ, plain_tables, quoted, tables_in

WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE)
# An authorizer can leave out an insert or an update, but no delete.
KEEP_ROWS = """
CREATE TEMP TRIGGER guard_keeps_{0} BEFORE DELETE ON main.{1} WHEN NOT guard_deletes({0})
BEGIN SELECT RAISE(IGNORE); END
"""


class Triggers:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._plain = database, plain_tables(tables_in(database))
        self._deleting_from: Collection[str] = ()

    @contextlib.contextmanager
    def held_back(self, restored: Collection[str]) -> Iterator[None]:
        """They may still write to a search index, and where they did during the damage, so as to count up again."""
        database = self._database
        others = _written_for(database, restored).intersection(self._plain).difference(restored)
        muted = set(self._plain) - {each for each in others if differ(database, each, "old", "remains")}

        def judge(action: int, table: str | None, _: str | None, __: str | None, trigger: str | None) -> int:
            return sqlite3.SQLITE_IGNORE if trigger and action in WRITES and table in muted else sqlite3.SQLITE_OK

        database.create_function("guard_deletes", 1, lambda at: self._plain[at] in self._deleting_from)
        for at, name in enumerate(self._plain):
            database.execute(KEEP_ROWS.format(at, quoted(name)))
        database.set_authorizer(judge)
        yield
        database.set_authorizer(None)

    def deleting_from(self, names: Collection[str]) -> Iterator[str]:
        """Each may lose rows while it is its turn."""
        for name in names:
            self._deleting_from = [name]
            yield name
        self._deleting_from = ()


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
