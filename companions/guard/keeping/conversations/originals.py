"""Finds the messages of the backup, `saved`, of which a later rewrite has made copies.

Hermes mends a damaged conversation as it rewrites it. It drops a call or a result whose partner has gone, and joins the
messages of one role that have become neighbours.
"""

import itertools
import json
import sqlite3
from collections.abc import Collection, Iterator
from typing import NamedTuple

from .backup import STANDING
from .sqlite import LISTED, columns_of, is_shown

ADDED = f"""
SELECT session_id, id, ifnull(at, ?) FROM main.messages LEFT JOIN saved.guard_gone USING (id)
WHERE id IN {LISTED} ORDER BY 1, 3 DESC
"""
CALLS = """
CASE WHEN role = 'tool' THEN json_array(tool_call_id) WHEN json_valid(tool_calls)
THEN (SELECT json_group_array(json_extract(value, '$.id')) FROM json_each(tool_calls) WHERE type = 'object')
ELSE '[]' END
"""


class Message(NamedTuple):
    id: int
    role: str
    text: bytes  # without white space
    calls: frozenset[str]  # that it makes or answers


def with_their_copies(
    database: sqlite3.Connection, added: Collection[int], since: float
) -> Iterator[tuple[list[int], int]]:
    """Those among which the added ones belong.

    The losses are taken newest first, and the caller puts them in their copy's place before it asks for more.
    """
    found = database.execute(ADDED, [since, json.dumps(added)]).fetchall()
    for session, group in itertools.groupby(found, lambda row: row[0]):
        losses = [(at, {row[1] for row in rows}) for at, rows in itertools.groupby(group, lambda row: row[2])]
        back = set[int]().union(*(numbers for _, numbers in losses))
        query = f"SELECT id FROM main.messages WHERE session_id = ? AND {is_shown(database)}"
        if not {number for (number,) in database.execute(query, [session])} <= back:
            for at, numbers in losses:
                yield from _after_a_loss(database, session, at, max(numbers), back)
                back -= numbers


def _after_a_loss(
    database: sqlite3.Connection, session: str, at: float, last: int, back: set[int]
) -> Iterator[tuple[list[int], int]]:
    live = [each for each in _read(database, "main", "1", session) if each.id not in back]
    if not live or live[0].id < last:  # a rewrite leaves no earlier one
        return
    saved = [e for e in _read(database, "saved", STANDING, session, at) if e.id not in back and e.id < live[0].id]
    made, answered = ({call for e in saved if e.role == role for call in e.calls} for role in ("assistant", "tool"))
    orphans, waiting = made ^ answered, iter(saved)
    for copy in live:
        if not (originals := _made_into(copy, waiting, orphans)):
            return
        yield originals, copy.id


def _made_into(copy: Message, waiting: Iterator[Message], orphans: set[str]) -> list[int]:
    """With those that were dropped on the way. None, if the copy is a new message."""
    originals, text, calls = [], copy.text, copy.calls
    for each in waiting:
        originals.append(each.id)
        if each.role == copy.role and text.startswith(each.text):
            text, calls = text.removeprefix(each.text), calls - each.calls
            if not (text or calls):
                return originals
        elif not (each.calls and each.calls <= orphans):
            break
    return []


def _read(database: sqlite3.Connection, schema: str, where: str, *values: object) -> list[Message]:
    calls = CALLS if '"tool_call_id"' in columns_of(database, "messages", schema) else "'[]'"
    rows = database.execute(
        f"SELECT id, role, CAST(ifnull(content, '') AS BLOB), {calls} FROM {schema}.messages"
        f" WHERE session_id = ? AND {is_shown(database, schema)} AND {where} ORDER BY id",
        values,
    )
    return [
        Message(number, role, b"".join(text.split()), frozenset(map(str, filter(None, json.loads(ids)))))
        for number, role, text, ids in rows
    ]
