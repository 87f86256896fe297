"""From 0.22, Hermes stores a conversation anew from its memory once its row has gone. An undo must not double that.

Only the user's messages keep their times then, so one of those begins it, and the rest is known by its order.
"""

import contextlib
import itertools
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .census import Rows
from .edits import value_as_of
from .sqlite import LISTED, columns_of, connected, is_shown

SECONDS = 15.0


class Message(NamedTuple):
    session: str
    id: int
    role: str
    time: float | None  # only of the user's
    text: bytes | None  # a call's number stands for it and for its result, which Hermes may have shortened

    @property
    def likeness(self) -> object:
        return self.role, self.time, self.text


def stored_anew(lost: Rows) -> set[int]:
    """Those of the lost messages that are there again under other numbers, even if they have been put away since."""
    with contextlib.suppress(sqlite3.Error), connected(lost.database, "ro", SECONDS, saved=lost.backup) as database:
        shown, is_a_backup = is_shown(database, "saved"), bool(columns_of(database, "guard_edits", "saved"))
        if shown != "1" and is_a_backup:
            shown = f"{value_as_of('messages', 'active', 'old.id', '9e99')} IS NOT 0"
        found = set[int]()
        messages = _read(database, "saved", f"id IN {LISTED} AND {shown}", json.dumps(lost.messages))
        for session, group in itertools.groupby(messages, lambda each: each.session):
            old = list(group)
            # An earlier one that has been put away is what a compaction made the lost one from.
            later, values = "session_id = ? AND (id > ? OR {})", (session, old[-1].id * is_a_backup)
            pairs = list(_repeated(old, _read(database, "main", later.format(is_shown(database)), *values)))
            if pairs and is_a_backup:  # which still has the copies that a `/retry` has dropped since
                pairs += _repeated(old, _read(database, "saved", later.format(0), *values))
            found.update(original.id for original, copy in pairs if not (is_a_backup and original.id == copy.id))
        return found
    return set()


def remove_doubles(lost: Rows) -> int:
    """Where only a conversation's row went, and Hermes has stored it anew behind its old messages."""
    doubles: list[tuple[int]] = []
    with connected(lost.database, "rw", SECONDS) as database, database:
        for session in lost.sessions:
            messages, seen = list(_read(database, "main", f"session_id = ? AND {is_shown(database)}", session)), set()
            for at, each in enumerate(messages):
                if each.time and each.likeness in seen:
                    doubles += [(copy.id,) for _, copy in _repeated(messages[:at], messages[at:])]
                    break
                seen.add(each.likeness)
        database.executemany("DELETE FROM messages WHERE id = ?", doubles)
    return len(doubles)


def _read(database: sqlite3.Connection, schema: str, where: str, *values: object) -> Iterator[Message]:
    calls = "tool_call_id, CASE WHEN json_valid(tool_calls) THEN json_extract(tool_calls, '$[0].id') END"
    text = f"coalesce({calls}, content)" if '"tool_call_id"' in columns_of(database, "messages", schema) else "content"
    columns = f"session_id, id, role, CASE role WHEN 'user' THEN timestamp END, CAST({text} AS BLOB)"
    query = f"SELECT {columns} FROM {schema}.messages old WHERE role != 'session_meta' AND {where} ORDER BY 1, 2"
    return itertools.starmap(Message, database.execute(query, values))


def _repeated(old: Sequence[Message], later: Iterable[Message]) -> Iterator[tuple[Message, Message]]:
    """Each original with its copy. Hermes may leave some out, and its first new message ends them."""
    beginnings, waiting = {each.likeness for each in old if each.time}, iter(old)
    for copy in itertools.dropwhile(lambda each: each.likeness not in beginnings, later):
        if not (original := next((each for each in waiting if each.likeness == copy.likeness), None)):
            return
        yield original, copy
