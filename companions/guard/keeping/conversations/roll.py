"""Which messages went between two readings, so that no later message or rewrite can hide that."""

import json
import sqlite3

from .backup import STANDING, ids_in
from .census import Census

ARRIVALS = """
SELECT (SELECT count(*) FROM live.messages), (SELECT ifnull(max(id), 0) FROM live.messages),
    json_group_object(id, CAST(session_id AS TEXT)) FROM live.messages WHERE id > ?
"""


class Roll:
    def __init__(self, census: Census, began: float) -> None:
        self._began, self._last_at_first = began, census.last
        self._count, self._last = census.messages, census.last
        self._arrived: dict[int, str] = {}  # each with its conversation
        self._gone: set[int] = set()

    @property
    def arrivals(self) -> int:
        return len(self._arrived)

    def call(self, backup: sqlite3.Connection) -> set[int]:
        """Without those of a conversation that got new ones in the same instant, as it does in a rewrite."""
        count, last, listed = backup.execute(ARRIVALS, [self._last]).fetchone()
        new, went = {int(number): session for number, session in json.loads(listed).items()}, dict[int, str]()
        if count - len(new) < self._count:
            saved = backup.execute(f"SELECT id, session_id FROM main.messages WHERE {STANDING}", [self._began])
            known = {number: session for number, session in saved if number <= self._last_at_first} | self._arrived
            went = {number: known[number] for number in known.keys() - ids_in(backup, "live", last) - self._gone}
        self._count, self._last, self._gone = count, last, self._gone.union(went)
        self._arrived |= new
        rewritten = set(new.values())
        return {number for number, session in went.items() if session not in rewritten}
