"""Short, read-only questions to a profile's `state.db` about its sessions."""

import contextlib
import sqlite3
from collections.abc import Collection
from pathlib import Path

LONGEST_LINEAGE = 200


def open_read_only(path: Path, seconds: float) -> sqlite3.Connection:
    # Not `immutable`, which would ignore what a running Hermes has in its write-ahead log.
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, timeout=seconds, isolation_level=None)


def lineage(home: Path, session_id: str) -> list[str]:
    """A session and those that it continues. Older builds open a new one at each compaction."""
    ids = [session_id]
    query = """SELECT parent.id FROM sessions child JOIN sessions parent ON parent.id = child.parent_session_id
               WHERE child.id = ? AND parent.end_reason = 'compression'"""
    with contextlib.suppress(sqlite3.Error), contextlib.closing(open_read_only(home / "state.db", 0.1)) as database:
        while len(ids) < LONGEST_LINEAGE and (parent := database.execute(query, ids[-1:]).fetchone()):
            ids.append(parent[0])
    return ids


def is_top_level(home: Path, session_id: str) -> bool:
    query = "SELECT 1 FROM sessions WHERE id = ? AND parent_session_id IS NULL"
    with contextlib.suppress(sqlite3.Error), contextlib.closing(open_read_only(home / "state.db", 0.1)) as database:
        return bool(database.execute(query, [session_id]).fetchone())
    return False


def gone_sessions(home: Path, session_ids: Collection[str]) -> list[str]:
    """Those that `state.db` no longer holds. None, if it cannot be asked."""
    try:
        with contextlib.closing(open_read_only(home / "state.db", 1)) as database:
            query = "SELECT 1 FROM sessions WHERE id = ?"
            return [each for each in session_ids if not database.execute(query, [each]).fetchone()]
    except sqlite3.Error:
        return []
