"""Makes the content of a damaged database anew, from the backups and from what can still be read."""

import contextlib
import sqlite3
import time
from collections.abc import Iterable, Sequence

from . import other_tables, recovery
from .backup import KEYS, STANDING
from .census import Rows
from .sqlite import BATCH, columns_of, connected, plain_tables, quoted, tables_in, value_of

PATIENCE_SECONDS = 1.0
HIGHEST_ROW = 20_000_000  # a broken page may claim any number


def rebuild(damaged: str, fresh: str, backups: Sequence[str], since: float) -> None:
    """What had gone before `since` stays away."""
    for backup in backups:
        with connected(backup, "ro") as saved:
            query = f"SELECT id FROM messages WHERE {STANDING}"
            messages = [number for (number,) in saved.execute(query, [since])]
        recovery.retitle(recovery.restore(Rows(fresh, backup, messages, [])))
    salvage(damaged, fresh)
    tables = [other_tables.missing(backups[0], fresh, name, since) for name in other_tables.NAMES]
    with connected(fresh, "rw") as database, database:
        other_tables.restore(database, tables)


def salvage(damaged: str, fresh: str) -> None:
    with contextlib.suppress(sqlite3.Error), connected(fresh, "rw", PATIENCE_SECONDS, saved=damaged) as database:
        names = (each for each in plain_tables(tables_in(database)) if each != "schema_version")
        for table in sorted(names, key=lambda each: each == "messages"):  # each of which needs its conversation
            if table not in (*KEYS, *other_tables.NAMES):  # such as a lease, which may have ended since the last pass
                with database:
                    database.execute(f"DELETE FROM main.{quoted(table)}")
            _salvage(database, table)


def copy_pages(damaged: str, copy: str) -> None:
    with connected(damaged, "ro", PATIENCE_SECONDS) as source, connected(copy, "rwc") as target:
        source.executescript("PRAGMA writable_schema = ON; BEGIN; PRAGMA schema_version")
        source.backup(target)


def prepare_to_overwrite(damaged: str, fresh: str) -> None:
    """Newer builds know their file by its id. And no connection may take the new schema for one that it has read."""
    with connected(damaged, "rw", PATIENCE_SECONDS) as old, connected(fresh, "rw") as new:
        old.execute("PRAGMA writable_schema = ON")
        new.execute(f"PRAGMA application_id = {value_of(old, 'PRAGMA application_id')}")
        old.execute(f"PRAGMA schema_version = {int(time.time()) % 2**30}")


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
