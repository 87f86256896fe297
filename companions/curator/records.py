"""What the curator stores in a profile: judgments by digest, a log of what it did, and its page."""

import contextlib
import json
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .errors import CuratorError
from .settings import NAME

FORMAT, MOST_JUDGMENTS = 1, 5_000
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS judgments (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS log (at REAL, kind TEXT, text TEXT);
PRAGMA user_version = {FORMAT};
"""


class Busy(CuratorError):
    pass


class Records:
    def __init__(self, home: Path) -> None:
        self.folder = home / "plugin-data" / NAME
        self.page = self.folder / "report.html"

    def _open(self, name: str, seconds: float) -> contextlib.closing[sqlite3.Connection]:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        (self.folder / name).touch(0o600)
        return contextlib.closing(sqlite3.connect(self.folder / name, timeout=seconds))

    def _query(self, query: str, *values: object, trims: str = "", to: int = MOST_JUDGMENTS) -> list[Any]:
        if not trims and not (self.folder / "records.db").exists():
            return []
        try:
            with self._open("records.db", 5) as database, database:
                if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                    raise CuratorError(f"{self.folder} was written by a newer curator; update the curator")
                database.executescript(SCHEMA * (not version))
                rows = database.execute(query, values).fetchall()
                if trims:
                    database.execute(f"DELETE FROM {trims} WHERE rowid <= (SELECT max(rowid) FROM {trims}) - {to}")
                return rows
        except sqlite3.Error as error:
            raise CuratorError(f"records.db in {self.folder} cannot be used ({error}); it is safe to delete") from error

    def judgments(self) -> dict[str, Any]:
        return {key: json.loads(value) for key, value in self._query("SELECT key, value FROM judgments")}

    def keep_judgment(self, key: str, value: object) -> None:
        self._query("INSERT OR REPLACE INTO judgments VALUES (?, ?)", key, json.dumps(value), trims="judgments")

    def log(self, kind: str, text: str, most_rows: int) -> None:
        self._query(
            "INSERT INTO log VALUES (?, ?, ?)",
            time.time(),
            kind,
            text[:500].encode(errors="replace").decode(),
            trims="log",
            to=most_rows,
        )

    def newest(self, count: int) -> list[dict[str, Any]]:
        rows = self._query("SELECT at, kind, text FROM log ORDER BY rowid DESC LIMIT ?", count)
        return [{"at": at, "kind": kind, "text": text} for at, kind, text in rows]

    def write_page(self, html: str) -> None:
        descriptor, temporary = tempfile.mkstemp(".tmp", dir=self.folder)
        with os.fdopen(descriptor, "w", encoding="utf-8", errors="replace") as file:
            file.write(html)
        Path(temporary).replace(self.page)

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        """SQLite's lock, which a kill lets go of."""
        with self._open("lock.db", 0) as database:
            try:
                database.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                raise Busy("another run is under way in this profile") from error
            yield
