"""Parts the conversations that the user deleted from what a call took in the same time."""

import contextlib
import json
import sqlite3
from collections.abc import Collection
from dataclasses import replace

from . import other_tables
from .census import Rows
from .sqlite import LISTED, connected

WHOSE = f"SELECT id, session_id FROM messages WHERE id IN {LISTED}"


def whole_conversations_among(messages: Collection[int], rows: Rows) -> Rows | None:
    """Those that went and lost no other message, with the rows of the smaller tables that name them."""
    lost: dict[str, set[int]] = {}
    with contextlib.suppress(sqlite3.Error), connected(rows.backup, "ro") as backup:
        for number, session in backup.execute(WHOSE, [json.dumps(rows.messages)]):
            lost.setdefault(session, set()).add(number)
    if not (sessions := {each for each in rows.sessions if each in lost and lost[each].issubset(messages)}):
        return None
    theirs = sorted(number for each in sessions for number in lost[each])
    tables = [(*each[:3], [row for row in each[3] if not sessions.isdisjoint(row)]) for each in rows.tables]
    tables = [each for each in tables if each[3]]
    return Rows(rows.database, rows.backup, theirs, sorted(sessions), was_at=rows.was_at, tables=tables)


def without_conversations(rows: Rows, theirs: Rows) -> Rows | None:
    tables = other_tables.net(rows.tables, theirs.tables) + [each for each in rows.tables if not each[3]]
    return replace(rows, tables=tables).without(replace(theirs, tables=[]), is_undone=False)
