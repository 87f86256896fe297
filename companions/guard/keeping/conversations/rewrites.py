"""Hermes rewrites a conversation by deleting all of its rows and adding most of them again.

One that a call has emptied, and that has gone on since, has only new rows too, but not the old texts.
"""

import contextlib
import sqlite3
from collections.abc import Collection

from .sqlite import columns_of, connected, value_of

ALL_NEW = "SELECT session_id FROM messages GROUP BY session_id HAVING min(id) > ?"
GONE_EARLIER = "SELECT id FROM guard_gone WHERE at < ?"
# A rewrite strips each text.
TEXTS = """
SELECT id, role, CAST(trim(content, char(9, 10, 13, 32)) AS BLOB) FROM messages WHERE session_id = ? AND id <= ?
AND role IN ('user', 'assistant') AND trim(content) != '' AND id NOT IN ({}) ORDER BY id
"""
LEAST_KEPT = 2  # texts, where the first has gone; a user may well say the same thing once more


def rewritten_by_hermes(
    live: sqlite3.Connection, backup: str, sessions: Collection[str], last: int, since: float, *, by_a_stranger: bool
) -> dict[str, int]:
    """Of the conversations as of then, when `last` was the newest message. Each with the first that Hermes rewrote."""
    found = {}
    for session in {row[0] for row in live.execute(ALL_NEW, [last])}.intersection(sessions):
        rows, new = [], [row[1:] for row in live.execute(TEXTS.format(""), [session, 2**62])]
        with contextlib.suppress(sqlite3.Error), connected(backup, "ro") as saved:
            rows = saved.execute(TEXTS.format(GONE_EARLIER), [session, last, since]).fetchall()
        old = [row[1:] for row in rows]
        if old[:1] == new[:1] or not (old or by_a_stranger):
            found[session] = 0
        elif len(set(old) & set(new)) >= LEAST_KEPT:  # Hermes drops no beginning without a summary in its place
            found[session] = rows[old.index(new[0])][0] if by_a_stranger and new[0] in old else 0
    return found


def stored_and_lost(path: str, backup: str, issued: int) -> list[int]:
    """Since that number was issued, as far as the backup has them. A rewrite would have left no older message."""
    with contextlib.suppress(sqlite3.Error), connected(backup, "ro") as saved:
        rows = saved.execute("SELECT id, session_id FROM messages WHERE id > ?", [issued]).fetchall()
        with connected(path, "ro") as live:
            is_shown = "active IS NOT 0" if '"active"' in columns_of(live, "messages") else "1"
            older = f"SELECT 1 FROM messages WHERE session_id = ?2 AND id < ?1 AND {is_shown}"
            query = f"SELECT NOT EXISTS (SELECT 1 FROM messages WHERE id = ?1) AND EXISTS ({older})"
            return [row[0] for row in rows if value_of(live, query, *row)]
    return []
