"""Hermes rewrites a conversation by deleting all of its rows and adding most of them again.

One that a call has emptied, and that has gone on since, has only new rows too, but not the old texts.
"""

import contextlib
import itertools
import json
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
STRIPPED = "SELECT id, role, CAST(trim(ifnull(content, ''), char(9, 10, 13, 32)) AS BLOB)"
LAST_ADDED = "SELECT session_id, max(id) FROM main.messages WHERE id IN (SELECT value FROM json_each(?)) GROUP BY 1"
LEAST_KEPT = 2  # texts, where the first has gone; a user may well say the same thing once more


def rewritten_by_hermes(backup: str, doubt: Doubt, before: Census) -> dict[str, int]:
    """Of the conversations that were there before the call. Each with the first message that Hermes rewrote."""
    found = {}
    with contextlib.suppress(sqlite3.Error), connected(doubt.database, "ro") as live:
        for session in {row[0] for row in live.execute(ALL_NEW, [before.last])}.intersection(before.sessions):
            rows, new = [], [row[1:] for row in live.execute(TEXTS.format(1), [session, 2**62])]
            with contextlib.suppress(sqlite3.Error), connected(backup, "ro") as saved:
                rows = saved.execute(TEXTS.format(STANDING), [session, before.last, doubt.began]).fetchall()
            old = [row[1:] for row in rows]
            if old[:1] == new[:1] or not (old or doubt.has_a_stranger):
                found[session] = 0
            elif len(set(old) & set(new)) >= LEAST_KEPT:  # Hermes drops no beginning without a summary in its place
                found[session] = rows[old.index(new[0])][0] if doubt.has_a_stranger and new[0] in old else 0
    return found


def stored_and_lost(path: str, backup: str, issued: int) -> list[int]:
    """Since that number was issued, as far as the backup has them. A rewrite would have left no older message."""
    with contextlib.suppress(sqlite3.Error), connected(backup, "ro") as saved:
        rows = saved.execute("SELECT id, session_id FROM messages WHERE id > ?", [issued]).fetchall()
        with connected(path, "ro") as live:
            older = f"SELECT 1 FROM messages WHERE session_id = ?2 AND id < ?1 AND {is_shown(live)}"
            query = f"SELECT NOT EXISTS (SELECT 1 FROM messages WHERE id = ?1) AND EXISTS ({older})"
            return [row[0] for row in rows if value_of(live, query, *row)]
    return []


def copies_behind(database: sqlite3.Connection, added: Collection[int], since: float) -> Iterator[tuple[int, int]]:
    """Each message of the backup, `saved`, that belongs before an added one, with the copy that a rewrite has made."""
    for session, last in database.execute(LAST_ADDED, [json.dumps(added)]).fetchall():
        query = f"{STRIPPED} FROM {{}}.messages WHERE session_id = ? AND {{}} ORDER BY id".format
        live = database.execute(query("main", is_shown(database)), [session]).fetchall()
        earlier = {number for number, *_ in live if number <= last}
        if earlier.issubset(added):  # a rewrite leaves no earlier one
            saved = database.execute(query("saved", f"{is_shown(database, 'saved')} AND {STANDING}"), [session, since])
            originals = [row for row in saved if row[0] < last and row[0] not in earlier]
            pairs = zip(originals, live[len(earlier) :], strict=False)
            yield from ((old[0], new[0]) for old, new in itertools.takewhile(lambda e: e[0][1:] == e[1][1:], pairs))
