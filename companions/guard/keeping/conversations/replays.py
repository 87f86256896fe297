"""From 0.22, Hermes stores a conversation anew from its memory once its row has gone. An undo must not double that.

Only the user's messages keep their times then, so one of those must begin it, and the rest is known by its order.
"""

import contextlib
import difflib
import itertools
import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

from .census import Rows
from .edits import value_as_of
from .sqlite import LISTED, columns_of, connected, is_shown

SECONDS = 15.0
Message = tuple[Any, ...]  # its conversation, number, time, role and text


def stored_anew(lost: Rows) -> set[int]:
    """Those of the lost messages that are there again under other numbers."""
    with contextlib.suppress(sqlite3.Error), connected(lost.database, "ro", SECONDS, saved=lost.backup) as database:
        shown = is_shown(database, "saved")
        if shown != "1" and columns_of(database, "guard_edits", "saved"):
            shown = f"{value_as_of('messages', 'active', 'old.id', '9e99')} IS NOT 0"
        # A call's number stands for its result, which Hermes may have shortened.
        text = "coalesce(tool_call_id, content)" if '"tool_call_id"' in columns_of(database, "messages") else "content"
        query = (
            f"SELECT session_id, id, timestamp, role, CAST({text} AS BLOB) FROM {{}} WHERE {{}} ORDER BY 1, 2".format
        )
        old = database.execute(query("saved.messages old", f"id IN {LISTED} AND {shown}"), [json.dumps(lost.messages)])
        found, live = set[int](), query("main.messages", f"session_id = ? AND {is_shown(database)}")
        for session, messages in itertools.groupby(old, lambda each: each[0]):
            found.update(_repeated(list(messages), database.execute(live, [session])))
        return found
    return set()


def _repeated(old: Sequence[Message], rows: Iterator[Message]) -> Iterator[int]:
    if (first := next(rows, None)) and any(first[2:] == each[2:] for each in old):
        earlier, later = ([each[3:] for each in messages] for messages in (old, [first, *rows]))
        for start, _, length in difflib.SequenceMatcher(None, earlier, later, autojunk=False).get_matching_blocks():
            yield from (each[1] for each in old[start : start + length])
