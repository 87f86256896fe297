"""Hermes rewrites a conversation by deleting all of its rows and adding most of them again.

One that a call has emptied, and that has gone on since, has only new rows too, but not the old texts.
"""

import contextlib
import sqlite3
from collections.abc import Collection, Iterator

from .backup import STANDING
from .census import Census, Doubt
from .sqlite import connected, is_shown, value_of

ALL_NEW = "SELECT session_id FROM messages GROUP BY session_id HAVING min(id) > ?"
# A rewrite strips each text.
TEXTS = """
SELECT id, role, CAST(trim(content, char(9, 10, 13, 32)) AS BLOB) FROM messages WHERE session_id = ? AND id <= ?
AND role IN ('user', 'assistant') AND trim(content) != '' AND {} ORDER BY id
"""
LEAST_KEPT = 2  # texts, where the first has gone; a user may well say the same thing once more


def rewritten_by_hermes(backup: str, doubt: Doubt, before: Census) -> dict[str, int]:
    """Each such conversation, with the first message that Hermes rewrote."""
    found: dict[str, int] = {}
    with contextlib.suppress(sqlite3.Error), connected(doubt.database, "ro") as live:
        all_new = {row[0] for row in live.execute(ALL_NEW, [before.last])}
        if doubt.has_a_stranger and len(all_new.intersection(before.sessions)) > max(2, len(before.sessions) / 2):
            return {}  # Hermes rewrites one at a time
        found |= {each: 0 for each, _ in _new_beginnings(all_new.difference(before.sessions), live, backup)}
        for session in all_new.intersection(before.sessions):
            rows, new = [], [row[1:] for row in live.execute(TEXTS.format(1), [session, 2**62])]
            with contextlib.suppress(sqlite3.Error), connected(backup, "ro") as saved:
                rows = saved.execute(TEXTS.format(STANDING), [session, before.last, doubt.began]).fetchall()
            old = [row[1:] for row in rows]
            if old[:1] == new[:1] or not (old or doubt.has_a_stranger):
                found[session] = 0
            elif len(set(old) & set(new)) >= LEAST_KEPT:  # Hermes drops no beginning without a summary in its place
                found[session] = rows[old.index(new[0])][0] if doubt.has_a_stranger and new[0] in old else 0
    return found


def rewritten_earlier(backup: str, path: str, sessions: Collection[str], last: int) -> dict[str, int]:
    """Up to that message, though the backup may not have learnt of it. Each conversation with its first copy."""
    with contextlib.suppress(sqlite3.Error), connected(path, "ro") as live:
        return {each: first for each, first in _new_beginnings(sessions, live, backup) if first <= last}
    return {}


def _new_beginnings(sessions: Collection[str], live: sqlite3.Connection, backup: str) -> Iterator[tuple[str, int]]:
    """Those whose first text the backup has under another number, each with the number that it has now."""
    first = f"{TEXTS.format(1)} LIMIT 1"
    with contextlib.suppress(sqlite3.Error), connected(backup, "ro") as saved:
        for session in sessions:
            new = live.execute(first, [session, 2**62]).fetchone()
            old = new and saved.execute(first, [session, 2**62]).fetchone()
            if old and old != new and old[1:] == new[1:]:
                yield session, new[0]


def stored_and_lost(path: str, backup: str, issued: int) -> list[int]:
    """Since that number was issued, as far as the backup has them. A rewrite would have left no older message."""
    with contextlib.suppress(sqlite3.Error), connected(backup, "ro") as saved:
        rows = saved.execute("SELECT id, session_id FROM messages WHERE id > ?", [issued]).fetchall()
        with connected(path, "ro") as live:
            older = f"SELECT 1 FROM messages WHERE session_id = ?2 AND id < ?1 AND {is_shown(live)}"
            query = f"SELECT NOT EXISTS (SELECT 1 FROM messages WHERE id = ?1) AND EXISTS ({older})"
            return [row[0] for row in rows if value_of(live, query, *row)]
    return []
