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


def refilled(now: Entry, old: Entry, lost: Collection[str], store: Store, left: Entry | None = None) -> Entry | None:
    """A copy in the store. None if not every row can come back, as when a new one has taken its key.

    A row that was still there in `left`, just after the loss, is not wanted: its plugin has edited or deleted it since.
    """
    with (
        contextlib.suppress(GuardError, sqlite3.Error, OSError),
        tempfile.TemporaryDirectory(DRAFT, ".", store.path()) as folder,
    ):
        Path(draft := os.path.join(folder, "copy")).write_bytes(store.get(now.reference))
        with connected(draft, "rw") as database:
            for name, entry in (("old", old), ("remains", left or now)):
                database.execute(f"ATTACH ? AS {name}", [address(store.find(entry.reference), "ro&immutable=1")])
            if not (lost and tables_in(database) and _refill(database, lost)):
                return None
        return old._replace(reference=store.put(Path(draft).read_bytes()))
    return None


def _refill(database: sqlite3.Connection, lost: Collection[str]) -> bool:
    """A search index is left to the table's triggers."""
    there, sql = tables_in(database), tables_in(database, "old")
    earlier = {each: min(_count(database, "main", each), _count(database, "remains", each)) for each in lost}
    with database:
        for name in (each for each in plain_tables(sql) if each in lost):
            table = quoted(name)
            database.execute(sql[name]) if name not in there else None
            columns = ", ".join(columns_of(database, table, "old"))
            others = [each for each in ("remains", "main") if _count(database, each, name)]
            rows = " EXCEPT ".join(f"SELECT {columns} FROM {each}.{table}" for each in ("old", *others))
            database.execute(f"INSERT OR ABORT INTO main.{table} ({columns}) {rows}")
            for (part,) in database.execute(LOST_PARTS, [name]).fetchall():
                database.execute(part)
    return all(
        _count(database, "main", e) >= _count(database, "old", e) - _count(database, "remains", e) + earlier[e]
        for e in earlier
    )


def _count(database: sqlite3.Connection, schema: str, table: str) -> int:
    return (
        value_of(database, f"SELECT count(*) FROM {schema}.{quoted(table)}")
        if table in tables_in(database, schema)
        else 0
    )
