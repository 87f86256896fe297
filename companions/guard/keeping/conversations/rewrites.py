"""The messages whose text is no longer what the backup holds."""

import json
import sqlite3
import time
from collections.abc import Collection, Iterator
from typing import Any

from .sqlite import BATCH, connected, value_of

UNLIKE = """
SELECT id, new.content FROM main.messages old JOIN live.messages new USING (id, session_id)
WHERE id > :first AND id <= min(:first + :batch, :last) AND new.content IS NOT old.content
"""
AMONG = "AND id IN (SELECT value FROM json_each(:numbers))"
# Hermes itself fills in a blank reply, and expands a message that has only just arrived.
BY_THE_CALL = """
AND NOT EXISTS (SELECT 1 FROM guard_rewritten WHERE id = old.id AND content IS new.content AND at <= :began)
AND trim(old.content) != ''
AND NOT (old.role = 'user' AND abs(old.timestamp - :began) < 60
    AND id = (SELECT max(id) FROM live.messages WHERE session_id = old.session_id AND id <= :last))
"""


def _in_batches(database: sqlite3.Connection, query: str, last: int, **values: float) -> Iterator[Any]:
    for first in range(value_of(database, "SELECT min(id) FROM main.messages") - 1, last, BATCH):
        yield from database.execute(query, {"first": first, "batch": BATCH, "last": last, **values}).fetchall()


def since(backup: str, live: str, began: float, last: int) -> list[int]:
    with connected(backup, "ro", live=live) as database:
        return [number for number, _ in _in_batches(database, UNLIKE + BY_THE_CALL, last, began=began)]


def note(backup: str, live: str, as_of: float = 0.0) -> None:
    """No call that begins later, or at `as_of`, is blamed for these."""
    with connected(backup, "rw", live=live) as database:
        noted = {(number, text): at for number, at, text in database.execute("SELECT * FROM guard_rewritten")}
        unlike = _in_batches(database, UNLIKE, value_of(database, "SELECT max(id) FROM main.messages"))
        rows = {(number, text): noted.get((number, text), as_of or time.time()) for number, text in unlike}
        with database:
            query = "DELETE FROM guard_rewritten WHERE id = ? AND content IS ?"
            database.executemany(query, noted.keys() - rows.keys())
            new = ((number, at, text) for (number, text), at in rows.items() if (number, text) not in noted)
            database.executemany("INSERT OR REPLACE INTO guard_rewritten VALUES (?, ?, ?)", new)


def note_only(backup: str, live: str, numbers: Collection[int]) -> None:
    """The same for a few that have just been told of, or put back, without a pass over the rest."""
    with connected(backup, "rw", live=live) as database, database:
        values = {"numbers": json.dumps(list(numbers)), "now": time.time()}
        database.execute(f"DELETE FROM guard_rewritten WHERE true {AMONG}", values)
        database.execute(
            "INSERT INTO guard_rewritten SELECT id, :now, new.content FROM main.messages old"
            f" JOIN live.messages new USING (id, session_id) WHERE new.content IS NOT old.content {AMONG}",
            values,
        )


def follow(backup: str, before: float, wanted: Collection[int]) -> None:
    """What the user has scrubbed from a message does not linger in the backup."""
    with connected(backup, "rw") as database, database:
        database.execute("PRAGMA secure_delete = ON")
        noted = database.execute("SELECT id, content FROM guard_rewritten WHERE at < ?", [before]).fetchall()
        due = [row for row in noted if row[0] not in wanted]
        database.executemany("UPDATE messages SET content = ?2 WHERE id = ?1", due)
        database.executemany("DELETE FROM guard_rewritten WHERE id = ?", (row[:1] for row in due))
