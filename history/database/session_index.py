"""Short, read-only questions to a profile's `state.db` about its sessions."""

import contextlib
import sqlite3
from collections.abc import Collection
from pathlib import Path

from .read_only import ReadOnlyDatabase

LONGEST_LINEAGE = 200


def lineage(home: Path, session_id: str) -> list[str]:
    """A session and those that it continues. Older builds open a new one at each compaction."""
    ids = [session_id]
    query = """SELECT parent.id FROM sessions child JOIN sessions parent ON parent.id = child.parent_session_id
               WHERE child.id = ? AND parent.end_reason = 'compression'"""
    with contextlib.suppress(sqlite3.Error), ReadOnlyDatabase(home / "state.db", 0.1) as database:
        while len(ids) < LONGEST_LINEAGE and (parents := database.rows(query, ids[-1:])):
            ids.append(parents[0][0])
    return ids


def is_top_level(home: Path, session_id: str) -> bool:
    query = "SELECT 1 FROM sessions WHERE id = ? AND parent_session_id IS NULL"
    with contextlib.suppress(sqlite3.Error), ReadOnlyDatabase(home / "state.db", 0.1) as database:
        return bool(database.rows(query, [session_id]))
    return False


def stored_prompt(home: Path, session_id: str) -> str:
    """The system prompt, on a build that keeps it in the session's own row."""
    with contextlib.suppress(sqlite3.Error), ReadOnlyDatabase(home / "state.db", 0.1) as database:
        for (prompt,) in database.rows("SELECT system_prompt FROM sessions WHERE id = ?", [session_id]):
            return prompt if isinstance(prompt, str) else ""
    return ""


def gone_sessions(home: Path, session_ids: Collection[str]) -> list[str]:
    """Those that `state.db` no longer holds. None, if it cannot be asked."""
    try:
        with ReadOnlyDatabase(home / "state.db", 1) as database:
            return [each for each in session_ids if not database.rows("SELECT 1 FROM sessions WHERE id = ?", [each])]
    except sqlite3.Error:
        return []
