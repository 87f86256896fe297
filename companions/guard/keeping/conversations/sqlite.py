"""Connections, and names inside SQL and of a value."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

BATCH = 300  # rows; a long read or write would hold Hermes up


class Cell(NamedTuple):
    table: str
    key: int | str
    column: str


def address(path: str, mode: str) -> str:
    return f"{Path(path).as_uri()}?mode={mode}"


@contextlib.contextmanager
def connected(path: str, mode: str, seconds: float = 1.0, **attached: str) -> Iterator[sqlite3.Connection]:
    """Whatever is attached is only read."""
    with contextlib.closing(sqlite3.connect(address(path, mode), timeout=seconds, uri=True)) as database:
        for name, other in attached.items():
            database.execute(f"ATTACH ? AS {name}", [address(other, "ro")])
        yield database


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def columns_of(database: sqlite3.Connection, table: str, schema: str = "main") -> list[str]:
    return [quoted(row[1]) for row in database.execute(f"PRAGMA {schema}.table_info({table})")]


def value_of(database: sqlite3.Connection, query: str, *values: object) -> int:
    return int(next(database.execute(query, values), [0])[0] or 0)
