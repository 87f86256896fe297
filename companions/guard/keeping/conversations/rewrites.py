"""Hermes rewrites a conversation by deleting all of its rows and adding most of them again.

One that a call has emptied, and that has gone on since, has only new rows too, but not the old texts.
"""

import contextlib
import sqlite3
from collections.abc import Collection

from .sqlite import connected

ALL_NEW = "SELECT session_id FROM messages GROUP BY session_id HAVING min(id) > ?"
TEXTS = """
SELECT role, CAST(content AS BLOB) FROM messages WHERE session_id = ? AND id <= ?
AND role IN ('user', 'assistant') AND trim(content) != '' AND id NOT IN ({}) ORDER BY id
"""
GONE_EARLIER = "SELECT id FROM guard_gone WHERE at < ?"
LEAST_KEPT = 2  # texts, where the first has gone; a user may well say the same thing once more


def rewritten_by_hermes(
    live: sqlite3.Connection, backup: str, sessions: Collection[str], last: int, since: float, *, if_unknown: bool
) -> set[str]:
    """Of the conversations that there were at that time, when `last` was the newest message."""
    found = set()
    for session in {row[0] for row in live.execute(ALL_NEW, [last])}.intersection(sessions):
        old, new = [], live.execute(TEXTS.format(""), [session, 2**62]).fetchall()
        with contextlib.suppress(sqlite3.Error), connected(backup, "ro") as saved:
            old = saved.execute(TEXTS.format(GONE_EARLIER), [session, last, since]).fetchall()
        has_the_old_texts = old[:1] == new[:1] or len(set(old) & set(new)) >= LEAST_KEPT
        if has_the_old_texts if old else if_unknown:
            found.add(session)
    return found
