"""Makes a new database in place of one that is beyond repair, from the backups and from what can still be read."""

import contextlib
import sqlite3
from collections.abc import Iterable, Sequence

from . import other_tables, recovery
from .census import Rows
from .sqlite import BATCH, columns_of, connected, plain_tables, quoted, tables_in, value_of

PATIENCE_SECONDS = 1.0
HIGHEST_ROW = 20_000_000  # a broken page may claim any number


def rebuild(damaged: str, fresh: str, backups: Sequence[str], since: float) -> int:
    """What had gone before `since` stays away. Returns how many messages the new one holds."""
    for backup in backups:
        with connected(backup, "ro") as saved:
            query = "SELECT id FROM messages WHERE id NOT IN (SELECT id FROM guard_gone WHERE at < ?)"
            messages = [number for (number,) in saved.execute(query, [since])]
        recovery.retitle(recovery.restore(Rows(fresh, backup, messages, [])))
    with contextlib.suppress(sqlite3.Error), connected(fresh, "rw", PATIENCE_SECONDS, saved=damaged) as database:
        names = (each for each in plain_tables(tables_in(database)) if each != "schema_version")
        for table in sorted(names, key=lambda each: each == "messages"):  # each of which needs its conversation
            _salvage(database, table)
    tables = [other_tables.missing(backups[0], fresh, name, since) for name in other_tables.NAMES]
    with connected(fresh, "rw") as database, database:
        other_tables.restore(database, tables)
        return value_of(database, "SELECT count(*) FROM messages")


def _salvage(database: sqlite3.Connection, table: str) -> None:
    """A batch that meets a broken page is tried again row by row."""
    name = quoted(table)
    columns = ", ".join(each for each in columns_of(database, name) if each in columns_of(database, name, "saved"))
    is_at_home = "session_id IN (SELECT id FROM main.sessions)" if table == "messages" else "1"

    def copy(where: str) -> bool:
        with contextlib.suppress(sqlite3.DatabaseError), database:
            rows = f"SELECT {columns} FROM saved.{name} WHERE {is_at_home} AND {where}"
            return bool(database.execute(f"INSERT OR IGNORE INTO main.{name} ({columns}) {rows}"))
        return False

    for batch in () if copy("1") else _batches_of(database, name):
        if not copy(f"rowid BETWEEN {batch[0]} AND {batch[-1]}"):
            for number in batch:
                copy(f"rowid = {number}")


def _batches_of(database: sqlite3.Connection, name: str) -> Iterable[range]:
    last = 0
    for query in (f"max(rowid) FROM saved.{name}", f"seq FROM saved.sqlite_sequence WHERE name = '{name[1:-1]}'"):
        with contextlib.suppress(sqlite3.DatabaseError):
            last = max(last, value_of(database, f"SELECT {query}"))
    return (range(at, at + BATCH) for at in range(0, min(last, HIGHEST_ROW) + 1, BATCH))
