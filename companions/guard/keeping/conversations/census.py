"""Counts the conversations before and after a call, since Hermes writes the file all turn and its time says nothing."""

import contextlib
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..store import Store
from . import other_tables, schema, search_index
from .backup import last_in, newest_backup
from .edits import Group, Proof, grouped
from .own_edits import LASTING
from .sqlite import BATCH, Cell, columns_of, connected, is_shown, quoted, value_of

SAMPLES = 24
SAMPLE = "SELECT id, length(content), substr(content, 1, 80) FROM messages WHERE id >= ? ORDER BY id LIMIT 1"
SESSIONS = "SELECT json_group_array(CAST(id AS TEXT)) FROM sessions"  # in one step, which takes half the time
# Without the two that Hermes itself rewrites: a blank reply, and a message that has only just arrived.
RECENT = """
SELECT id, CAST(content AS BLOB) FROM messages old WHERE id > :after AND trim(content) != ''
AND NOT (role = 'user' AND abs(timestamp - :now) < 60
    AND NOT EXISTS (SELECT 1 FROM messages WHERE id > old.id AND +session_id = old.session_id))
"""
# What Hermes keeps up by the clock, and the conversations that the backup may not hold yet. A build may lack some.
PULSES = (
    "max(last_heartbeat) FROM gateway_heartbeats", "total(expires_at) FROM session_turn_leases",
    "total(expires_at) FROM compression_locks", "max(updated_at) FROM gateway_routing",
    "max(updated_at) FROM async_delegations", "* FROM sessions ORDER BY rowid DESC LIMIT 1",
    "* FROM sessions WHERE id = (SELECT session_id FROM messages ORDER BY id DESC LIMIT 1)",
)  # fmt: skip
LONGEST_COMMIT_SECONDS = 5
QUICKLY_READ_BYTES = 1_000_000  # up to here, a call waits while every text is compared


class Census(NamedTuple):
    stamp: str
    last: int = 0
    messages: int = 0
    sessions: Sequence[str] = ()
    samples: Sequence[list[int]] = ()  # a row's id and a checksum of its start, to notice a sweeping UPDATE
    index_checksum: int = 0
    indexed_words: int = 0
    indexed_rows: int = 0
    recent: Sequence[list[int]] = ()  # the id and a checksum of each row that the backup does not hold yet
    issued: int = 0  # the highest id so far, also if that row has gone
    size: int = 0
    recent_frames: Sequence[list[int]] = ()  # for the same rows, a checksum of the lasting columns, and `active`
    pulse: int = 0
    tables: Mapping[str, int] | None = None  # how many rows each of the others has
    shape: Sequence[Any] = ()  # a `Shape`, which a marker holds as a list
    is_settled: bool = True  # if not, a commit may have been in the files, and not yet visible

    @property
    def is_small(self) -> bool:
        return self.size <= QUICKLY_READ_BYTES

    def has_a_rewritten_file(self, earlier: "Census", *, by_the_call: bool) -> bool:
        """Beside a write-ahead log, only a checkpoint or a copy over it does that. Without one, any commit does."""
        (main, _, log), (main_before, *_) = (each.stamp.partition("), ") for each in (self, earlier))
        is_unexplained = (self.last, self.pulse) == (earlier.last, earlier.pulse)
        return main != main_before and bool(log or by_the_call or is_unexplained)

    @property
    def of_the_index(self) -> tuple[int, int, int]:
        return self.index_checksum, self.indexed_words, self.indexed_rows


class Doubt(NamedTuple):
    """A database was written during a call."""

    database: str
    began: float
    last: int
    tool: str
    session: str
    waiting: Collection[str] = ()  # the conversations that stood still for it
    has_new_messages: bool = True  # this and the next may be why it was written
    has_a_pulse: bool = True
    has_a_stranger: bool = False  # another program had it open for writing
    proven: Proof = lambda _: ()
    taken: Collection[int] = ()  # the messages that were seen to go by the call's own commits


@dataclass
class Rows:
    """What a database lost or, after an undo, regained."""

    database: str
    backup: str
    messages: list[int]
    sessions: list[str]
    rewritten: list[int] = field(default_factory=list)  # only in an earlier guard's record, like `earlier_texts`
    not_backed_up: int = 0
    were_added: bool = False
    earlier_texts: list[tuple[int, str | None]] = field(default_factory=list)
    edited: list[Group] = field(default_factory=list)
    was_at: float = 0.0  # the backup knows the edited values as of these two times
    became_at: float = 0.0
    tables: list[other_tables.Lost] = field(default_factory=list)
    parts: list[schema.Part] = field(default_factory=list)
    unindexed: list[str] = field(default_factory=list)  # the search indexes that lack rows
    parts_are_back: bool = False  # at once, as are the next
    indexes_are_back: bool = False
    issued: int = 0  # the highest id before the table of messages went
    instead: list[other_tables.Lost] = field(default_factory=list)  # the rows that took the place of those in `tables`
    left_in_view: list[int] = field(default_factory=list)  # a message of each harmed conversation that still showed one
    other_messages: list[int] = field(default_factory=list)  # the call's own, which go where `messages` return

    def without(self, told: "Rows", *, is_undone: bool) -> "Rows | None":
        """What is left to tell. A message that went and has come back was counted as one that the backup lacks."""
        if told.database != self.database or self.parts_are_back:
            return self
        uncounted = len(set(told.messages).difference(self.messages)) * is_undone + told.not_backed_up
        rest = replace(self, not_backed_up=max(self.not_backed_up - uncounted, 0))
        if not is_undone:
            rest.messages = sorted(set(self.messages).difference(told.messages))
            rest.sessions = sorted(set(self.sessions).difference(told.sessions))
            rest.edited = grouped(set(self.cells).difference(told.cells))
            for name in ("tables", "instead", "parts", "unindexed"):  # as JSON, in which a tuple is a list
                known = set(map(json.dumps, getattr(told, name)))
                setattr(rest, name, [each for each in getattr(self, name) if json.dumps(each) not in known])
        return rest if rest.can_come_back or rest.not_backed_up or rest.tables else None

    @property
    def can_come_back(self) -> bool:
        needs_mending = (self.parts and not self.parts_are_back) or (self.unindexed and not self.indexes_are_back)
        has_rows = self.messages or self.sessions or self.edited or any(rows for *_, rows in self.tables)
        return bool(has_rows or needs_mending)

    @property
    def edits(self) -> list[Group]:
        return [*self.edited, *[("messages", "content", list[int | str](self.rewritten))] * bool(self.rewritten)]

    @property
    def cells(self) -> list[Cell]:
        return [Cell(table, key, column) for table, column, keys in self.edits for key in keys]


class AllRows(Rows):
    """Of a database that could not be counted, and may still hold some of them."""


def _files_of(path: str) -> Iterator[os.stat_result]:
    for each in (path, f"{path}-wal"):
        with contextlib.suppress(FileNotFoundError):
            yield os.stat(each)


def stamp_of(path: str) -> str:
    return repr([(facts.st_ino, facts.st_size, facts.st_mtime_ns) for facts in _files_of(path)])


def census_of(store: Store, path: str, earlier: Census | None, *, is_between_calls: bool) -> Census | None:
    """None while the database is too busy to ask. One that cannot be read has no rows."""
    stamp = stamp_of(path)
    is_settled = all(time.time() - each.st_mtime > LONGEST_COMMIT_SECONDS for each in _files_of(path))
    is_as_before = bool(earlier and earlier.stamp == stamp)
    if earlier and is_as_before and earlier.is_settled:
        return earlier
    try:
        with connected(path, "ro", 0.2) as database:
            database.execute("BEGIN")
            schema.stand_in_for_missing_tables(database)
            last, index = value_of(database, "SELECT max(id) FROM messages"), search_index.state_of(database)
            if earlier and is_as_before and (last, *index) == (earlier.last, *earlier.of_the_index):
                return earlier
            messages = _count(database, earlier if is_between_calls else None, indexed_rows=index[2])
            samples = filter(None, (sample_at(database, last * at // SAMPLES) for at in range(1, SAMPLES + 1)))
            sessions = json.loads(database.execute(SESSIONS).fetchone()[0])
            after = max(last_in(newest_backup(store, path)), last - BATCH)
            recent = database.execute(RECENT, {"after": after, "now": time.time()})
            checksums = [[number, zlib.crc32(text)] for number, text in recent]
            size = value_of(database, "PRAGMA page_count") * value_of(database, "PRAGMA page_size")
            frames = [frame for _, frame in frames_of(database, after, last)]
            census = Census(stamp, last, messages, sessions, list(samples), *index, checksums, _issued(database), size)
            tables, shape = other_tables.sizes(database), schema.shape_of(database)
            census = census._replace(recent_frames=frames, pulse=_pulse(database), tables=tables, shape=shape)
            return census._replace(is_settled=is_settled)
    except sqlite3.Error as error:
        return None if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")) else Census(stamp)


def _issued(database: sqlite3.Connection) -> int:
    with contextlib.suppress(sqlite3.OperationalError):
        return value_of(database, "SELECT seq FROM sqlite_sequence WHERE name = 'messages'")
    return 0


def _pulse(database: sqlite3.Connection) -> int:
    beats = []
    for each in PULSES:
        with contextlib.suppress(sqlite3.OperationalError):
            beats.append(database.execute(f"SELECT {each}").fetchone())
    return zlib.crc32(repr(beats).encode())


def _count(database: sqlite3.Connection, earlier: Census | None, indexed_rows: int) -> int:
    """To count every row is slow, and needless where the index agrees that rows were only added."""
    if earlier and earlier.indexed_rows:
        added = value_of(database, "SELECT count(*) FROM messages WHERE id > ?", earlier.last)
        if 0 < added == indexed_rows - earlier.indexed_rows:
            return earlier.messages + added
    return value_of(database, "SELECT count(*) FROM messages")


def sample_at(database: sqlite3.Connection, start: int) -> list[int]:
    row = database.execute(SAMPLE, [start]).fetchone()
    return [row[0], zlib.crc32(repr(row).encode())] if row else []


def frames_of(database: sqlite3.Connection, after: int, last: int) -> Iterator[tuple[str, list[int]]]:
    there = columns_of(database, "messages")
    lasting = ", ".join(f"CAST({each} AS BLOB)" if each in there else "NULL" for each in map(quoted, LASTING))
    query = f"SELECT session_id, id, {is_shown(database)}, {lasting} FROM messages WHERE id > ? AND id <= ?"
    for session, number, is_active, *values in database.execute(query, [after, last]):
        yield session, [number, zlib.crc32(repr(values).encode()), is_active]
