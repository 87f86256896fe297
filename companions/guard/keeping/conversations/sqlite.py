"""Connections, and names inside SQL and of a value."""

import contextlib
import json
import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

BATCH = 300  # rows; a long read or write would hold Hermes up
FIRST_BATCH, TURN_SECONDS, REST_SECONDS = 20, 0.5, 0.15  # a writer that waits tries again every 0.1 s
LISTED = "(SELECT value FROM json_each(?))"
SHADOWS = ("_data", "_idx", "_content", "_docsize", "_config")  # the tables in which SQLite keeps a search index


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


def in_short_turns(keys: Sequence[int | str]) -> Iterator[str]:
    """Batches as JSON, one for each commit. The rests let Hermes store its messages meanwhile."""
    at, size, rested = 0, FIRST_BATCH, time.monotonic()
    while at < len(keys):
        if time.monotonic() - rested > TURN_SECONDS:
            time.sleep(REST_SECONDS)
            rested = time.monotonic()
        began = time.monotonic()
        yield json.dumps(keys[at : at + size])
        is_slow = time.monotonic() - began > TURN_SECONDS / 2
        at, size = at + size, max(size // 2, 1) if is_slow else min(size * 2, BATCH)


def is_a_flaw(error: sqlite3.Error) -> bool:
    """In the file, which is damaged or no database."""
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT"))


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def columns_of(database: sqlite3.Connection, table: str, schema: str = "main") -> list[str]:
    return [quoted(row[1]) for row in database.execute(f"PRAGMA {schema}.table_info({table})")]


def key_of(database: sqlite3.Connection, table: str, schema: str = "main") -> list[str]:
    """The columns of its primary key, or else its rows' hidden number."""
    return [quoted(row[1]) for row in database.execute(f"PRAGMA {schema}.table_info({table})") if row[5]] or ["_rowid_"]


def is_shown(database: sqlite3.Connection, schema: str = "main") -> str:
    """SQL for a message that Hermes has not put away, as newer builds do in a rewind."""
    return "active IS NOT 0" if '"active"' in columns_of(database, "messages", schema) else "1"


def tables_in(database: sqlite3.Connection, schema: str = "main") -> dict[str, str]:
    """With their SQL."""
    return dict(database.execute(f"SELECT name, sql FROM {schema}.sqlite_master WHERE type = 'table'").fetchall())


def plain_tables(sql: Mapping[str, str]) -> list[str]:
    """Without SQLite's own, and without a search index and the tables that hold it."""
    indexes = [name for name, text in sql.items() if text.startswith("CREATE VIRTUAL")]
    own = {name + end for name in indexes for end in ("", *SHADOWS)}
    return [name for name in sql if name not in own and not name.startswith("sqlite_")]


def packs_in(sql: Mapping[str, str]) -> dict[str, list[str]]:
    """Each index, with the tables that hold it."""
    indexes = [name for name, text in sql.items() if text.startswith("CREATE VIRTUAL")]
    return {index: [e for e in sql if e.startswith(f"{index}_") and e not in indexes] for index in indexes}


def packed_with(harmed: Collection[str], sql: Mapping[str, str]) -> list[str]:
    """All tables of each harmed index whose form is not known here, as one of vectors. They are sound only together."""
    packs = (each for index, each in packs_in(sql).items() if "fts5" not in sql[index].lower())
    return [name for each in packs if any(name in harmed for name in each) for name in each]


def value_of(database: sqlite3.Connection, query: str, *values: object) -> int:
    return int(next(database.execute(query, values), [0])[0] or 0)


def rows_in(database: sqlite3.Connection, table: str, schema: str = "main") -> int:
    """Zero if there is no such table."""
    is_there = table in tables_in(database, schema)
    return value_of(database, f"SELECT count(*) FROM {schema}.{quoted(table)}") if is_there else 0


def differ(database: sqlite3.Connection, table: str, *schemas: str) -> bool:
    """Whether two versions of a table do, or one is missing."""
    if not all(table in tables_in(database, each) for each in schemas):
        return True
    one, other = (f"SELECT * FROM {each}.{quoted(table)}" for each in schemas)
    return bool(value_of(database, f"SELECT EXISTS ({one} EXCEPT {other}) OR EXISTS ({other} EXCEPT {one})"))


def as_one_text(columns: Sequence[str]) -> str:
    """SQL for a row's values, in which one NULL equals another."""
    return " || ',' || ".join(f"quote({each})" for each in columns)
