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
from .sqlite import LISTED, connected, is_shown, value_of

ALL_NEW = "SELECT session_id FROM messages GROUP BY session_id HAVING min(id) > ?"
# A rewrite strips each text.
TEXTS = """
SELECT id, role, CAST(trim(content, char(9, 10, 13, 32)) AS BLOB) FROM messages WHERE session_id = ? AND id <= ?
AND role IN ('user', 'assistant') AND trim(content) != '' AND {} ORDER BY id
"""
STRIPPED = "SELECT id, role, CAST(trim(ifnull(content, ''), char(9, 10, 13, 32)) AS BLOB)"
ADDED = f"""
SELECT session_id, id, ifnull(at, ?) FROM main.messages LEFT JOIN saved.guard_gone USING (id)
WHERE id IN {LISTED} ORDER BY 1, 3 DESC
"""
LEAST_KEPT = 2  # texts, where the first has gone; a user may well say the same thing once more


def rewritten_by_hermes(backup: str, doubt: Doubt, before: Census) -> dict[str, int]:
    """Each such conversation, with the first message that Hermes rewrote."""
    found: dict[str, int] = {}
    with contextlib.suppress(sqlite3.Error), connected(doubt.database, "ro") as live:
        all_new = {row[0] for row in live.execute(ALL_NEW, [before.last])}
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


def copies_behind(database: sqlite3.Connection, added: Collection[int], since: float) -> Iterator[tuple[int, int]]:
    """Messages of the backup, `saved`, among which the added ones belong, each with the copy that a rewrite has made.

    The losses are taken newest first, and the caller puts each message in its copy's place before it asks for more.
    """
    found = database.execute(ADDED, [since, json.dumps(added)]).fetchall()
    for session, group in itertools.groupby(found, lambda row: row[0]):
        losses = [(at, {row[1] for row in rows}) for at, rows in itertools.groupby(group, lambda row: row[2])]
        back = set[int]().union(*(numbers for _, numbers in losses))
        query = f"SELECT id FROM main.messages WHERE session_id = ? AND {is_shown(database)}"
        if not {number for (number,) in database.execute(query, [session])} <= back:
            for at, numbers in losses:
                yield from _copies(database, session, at, max(numbers), back)
                back -= numbers


def _copies(database: sqlite3.Connection, session: str, at: float, last: int, back: set[int]) -> list[tuple[int, int]]:
    query = f"{STRIPPED} FROM {{}}.messages WHERE session_id = ? AND {{}} ORDER BY id".format
    live = [row for row in database.execute(query("main", is_shown(database)), [session]) if row[0] not in back]
    if not live or live[0][0] < last:  # a rewrite leaves no earlier one
        return []
    saved = database.execute(query("saved", f"{is_shown(database, 'saved')} AND {STANDING}"), [session, at])
    pairs = zip((row for row in saved if row[0] not in back), live, strict=False)
    alike = itertools.takewhile(lambda pair: pair[0][1:] == pair[1][1:], pairs)
    return [(old[0], new[0]) for old, new in alike if old[0] < live[0][0]]
