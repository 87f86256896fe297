"""Gives a database its lost tables back, beside whatever it has gained since."""

import contextlib
import os
import sqlite3
import tempfile
from collections.abc import Collection
from pathlib import Path

from ..errors import GuardError
from .areas import Entry
from .conversations.sqlite import address, columns_of, connected, plain_tables, quoted, tables_in, value_of
from .store import DRAFT, Store

LOST_PARTS = """
SELECT sql FROM old.sqlite_master WHERE tbl_name = ? AND type != 'table' AND sql NOT NULL
AND name NOT IN (SELECT name FROM main.sqlite_master)
"""


def refilled(now: Entry, old: Entry, lost: Collection[str], store: Store) -> Entry | None:
    """A copy in the store. None if not every row can come back, as when a new one has taken its key."""
    with (
        contextlib.suppress(GuardError, sqlite3.Error, OSError),
        tempfile.TemporaryDirectory(DRAFT, ".", store.path()) as folder,
    ):
        Path(draft := os.path.join(folder, "copy")).write_bytes(store.get(now.reference))
        with connected(draft, "rw") as database:
            database.execute("ATTACH ? AS old", [address(store.find(old.reference), "ro&immutable=1")])
            if not (lost and tables_in(database) and _refill(database, lost)):
                return None
        return old._replace(reference=store.put(Path(draft).read_bytes()))
    return None


def _refill(database: sqlite3.Connection, lost: Collection[str]) -> bool:
    """A search index is left to the table's triggers."""
    there, sql = tables_in(database), tables_in(database, "old")
    with database:
        for name in (each for each in plain_tables(sql) if each in lost):
            table = quoted(name)
            database.execute(sql[name]) if name not in there else None
            columns = ", ".join(columns_of(database, table, "old"))
            newer = f"SELECT {columns} FROM main.{table}"
            is_empty = not value_of(database, f"SELECT EXISTS ({newer})")
            rows = f"SELECT {columns} FROM old.{table}" + f" EXCEPT {newer}" * (not is_empty)
            database.execute(f"INSERT OR ABORT INTO main.{table} ({columns}) {rows}")
            for (part,) in database.execute(LOST_PARTS, [name]).fetchall():
                database.execute(part)
    shortfall = "SELECT (SELECT count(*) FROM old.{0}) > (SELECT count(*) FROM main.{0})"
    return not any(value_of(database, shortfall.format(quoted(each))) for each in lost if each in sql)
