"""Compares a database with its backup on other threads: while the model thinks, and while a call runs."""

import contextlib
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait

from .. import precedence
from ..store import Store
from .backup import newest_backup
from .census import Doubt, stamp_of
from .edits import Comparison, compared
from .other_tables import Lost
from .sqlite import Cell

SHARE_OF_THE_TIME = 20  # that may go into looking for the user's own edits
BRIEF_SECONDS, LONGEST_NOTING_SECONDS = 0.05, 4.0
logger = logging.getLogger(__name__)


class Proofreader:
    def __init__(self, store: Store, found: Callable[[Doubt, list[Cell]], object] | None = None) -> None:
        """Without `found`, to which it reports later, it compares at once."""
        self._store, self._found = store, found
        self._reading = ThreadPoolExecutor(1, "offcuts-guard-texts")
        self._waiting: dict[tuple[str, str], Doubt] = {}
        self._newest: dict[str, Future[None]] = {}  # by session
        self._noted: dict[str, str] = {}  # each database's stamp
        self._tables: dict[str, tuple[float, list[Lost]]] = {}  # the smaller ones of each database, and as of when
        self.met_a_flaw: set[str] = set()  # in one of these databases, or in its backup
        self._noting: list[threading.Thread] = []
        self._rests_until = 0.0
        self._lock = threading.Lock()

    def compare(self, doubt: Doubt, is_urgent: bool) -> list[Cell]:
        """What the call edited. If that can wait, one reading answers all of a chat's calls that end before it."""
        if is_urgent or not self._found or not self._seems_hermess(doubt):
            return self._edited(doubt)
        with self._lock:
            earlier = self._waiting.get(key := (doubt.database, doubt.session))
            self._waiting[key] = earlier._replace(tool=doubt.tool, last=doubt.last) if earlier else doubt
            if not earlier:
                self._newest = {session: each for session, each in self._newest.items() if not each.done()}
                with contextlib.suppress(RuntimeError):  # Hermes is ending, and the call's other damage must be told
                    self._newest[doubt.session] = self._reading.submit(self._read, key)
        return []

    def wait(self, sessions: Collection[str], seconds: float) -> None:
        wait([each for name in (*sessions, "") if (each := self._newest.get(name))], seconds)

    def excuse_all(self) -> None:
        """As a turn begins, so that none of its calls is blamed for what the user has edited since the last."""
        if time.monotonic() >= self._rests_until:
            self._rests_until = float("inf")
            self._start(self._note_all)

    def excuse(self, path: str, as_of: float, *, is_whole: bool) -> bool:
        """Before a call. Only the moment is fixed here, and what was edited by then is noted while the call runs."""

        def note() -> None:
            precedence.give_way()
            with contextlib.suppress(sqlite3.Error), contextlib.closing(comparison):
                tables = comparison.smaller_tables()
                with self._lock:
                    self._tables[path] = max(
                        self._tables[path], (as_of, tables), key=lambda each: (each[0], len(each[1]))
                    )
                comparison.note(as_of, is_whole=is_whole)

        with self._lock:
            self._tables[path] = as_of, []
        with contextlib.suppress(sqlite3.Error):
            comparison = Comparison(newest_backup(self._store, path), path, 0.2)
            self._start(note) if comparison.is_of_one_moment else note()
            return True
        return False

    def tables_of(self, path: str) -> list[Lost]:
        """As they were at the last `excuse`."""
        self.catch_up()
        return self._tables[path][1]

    def catch_up(self) -> None:
        precedence.give_up()
        deadline = time.monotonic() + LONGEST_NOTING_SECONDS
        for each in self._noting:
            each.join(max(deadline - time.monotonic(), 0))

    def stop(self) -> None:
        self._reading.shutdown()
        self.catch_up()

    def _start(self, noting: Callable[[], None]) -> None:
        thread = threading.Thread(target=noting, name="offcuts-guard-edits", daemon=True)  # no exit waits for it
        with self._lock:
            thread.start()
            self._noting = [*(each for each in self._noting if each.is_alive()), thread]

    def _seems_hermess(self, doubt: Doubt) -> bool:
        """If not, the call waits for the whole comparison, so that the model is told with the result."""
        if doubt.has_new_messages:
            return True
        backup = newest_backup(self._store, doubt.database)
        with contextlib.suppress(sqlite3.Error), compared(backup, doubt.database) as comparison:
            verdicts = comparison.of_the_sessions(doubt.began, doubt.last, doubt.waiting)
            return all(verdicts) if verdicts else doubt.has_a_pulse
        return True

    def _edited(self, doubt: Doubt) -> list[Cell]:
        try:
            self.catch_up()
            with compared(newest_backup(self._store, doubt.database), doubt.database) as comparison:
                return comparison.by_a_call(doubt.began, doubt.last, doubt.waiting, doubt.proven)
        except sqlite3.Error as error:  # there is no backup yet, or the call's other damage was told already
            logger.info("The guard could not compare the conversations: %s", error)
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
                self.met_a_flaw.add(doubt.database)
            return []

    def _read(self, key: tuple[str, str]) -> None:
        precedence.give_way()
        with self._lock:
            doubt = self._waiting.pop(key)
        if self._found and (cells := self._edited(doubt)):
            self._found(doubt, cells)

    def _note_all(self) -> None:
        began = time.monotonic()
        try:
            for path in self._store.homes.databases():
                with contextlib.suppress(sqlite3.Error, OSError):
                    if self._noted.get(path) != (stamp := stamp_of(path)):
                        with compared(newest_backup(self._store, path), path) as comparison:
                            comparison.note()
                        self._noted[path] = stamp
        finally:
            seconds = time.monotonic() - began
            self._rests_until = began + seconds * SHARE_OF_THE_TIME * (seconds > BRIEF_SECONDS)
