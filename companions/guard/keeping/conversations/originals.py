"""Finds the messages of the backup, `saved`, of which a later rewrite has made copies.

Hermes mends a damaged conversation as it rewrites it. It drops a call or a result whose partner has gone, and joins the
messages of one role that have become neighbours.
"""

import itertools
import json
import sqlite3
from collections.abc import Collection, Iterator
from typing import NamedTuple

from .backup import SAME_MESSAGE, STANDING
from .sqlite import LISTED, columns_of, is_shown

# What the backup has not missed yet went after the rest. It forgets the time of what is back already.
WENT = f"""
SELECT id, coalesce(at, CASE WHEN new.id IS NULL THEN (SELECT max(max(at) + 1e-6, ?2) FROM saved.guard_gone) END, ?2),
    {SAME_MESSAGE}
FROM saved.messages old LEFT JOIN saved.guard_gone USING (id) LEFT JOIN main.messages new USING (id)
WHERE id IN (SELECT value FROM json_each(?1))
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


class Losses(NamedTuple):
    times: dict[int, float]
    back_already: list[int]


def losses_of(database: sqlite3.Connection, lost: Collection[int], since: float) -> Losses:
    """To be asked before they come back, since the backup then forgets that they went."""
    found = database.execute(WENT, [json.dumps(lost), since]).fetchall()
    return Losses({number: at for number, at, _ in found}, [number for number, _, is_back in found if is_back])


def with_their_copies(
    database: sqlite3.Connection, added: Collection[int], losses: Losses
) -> Iterator[tuple[list[int], int]]:
    """Those among which the added ones belong.

    The losses are taken newest first, and the caller puts them in their copy's place before it asks for more.
    """
    query = f"SELECT session_id, id FROM main.messages WHERE id IN {LISTED} ORDER BY 1"
    found = database.execute(query, [json.dumps([*added, *losses.back_already])]).fetchall()
    for session, group in itertools.groupby(found, lambda row: row[0]):
        numbers = {number for _, number in group}
        query = f"SELECT id FROM main.messages WHERE session_id = ? AND {is_shown(database)}"
        first = min({number for (number,) in database.execute(query, [session])} - numbers, default=0)
        # A rewrite leaves no earlier message, so none has followed the loss of a later one.
        back = {each: losses.times[each] for each in losses.times.keys() & numbers if each < first}
        for at in sorted(set(back.values()), reverse=True):
            yield from _after_a_loss(database, session, at, max(e for e in back if back[e] == at), back)
            back = {number: went for number, went in back.items() if went != at}


def _after_a_loss(
    database: sqlite3.Connection, session: str, at: float, last: int, back: Collection[int]
) -> Iterator[tuple[list[int], int]]:
    live = [each for each in _read(database, "main", "1", session) if each.id not in back]
    if not live or live[0].id < last:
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
