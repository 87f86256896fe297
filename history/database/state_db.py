"""Finds the sessions of a `state.db`: all of them, one by its id, or the newest."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...host.homes import current_home
from ..stored import MOST_ROW_BYTES, Reading, Selection, StoredSession
from .lineages import INPUT_COUNTS, Record, is_selected, lineages, session_of
from .message_rows import BATCH, MessageRows
from .read_only import ReadOnlyDatabase
from .tables import Tables

BUSY_SECONDS = 10
SESSION_COLUMNS = (
    "id",
    "parent_session_id",
    "end_reason",
    "started_at",
    "ended_at",
    "cwd",
    "output_tokens",
    *INPUT_COUNTS,
)
# Every session that is linked to this one by a compaction, up or down. `lineages` then tells subagents apart.
RELATIVES = """
    WITH RECURSIVE older(id) AS (
        SELECT ?1 UNION SELECT parent.id FROM older JOIN sessions child USING (id)
        JOIN sessions parent ON parent.id = child.parent_session_id AND parent.end_reason = 'compression'
    ), relatives(id) AS (
        SELECT id FROM older UNION SELECT child.id FROM relatives JOIN sessions parent USING (id)
        JOIN sessions child ON child.parent_session_id = parent.id AND parent.end_reason = 'compression'
    ) SELECT id FROM relatives"""
# A session that the user began from another, by branching or starting afresh, has a parent as a subagent has.
BEGUN_BY_THE_USER = """
    SELECT 1 FROM sessions child LEFT JOIN sessions parent ON parent.id = child.parent_session_id
    WHERE child.id = ? AND (
        instr(child.model_config, '"_branched_from"') OR instr(child.model_config, '"_reset_from"')
        OR parent.end_reason IN ('branched', 'session_reset') AND child.started_at >= parent.ended_at)"""


def read_state_db(path: Path, name: Path, selection: Selection, reading: Reading) -> Iterator[StoredSession]:
    with ReadOnlyDatabase(path, BUSY_SECONDS, may_copy=True) as database:
        tables = Tables(name, database)
        # Nothing in the file tells a stale copy from one that was closed cleanly, as the profile's own will have been.
        is_own = path.resolve() == (current_home() / "state.db").resolve()
        if not is_own or not tables.ask("SELECT 1 FROM messages LIMIT 1"):
            reading.doubt = tables.missing_log()
        reading.may_be_empty = bool(selection.since)
        for lineage in lineages(_all_records(tables))[:: -1 if selection.backwards else 1]:
            if is_selected(lineage, selection) and _active_since(tables, lineage, selection.since):
                yield _session(tables, lineage, reading, selection.since)


def stored_session(home: Path, session_id: str, patience: float = BUSY_SECONDS) -> StoredSession | None:
    """The lineage that holds exactly this id, read whole. No other session's rows are touched."""
    with _tables_of(home, patience) as tables:
        if not tables or not (lineage := _lineage_of(tables, session_id)):
            return None
        session = _session(tables, lineage, Reading(), 0)
        present = session.present_context()
        return replace(session, messages=list(session.messages), read_present=lambda: present)


def newest_session_id(home: Path, patience: float = BUSY_SECONDS) -> str:
    """Of the session that was last written to, leaving out subagents. Empty if there is none."""
    with _tables_of(home, patience) as tables:
        query = f"SELECT id, session_id FROM messages WHERE id < ? ORDER BY id DESC LIMIT {BATCH}"
        before = sys.maxsize
        while tables and (rows := tables.ask(query, [before])):
            before = rows[-1][0]
            for session_id in dict.fromkeys(session_id for _, session_id in rows):
                if _is_top_level(tables, session_id):
                    return str(session_id)
    return ""


@contextlib.contextmanager
def _tables_of(home: Path, patience: float) -> Iterator[Tables | None]:
    path = home / "state.db"
    with ReadOnlyDatabase(path, patience) as database:
        yield Tables(path, database) if path.is_file() else None


def _session(tables: Tables, lineage: Sequence[Record], reading: Reading, since: float) -> StoredSession:
    rows = MessageRows(tables, [record["id"] for record in lineage])
    return session_of(
        lineage, rows.originals(reading, since), rows.present, (_prompt_of(tables, each) for each in lineage)
    )


def _lineage_of(tables: Tables, session_id: str) -> list[Record]:
    linked = {"parent_session_id", "end_reason"} <= tables.session_columns
    found = lineages(_records(tables, f"id IN ({RELATIVES if linked else '?'}) ORDER BY rowid", session_id))
    return next((lineage for lineage in found if any(record["id"] == session_id for record in lineage)), [])


def _is_top_level(tables: Tables, session_id: str) -> bool:
    return any(
        not first.get("parent_session_id")
        or ("model_config" in tables.session_columns and tables.ask(BEGUN_BY_THE_USER, [first["id"]]))
        for first in _lineage_of(tables, session_id)[:1]
    )


def _active_since(tables: Tables, lineage: Sequence[Record], since: float) -> bool:
    query = "SELECT 1 FROM messages WHERE session_id = ? AND timestamp >= ? LIMIT 1"
    if not since or "timestamp" not in tables.message_columns:
        return True
    return any(tables.ask(query, [record["id"], since]) for record in lineage)


def _all_records(tables: Tables) -> Iterator[Record]:
    after = 0
    while records := _records(tables, f"rowid > ? ORDER BY rowid LIMIT {BATCH}", after):
        after = records[-1]["rowid"]
        yield from records


def _records(tables: Tables, condition: str, value: object) -> list[Record]:
    names = ["rowid", *(name for name in SESSION_COLUMNS if name in tables.session_columns)]
    rows = tables.ask(f"SELECT {', '.join(names)} FROM sessions WHERE {condition}", [value])
    return [dict(zip(names, row, strict=True)) for row in rows]


def _prompt_of(tables: Tables, record: Record) -> str:
    """Read with its session, so that memory does not grow with the history."""
    prompt = f"substr(CAST({tables.prompt_field} AS BLOB), 1, {MOST_ROW_BYTES})"
    rows = tables.ask(f"SELECT {prompt} FROM sessions WHERE rowid = ?", [record["rowid"]])
    return "".join(content.decode(errors="replace") for (content,) in rows if content)
