"""What was edited in rows that the backup holds.

The backup keeps a row as it was first seen, and a dated note of each later value. So a value is known as of any time.
"""

import contextlib
import json
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Any

from .. import precedence
from . import other_tables
from .backup import KEYS, PATIENCE_SECONDS, SAME_MESSAGE, prepare_notes
from .housekeeping import OF_A_MESSAGE
from .own_edits import Edit, OwnEdits
from .sqlite import BATCH, Cell, address, columns_of, connected, quoted, value_of

TABLES = ("sessions", "system_prompts", "messages")  # a session's row says how to judge its messages
# Hermes deletes a prompt when no conversation needs it. Any other row that has gone is counted, and not compared.
IS_THERE = {
    "sessions": "new.id IS NOT NULL",
    "system_prompts": "(new.hash IS NOT NULL OR old.hash IN (SELECT system_prompt_hash FROM live.sessions))",
    "messages": SAME_MESSAGE,
}


Group = tuple[str, str, list[int | str]]  # a table, a column, and the keys of some rows
Proof = Callable[[Collection[Cell]], Collection[Cell]]  # which edits in Hermes's form are known to be a call's


def grouped(cells: Iterable[Cell]) -> list[Group]:
    keys: dict[tuple[str, str], list[int | str]] = {}
    for table, key, column in cells:
        keys.setdefault((table, column), []).append(key)
    return [(table, column, each) for (table, column), each in keys.items()]


class Comparison:
    """Of a database with its backup. With a write-ahead log it reads one moment, and holds up no writer meanwhile."""

    def __init__(self, backup: str, live: str, seconds: float = PATIENCE_SECONDS) -> None:
        self.database = database = sqlite3.connect(
            address(backup, "rw"), timeout=seconds, uri=True, check_same_thread=False
        )
        try:
            database.text_factory = partial(str, encoding="utf-8", errors="surrogateescape")
            database.executescript("PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY")
            # This fails on a backup that is only being set up, where a write of ours would spoil that.
            value_of(database, "SELECT max(id) FROM messages")
            prepare_notes(database)
            database.execute("ATTACH ? AS live", [address(live, "ro")])
            self.is_of_one_moment = database.execute("PRAGMA live.journal_mode").fetchone() == ("wal",)
            if self.is_of_one_moment:
                database.execute("BEGIN")
            for schema in ("main", "live"):  # in this order, so that no row of the backup is the newer one
                value_of(database, f"SELECT max(id) FROM {schema}.messages")
        except sqlite3.Error:
            database.close()
            raise
        self._at = time.time()

    def close(self) -> None:
        self.database.close()

    def smaller_tables(self) -> list[other_tables.Lost]:
        return other_tables.contents(self.database, "live")

    def of_the_latest_chats(self, began: float) -> list[Edit]:
        """The edits to any conversation's row, and to the messages of one that Hermes may be editing too."""
        edits = list(self._edits("sessions", began))
        latest = self.database.execute(f"SELECT session_id FROM live.messages ORDER BY id DESC LIMIT {BATCH}")
        sessions = {session for (session,) in latest} | {str(each.key) for each in edits}
        return [*edits, *self._edits("messages", began, sessions=sessions)]

    def by_a_call(self, began: float, last: int, waiting: Collection[str], proven: Proof) -> list[Cell]:
        """`last` was the newest message as it began, and `waiting` are the conversations that stood still for it."""
        own, blamed, excused = (
            OwnEdits(self.database, began, last, waiting),
            dict[Cell, object](),
            dict[Cell, object](),
        )
        for table in TABLES:
            edits = self._edits(table, began, last=last)
            for edit, column, is_by_hermes in own.judged(edits):
                found = excused if is_by_hermes else blamed
                found[Cell(table, edit.key, column)] = (table, column, hash(edit.new[column]))
        blamed |= {cell: excused.pop(cell) for cell in own.swept() if cell in excused}
        # One statement may sweep over many rows, and in some of them look like Hermes's work.
        sweeps = set(blamed.values())
        # Any reader fills in how a message is shown, and that may not have been noted.
        if doubtful := {cell for cell in excused if cell.column not in OF_A_MESSAGE}:
            blamed |= {cell: excused.pop(cell) for cell in doubtful.intersection(proven(doubtful))}
        with contextlib.suppress(sqlite3.Error):  # so that no later call is judged on them again
            self.note_only(grouped(excused), self._at if self.is_of_one_moment else time.time())
        return [*blamed, *(cell for cell, change in excused.items() if change in sweeps)]

    def of_the_sessions(self, began: float, last: int, waiting: Collection[str]) -> list[bool]:
        """For each edit to a conversation's row, whether it is Hermes's. It is quick, since no message is compared."""
        own = OwnEdits(self.database, began, last, waiting)
        verdicts = [is_by_hermes for *_, is_by_hermes in own.judged(self._edits("sessions", began))]
        return verdicts + [False for _ in own.swept()]

    def note(self, as_of: float = 0.0, *, is_whole: bool = True) -> None:
        """No call that begins at `as_of` or later is blamed for these. The quick way skips unchanged conversations."""
        as_of = as_of or (self._at if self.is_of_one_moment else 0.0)
        edits = partial(self._edits, as_of=as_of or time.time())
        cells = _cells_of(edits("sessions"))
        cells += _cells_of(edits("messages", sessions=None if is_whole else {str(each.key) for each in cells}))
        cells += _cells_of(edits("system_prompts")) if is_whole else []
        self.note_only(grouped(cells), as_of or time.time())

    def note_only(self, groups: Collection[Group], at: float, *, by_an_undo: bool = False) -> None:
        if not groups:
            return
        database = self.database
        with database:  # which ends the moment, so that the backup can be written
            database.execute("CREATE TEMP TABLE found (source, key, name, value)")
            for table, column, keys in groups:
                value = quoted(column) if quoted(column) in columns_of(database, table, "live") else "NULL"
                row = f"FROM live.{table} WHERE {KEYS[table]} = listed.value"
                is_there = (
                    "1" if table == "system_prompts" else f"EXISTS (SELECT 1 {row})"
                )  # or it would come back blank
                database.execute(
                    f"INSERT INTO found SELECT ?, listed.value, ?, (SELECT {value} {row}) FROM json_each(?) listed"
                    f" WHERE {is_there}",
                    [table, column, json.dumps(keys)],
                )
        database.execute("PRAGMA busy_timeout = 2000")
        with database:
            query = "INSERT OR REPLACE INTO guard_edits SELECT source, key, name, ?, ?, value FROM found"
            database.execute(query, [at, by_an_undo])

    def _edits(
        self, table: str, as_of: float, *, last: int | None = None, sessions: Collection[str] | None = None
    ) -> Iterator[Edit]:
        database, key = self.database, KEYS[table]
        columns, present = columns_of(database, table), columns_of(database, table, "live")
        if not (columns and present):
            return
        names = [each[1:-1].replace('""', '"') for each in columns]
        old = ", ".join(f"old.{each}" for each in columns)
        new = ", ".join(f"new.{each}" if each in present else "NULL" for each in columns)
        is_noted = f"EXISTS (SELECT 1 FROM guard_edits WHERE source = '{table}' AND key = +old.{key})"
        query = (
            f"SELECT {is_noted}, {old}, {new} FROM main.{table} old LEFT JOIN live.{table} new USING ({key})"
            f" WHERE {IS_THERE[table]} AND (({old}) IS NOT ({new}) OR {is_noted})"
        )
        for where, values in self._batches(table, last, sessions):
            precedence.give_way()
            for has_notes, *row in database.execute(f"{query} AND {where}", values).fetchall():
                was, now = dict(zip(names, row, strict=False)), dict(zip(names, row[len(names) :], strict=True))
                if has_notes:
                    self._apply_notes(table, was, now, as_of)
                if changed := [each for each in names if was[each] != now[each] and each != key]:
                    yield Edit(table, was[key], was, now, changed)

    def _batches(self, table: str, last: int | None, sessions: Collection[str] | None) -> list[tuple[str, list[Any]]]:
        if sessions is not None:
            return [("old.session_id = ?", [each]) for each in sessions]
        first, end = (value_of(self.database, f"SELECT {each}(rowid) FROM main.{table}") for each in ("min", "max"))
        end = end if last is None or table != "messages" else min(end, last)
        return [("old.rowid BETWEEN ? AND ?", [at, min(at + BATCH - 1, end)]) for at in range(first, end + 1, BATCH)]

    def _apply_notes(self, table: str, was: dict[str, Any], now: dict[str, Any], as_of: float) -> None:
        query = "SELECT name, at, by_an_undo, value FROM guard_edits WHERE source = ? AND key = ? ORDER BY at"
        for name, at, by_an_undo, value in self.database.execute(query, [table, was[KEYS[table]]]):
            if at <= as_of or (by_an_undo and value == now.get(name)):
                was[name] = value


def _cells_of(edits: Iterable[Edit]) -> list[Cell]:
    return [Cell(edit.table, edit.key, column) for edit in edits for column in edit.columns]


def compared(backup: str, live: str, seconds: float = PATIENCE_SECONDS) -> contextlib.closing[Comparison]:
    return contextlib.closing(Comparison(backup, live, seconds))


def note_now(backup: str, live: str, groups: Collection[Group], *, by_an_undo: bool = False) -> float:
    """Returns the time as of which these have their present values."""
    with compared(backup, live) as comparison:
        comparison.note_only(groups, at := time.time(), by_an_undo=by_an_undo)
    return at


def value_as_of(table: str, column: str, key: str, time_in_sql: str) -> str:
    """SQL for one value, in a connection to which the backup is attached as `saved`."""
    name = column.replace("'", "''")
    return (
        f"(SELECT value FROM (SELECT value, at FROM saved.guard_edits WHERE source = '{table}' AND key = +{key}"
        f" AND name = '{name}' AND at <= {time_in_sql} UNION ALL SELECT base.{quoted(column)}, -1"
        f" FROM saved.{table} base WHERE base.{KEYS[table]} = {key}) ORDER BY at DESC LIMIT 1)"
    )


def fold(backup: str, before: float, wanted: Collection[Cell]) -> None:
    """What the user has scrubbed from a message does not linger in the backup."""
    with connected(backup, "rw") as database:
        prepare_notes(database)
        database.execute("PRAGMA secure_delete = ON")
        notes = database.execute("SELECT rowid, source, key, name FROM guard_edits WHERE at < ? ORDER BY at", [before])
        due = [(number, Cell(*cell)) for number, *cell in notes if Cell(*cell) not in wanted]
        for first in range(0, len(due), BATCH):
            with database:
                for number, (table, key, column) in due[first : first + BATCH]:
                    database.execute(
                        f"UPDATE {table} SET {quoted(column)} = (SELECT value FROM guard_edits WHERE rowid = ?1)"
                        f" WHERE {KEYS[table]} = ?2 AND EXISTS (SELECT 1 FROM guard_edits WHERE rowid = ?1)",
                        [number, key],
                    )
                    database.execute("DELETE FROM guard_edits WHERE rowid = ?", [number])
