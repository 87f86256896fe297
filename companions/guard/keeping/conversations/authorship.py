"""Who wrote to the conversations while a call ran.

SQLite does not say. But Hermes and the call seldom commit in the same instant, so the database is read after each
commit, and what is new in it belongs to whoever can have written since the last reading.
"""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Collection
from typing import NamedTuple

from .. import own_writes, precedence, processes
from ..store import Store
from . import other_tables, residents
from .backup import newest_backup
from .census import Census, stamp_of
from .edits import compared
from .other_tables import Lost
from .own_edits import Edit, taken_away
from .residents import Pulse
from .roll import Roll, Went
from .sqlite import Cell

OPENING_NS = 250_000_000  # within which Hermes writes through a connection that it has opened for one task
LAG_NS = 250_000_000  # between two readings, at most
RECHECK_SECONDS = 0.5
Swap = tuple[list[Lost], list[Lost]]  # the rows that went, and those that took their place


class Moment(NamedTuple):
    at_ns: int
    pulse: Pulse
    log: tuple[int, int] = (0, 0)  # the time of the file, and the size of its log, where it has one

    def has_had_a_checkpoint_since(self, earlier: "Moment") -> bool:
        """Which SQLite counts as another's commit."""
        return self.log[0] != earlier.log[0] or self.log[1] < earlier.log[1]


class Found:
    def __init__(self) -> None:
        self.cells, self._gone, self._instead = set[Cell](), list[Lost](), list[Lost]()
        self.messages: set[int] = set()  # that went
        self.other_messages: set[int] = set()  # that were stored
        self.unsaved = 0  # how many more went, which the backup never had

    def add(self, cells: set[Cell], gone: list[Lost], instead: list[Lost]) -> None:
        self.cells, self._gone, self._instead = self.cells | cells, self._gone + gone, self._instead + instead

    def other_rows(self) -> Swap:
        return other_tables.net(self._gone, self._instead), other_tables.net(self._instead, self._gone)


class Trail:
    """Of one database, from one look until the next."""

    def __init__(
        self,
        store: Store,
        path: str,
        began_ns: int,
        pulse: Pulse,
        census: Census,
        tables: Callable[[], list[Lost]] | None,
    ) -> None:
        """`tables` gives the smaller ones as they were. Without it, the earlier edits are not known either."""
        self._store, self._path, self._began_ns, self._first_pulse = store, path, began_ns, pulse
        self._since = self._before_that = Moment(
            began_ns, pulse._replace(versions=residents.versions(path)), _log_of(path)
        )
        self._stamp, self._tables, self._values = census.stamp, tables, dict[Cell, int]()
        self._knows_the_start, self._recheck_until, self._last_seen = tables is not None, 0.0, census.stamp
        self._roll = Roll(census, began_ns / 1e9)
        self.the_calls, self.anybodys = Found(), Found()
        self._went_between: dict[int, tuple[int, int]] = {}  # for each message, the readings before and after
        self.has_a_shared_instant = False  # so that some of what it has found may be Hermes's
        self.has_seen_the_call_write = False
        self._files = _files_of(path)
        self._lock = threading.Lock()

    def keep_up(self) -> bool:
        """Whether there are new messages."""
        with self._lock:
            now, others, arrivals = time.time_ns(), residents.others(self._store), self._roll.arrivals
            earlier, self._last_seen = self._last_seen, stamp_of(self._path)
            is_still = earlier == self._last_seen
            if self._tables and self._last_seen == self._stamp and not self._met_a_commit():
                self._since = self._since._replace(at_ns=now, pulse=self._since.pulse._replace(others=others))
            elif self._may_read(others, is_still=is_still):
                self._read()
            return self._roll.arrivals > arrivals

    def finish(self) -> None:
        precedence.give_up()
        with self._lock:
            self._read()

    def by_the_call(self, cells: Collection[Cell]) -> Collection[Cell]:
        """Of edits that have the form of Hermes's own. Asked after their reading, so that it covers all of that."""
        is_alone = self._knows_the_start and no_hermes_wrote(self._store, self._path, self._began_ns, self._first_pulse)
        return cells if is_alone else self.the_calls.cells

    def went_within(self, messages: Collection[int], times: Collection[tuple[int, int]]) -> set[int]:
        """Once it is finished."""

        def is_within(first: int, last: int) -> bool:
            return any(began - LAG_NS <= first and last <= ended + LAG_NS for began, ended in times)

        return {each for each in self._went_between.keys() & messages if is_within(*self._went_between[each])}

    def _may_read(self, hermeses: Collection[int], *, is_still: bool) -> bool:
        """Without a write-ahead log a reader can make a commit fail, so it keeps out of a run of the call's."""
        if not self._files <= _files_of(self._path):  # to open it with another's log would spoil both
            return False
        if os.path.exists(f"{self._path}-wal"):
            return True
        is_idle = not os.path.exists(f"{self._path}-journal")
        return is_idle and (is_still or not processes.is_held_below(self._path, but_for=hermeses))

    def _met_a_commit(self) -> bool:
        """Of the last reading. A commit is in the files a little before it can be seen."""
        was = self._since.pulse
        if time.monotonic() > self._recheck_until or not self._may_read(was.others, is_still=False):
            return False
        return (now := self._now().pulse).own != was.own or now.versions != was.versions

    def _read(self) -> None:
        store, path, earlier = self._store, self._path, self._tables and self._tables()
        now, stamp = self._now(), stamp_of(path)
        since = self._before_that if stamp == self._stamp else self._since
        with contextlib.suppress(sqlite3.Error), compared(newest_backup(store, path), path, 0.2) as comparison:
            afterwards = self._now() if comparison.is_of_one_moment else None
            tables, edits = comparison.smaller_tables(), comparison.of_the_latest_chats(self._began_ns / 1e9)
            values = {Cell(e.table, e.key, column): hash(e.new[column]) for e in edits for column in e.columns}
            went = self._roll.call(comparison.database)
            self._went_between |= dict.fromkeys(went.messages, (self._since.at_ns, now.at_ns))
            self.the_calls.messages |= went.from_among_others
            if earlier is not None:
                new = {cell for cell, value in values.items() if self._values.get(cell) != value}
                rows = other_tables.differences(earlier, tables)
                if self._judge(new, edits, rows, went, since, afterwards or self._now()):
                    self.the_calls.messages |= went.messages | went.rewritten
                    self.has_seen_the_call_write |= stamp != self._stamp
            self._before_that, self._since, self._stamp = since, now, stamp
            self._recheck_until = time.monotonic() + RECHECK_SECONDS
            self._tables, self._values = lambda: tables, values

    def _judge(self, new: set[Cell], edits: list[Edit], rows: Swap, went: Went, since: Moment, now: Moment) -> bool:
        """Whether what is new counts as the call's."""
        since_ns = max(since.at_ns - OPENING_NS, self._began_ns)
        is_known = not _may_have_an_unknown_writer(self._store, self._path, since_ns)
        if is_known and not residents.may_have_written(since.pulse, now.pulse):
            self.the_calls.add(new, *rows)
            self.the_calls.other_messages |= went.arrived
            self.the_calls.unsaved += went.unsaved
            return True
        new, rows = new & taken_away(edits), other_tables.taken_away(*rows)
        was_alone = residents.was_alone(since.pulse, now.pulse)
        if was_alone is False and is_known and not now.has_had_a_checkpoint_since(since):
            self.has_a_shared_instant |= bool(new or rows[0])
            self.the_calls.add(new, *rows)
            return True
        if not was_alone:
            self.anybodys.add(new, *rows)
        return False

    def _now(self) -> Moment:
        at_ns, pulse = time.time_ns(), residents.pulse(self._store, residents.COMMIT_SECONDS)
        return Moment(at_ns, pulse._replace(versions=residents.versions(self._path)), _log_of(self._path))


def _log_of(database: str) -> tuple[int, int]:
    with contextlib.suppress(OSError):
        return os.stat(database).st_mtime_ns, os.path.getsize(f"{database}-wal")
    return 0, 0


def _files_of(database: str) -> set[tuple[str, int]]:
    found = set()
    for side in ("", "-wal", "-shm"):
        with contextlib.suppress(OSError):
            found.add((side, os.lstat(database + side).st_ino))
    return found


def no_hermes_wrote(store: Store, path: str, since_ns: int, pulse: Pulse) -> bool:
    return not (
        _may_have_an_unknown_writer(store, path, since_ns) or residents.may_have_written(pulse, residents.pulse(store))
    )


def _may_have_an_unknown_writer(store: Store, path: str, since_ns: int) -> bool:
    """A Hermes or a connection that is too new to have a pulse."""
    opened = path + own_writes.OPENED
    return own_writes.has_started(store, since_ns) or own_writes.is_marked(store, opened, since_ns, alone=True)
