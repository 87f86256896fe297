"""Writes to the ledger away from the turn, and keeps what could not be written for another try."""

import contextlib
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from pathlib import Path

from ...base.errors import OffcutsError
from ...history.database.session_index import gone_sessions, lineage
from ..background import Chores
from .hits import Hit
from .ledger import Ledger
from .pins import drop_pins
from .unlogged import mark_unlogged, purge_marks, unmark

MOST_UNSAVED = 2_000
# After the first try fails, the session is marked, in case the process ends during the second.
TRIES_SECONDS = (0.02, 30)
PURGE_EVERY_SECONDS = 600
YIELD_SECONDS = 0.001  # a new thread holds the interpreter, and the hook that started it would wait


class LedgerWriter:
    def __init__(self, chores: Chores, live_sessions: Callable[[], Collection[str]]) -> None:
        self._chores, self._live_sessions = chores, live_sessions
        self._unsaved: dict[Path, dict[str, Hit]] = defaultdict(dict)
        self._queued: dict[Path, Future[None]] = {}
        self._write_faults: dict[Path, str] = {}
        self._read_faults: dict[Path, str] = {}
        self._purged: dict[Path, float] = {}
        self._lock, self._writing = threading.RLock(), threading.Lock()

    def fault(self, home: Path) -> str:
        """Why the last write or the last read failed, if it did."""
        return self._write_faults.get(home) or self._read_faults.get(home, "")

    def save(self, home: Path, hits: Sequence[Hit]) -> Future[None] | None:
        """Also purges, now and then, even where there is nothing to add."""
        with self._lock:
            unsaved = self._unsaved[home]
            unsaved.update({hit.id: hit for hit in hits if len(unsaved) < MOST_UNSAVED})
            purge_due = time.monotonic() - self._purged.get(home, -PURGE_EVERY_SECONDS) >= PURGE_EVERY_SECONDS
            if (unsaved or purge_due) and home not in self._queued:
                written: Future[None] = Future()
                self._queued[home] = written
                self._purged |= {home: time.monotonic()} if purge_due else {}
                self._chores.start(lambda: self._work(home, written, purge=purge_due))
            return self._queued.get(home)

    def read(self, home: Path, session_id: str, patience: float) -> list[Hit]:
        try:
            hits = Ledger(home, patience).hits(lineage(home, session_id)) if Ledger(home).path.exists() else []
        except OffcutsError as error:
            self._read_faults[home] = str(error)
            return []
        self._read_faults.pop(home, None)
        return hits

    def purge(self, home: Path, patience: float, deleted: Collection[str] = ()) -> None:
        """A purge that fails loses nothing, and the next one makes up for it."""
        purge_marks(home)
        with contextlib.suppress(OSError, ValueError):
            drop_pins(
                home,
                lambda ids: {*gone_sessions(home, set(ids) - set(self._live_sessions())), *set(ids) & set(deleted)},
            )
        with contextlib.suppress(OffcutsError):
            if deleted:
                Ledger(home, patience).forget(deleted)
            Ledger(home, patience).purge(keep=self._live_sessions())

    def _work(self, home: Path, written: Future[None], *, purge: bool) -> None:
        time.sleep(YIELD_SECONDS)
        with self._writing:
            with self._lock:
                del self._queued[home]
                hits = self._unsaved.pop(home, {})
            if hits and not self._write(home, list(hits.values())):
                with self._lock:
                    self._unsaved[home] = hits | self._unsaved[home]
        written.set_result(None)
        if purge:
            self.purge(home, TRIES_SECONDS[0])

    def _write(self, home: Path, hits: Sequence[Hit]) -> bool:
        sessions = {hit.session for hit in hits}
        for patience in TRIES_SECONDS:
            try:
                Ledger(home, patience).save(hits)
            except OffcutsError as error:
                self._write_faults[home] = str(error)
                mark_unlogged(home, sessions)
            else:
                if self._write_faults.pop(home, None):
                    unmark(home, sessions)
                return True
        return False
