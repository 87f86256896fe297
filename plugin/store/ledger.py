"""The profile's log of hits, in SQLite. It holds numbers and hashes, never a path, a name or content."""

import contextlib
import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ...base.errors import OffcutsError
from ...detectors.policy import Outcome
from ...history.database.session_index import gone_sessions
from ...host.homes import data_folder
from .hits import Hit

SCHEMA_VERSION = 2
MOST_DAYS, MOST_ROWS = 90, 20_000
COLUMNS = {
    "id": "TEXT PRIMARY KEY", "at": "REAL NOT NULL", "session": "TEXT NOT NULL", "rule": "TEXT NOT NULL",
    "tool": "TEXT", "certain": "INTEGER", "seen": "INTEGER", "total": "INTEGER", "unit": "TEXT", "kind": "TEXT",
    "told": "TEXT", "needs": "INTEGER", "cause": "TEXT", "name": "TEXT", "outcome": "TEXT", "note": "TEXT",
    "note_chars": "INTEGER", "call_id": "TEXT NOT NULL DEFAULT ''", "standing": "TEXT NOT NULL DEFAULT ''",
}  # fmt: skip
# Version 1 had neither of the last two columns, and stored an outcome in words.
OUTCOMES_OF_VERSION_1 = {
    "shown": Outcome.SHOWN, "posted, not confirmed": Outcome.UNCONFIRMED, "not delivered": Outcome.DUE,
    "followed up": Outcome.FOLLOWED_UP, "in a subagent": Outcome.IN_A_SUBAGENT, "minor": Outcome.MINOR,
    "unchecked, and strict is on": Outcome.UNCHECKED, "muted": Outcome.MUTED, "cards are off here": Outcome.CARDS_OFF,
    "same cause as another": Outcome.SAME_CAUSE, "the card was full": Outcome.CARD_FULL,
}  # fmt: skip
TOLD_CAUSES = f"SELECT cause FROM hits WHERE outcome IN ('{Outcome.SHOWN}', '{Outcome.UNCONFIRMED}')"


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
        return [
            _hit_of(row) for row in self._read(f"SELECT * FROM hits WHERE session IN ({marks}) ORDER BY at", sessions)
        ]

    def for_the_owner(self) -> list[Hit]:
        """The newest hit of each cause that a scheduled job met, and that no card has told of."""
        query = f"SELECT * FROM hits WHERE outcome = ? AND cause NOT IN ({TOLD_CAUSES}) ORDER BY at"
        return list({hit.cause: hit for hit in map(_hit_of, self._read(query, [Outcome.FOR_THE_OWNER]))}.values())

    def told_causes(self, rule_ids: Sequence[str]) -> set[str]:
        marks = ", ".join("?" * len(rule_ids))
        return {cause for (cause,) in self._read(f"{TOLD_CAUSES} AND rule IN ({marks})", rule_ids)}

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
                elif writing and _version(database) == 1:
                    _migrate(database)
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


def _migrate(database: sqlite3.Connection) -> None:
    """From version 1, within the transaction of the first write."""
    for name in ("call_id", "standing"):
        database.execute(f"ALTER TABLE hits ADD COLUMN {name} {COLUMNS[name]}")
    for (words,) in database.execute("SELECT DISTINCT outcome FROM hits").fetchall():
        database.execute("UPDATE hits SET outcome = ?, standing = ? WHERE outcome IS ?", [*_outcome_of(words), words])
    database.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")


def _hit_of(row: sqlite3.Row) -> Hit:
    """A ledger of version 1 can be read without being written to."""
    hit = Hit(*row)
    hit.outcome, standing = _outcome_of(hit.outcome)
    hit.standing = hit.standing or standing
    return hit


def _outcome_of(stored: str) -> tuple[Outcome, str]:
    """With the rule's standing, where the words of version 1 name it."""
    if stored in tuple(Outcome):
        return Outcome(stored), ""
    if stored in OUTCOMES_OF_VERSION_1:
        return OUTCOMES_OF_VERSION_1[stored], ""
    return Outcome.UNPROVED, str(stored).removeprefix("the rule is ").removesuffix(" here")
