"""Which messages went between two readings, so that no later message or rewrite can hide that."""

import json
import sqlite3
from collections.abc import Set
from typing import NamedTuple

from .backup import STANDING, ids_in
from .census import Census
from .sqlite import is_shown, value_of

ARRIVALS = """
SELECT (SELECT count(*) FROM live.messages), (SELECT ifnull(max(id), 0) FROM live.messages),
    json_group_object(id, CAST(session_id AS TEXT)) FROM live.messages WHERE id > ?
"""


class Went(NamedTuple):
    messages: set[int]
    from_among_others: set[int]  # Hermes itself deletes only all that a conversation shows
    arrived: set[int]
    rewritten: Set[int] = frozenset()  # went as well, of the conversations that got new ones in the same instant
    unsaved: int = 0  # how many more went then, which the backup never had


class Roll:
    def __init__(self, census: Census, began: float) -> None:
        self._began, self._last_at_first = began, census.last
        self._count, self._last = census.messages, census.last
        self._arrived: dict[int, str] = {}  # each with its conversation
        self._gone: set[int] = set()

    @property
    def arrivals(self) -> int:
        return len(self._arrived)

    def call(self, backup: sqlite3.Connection) -> Went:
        count, last, listed = backup.execute(ARRIVALS, [self._last]).fetchone()
        new, went = {int(number): session for number, session in json.loads(listed).items()}, dict[int, str]()
        if (fewer := self._count + len(new) - count) > 0:
            saved = backup.execute(f"SELECT id, session_id FROM main.messages WHERE {STANDING}", [self._began])
            known = {number: session for number, session in saved if number <= self._last_at_first} | self._arrived
            went = {number: known[number] for number in known.keys() - ids_in(backup, "live", last) - self._gone}
        self._count, self._last, self._gone = count, last, self._gone.union(went)
        self._arrived |= new
        rewritten, is_exact = set(new.values()), len(went) <= fewer  # or some went before the call
        replaced = {number: session for number, session in went.items() if session in rewritten}
        went = {number: session for number, session in went.items() if number not in replaced}
        query = f"SELECT 1 FROM live.messages WHERE session_id = ? AND {is_shown(backup, 'live')} LIMIT 1"
        going_on = {each for each in set(went.values()) if is_exact and value_of(backup, query, each)}
        from_among_others = {number for number, session in went.items() if session in going_on}
        if not 0 < len(replaced) <= fewer:
            return Went(set(went), from_among_others, set(new))
        return Went(set(went), from_among_others, set(new), set(replaced), max(fewer - len(went) - len(replaced), 0))
