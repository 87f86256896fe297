"""The profile's log of hits, in SQLite. It holds numbers and hashes, never a path, a name or content."""

import contextlib
import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ..detectors.errors import OffcutsError
from ..history.homes import data_folder
from ..history.session_index import gone_sessions
from .hits import Hit

SCHEMA_VERSION = 1
MOST_DAYS, MOST_ROWS = 90, 20_000
COLUMNS = {
    "id": "TEXT PRIMARY KEY", "at": "REAL NOT NULL", "session": "TEXT NOT NULL", "rule": "TEXT NOT NULL",
    "tool": "TEXT", "certain": "INTEGER", "seen": "INTEGER", "total": "INTEGER", "unit": "TEXT", "kind": "TEXT",
    "told": "TEXT", "needs": "INTEGER", "cause": "TEXT", "name": "TEXT", "outcome": "TEXT", "note": "TEXT",
    "note_chars": "INTEGER",
}  # fmt: skip
SELECT = f"SELECT {', '.join(COLUMNS)} FROM hits"


class Ledger:
    """Each call opens its own connection, so any thread of any process may use one."""

    def __init__(self, home: Path, patience: float = 60) -> None:
        self._home, self._patience = home, patience
        self.path = data_folder(home) / "ledger.db"

    def save(self, hits: Sequence[Hit]) -> None:
        """Add the hits, or bring them up to date."""
        rows = [[getattr(hit, column) for column in COLUMNS] for hit in hits]
        with self._open(writing=True) as database:
            database.executemany(f"INSERT OR REPLACE INTO hits VALUES ({', '.join('?' * len(COLUMNS))})", rows)
            database.execute("DELETE FROM hits WHERE rowid <= (SELECT max(rowid) FROM hits) - ?", [MOST_ROWS])

    def hits(self, sessions: Sequence[str]) -> list[Hit]:
        marks = ", ".join("?" * len(sessions))
        return [Hit(*row) for row in self._read(f"{SELECT} WHERE session IN ({marks}) ORDER BY at", sessions)]

    def newest_session(self) -> str:
        rows = self._read("SELECT session FROM hits ORDER BY at DESC LIMIT 1")
        return str(rows[0][0]) if rows else ""

    def size(self) -> int:
        return sum(count for (count,) in self._read("SELECT count(*) FROM hits"))

    def prove_writable(self) -> None:
        with self._open(writing=True) as database:
            database.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def forget(self, sessions: Collection[str]) -> None:
        if self.path.exists():
            with self._open(writing=True) as database:
                database.executemany("DELETE FROM hits WHERE session = ?", [[session] for session in sessions])

    def purge(self, keep: Collection[str] = ()) -> None:
        """Forget old hits, and those of sessions that Hermes has deleted. `keep` may not be stored yet."""
        sessions = {session for (session,) in self._read("SELECT DISTINCT session FROM hits")}
        if sessions:
            gone = gone_sessions(self._home, sessions - set(keep))
            with self._open(writing=True) as database:
                database.execute("DELETE FROM hits WHERE at < ?", [time.time() - MOST_DAYS * 86_400])
                database.executemany("DELETE FROM hits WHERE session = ?", [[session] for session in gone])

    def _read(self, query: str, values: Sequence[object] = ()) -> list[sqlite3.Row]:
        if not self.path.exists():
            return []
        with self._open(writing=False) as database:
            return database.execute(query, values).fetchall() if _version(database) else []

    @contextlib.contextmanager
    def _open(self, *, writing: bool) -> Iterator[sqlite3.Connection]:
        try:
            if writing:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.closing(
                sqlite3.connect(self.path, timeout=self._patience, isolation_level=None)
            ) as database:
                database.execute("PRAGMA secure_delete = ON")
                database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                if _version(database) > SCHEMA_VERSION:
                    raise OffcutsError("the ledger was written by a newer Offcuts and is left as it is; update Offcuts")
                if writing and not _version(database):
                    _create(database)
                yield database
                database.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise OffcutsError(f"the ledger cannot be used ({cause}); check plugin-data/offcuts/ledger.db") from error


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _create(database: sqlite3.Connection) -> None:
    database.execute(f"CREATE TABLE hits ({', '.join(f'{name} {kind}' for name, kind in COLUMNS.items())})")
    database.execute("CREATE INDEX hits_by_session ON hits (session)")
    database.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
