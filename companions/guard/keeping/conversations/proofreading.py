"""Compares every message of a large database with the backup, on a thread of its own, while the model thinks."""

import contextlib
import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from ..store import Store
from . import rewrites
from .backup import newest_backup
from .census import stamp_of

SHARE_OF_THE_TIME = 20  # that may go into looking for the user's own edits
BRIEF_SECONDS = 0.05
logger = logging.getLogger(__name__)


class Doubt(NamedTuple):
    """A database was written during a call, and nothing quick can show that no old text was."""

    database: str
    began: float
    last: int
    tool: str
    session: str


class Proofreader:
    def __init__(self, store: Store, found: Callable[[Doubt, list[int]], object]) -> None:
        self._store, self._found = store, found
        self._reading = ThreadPoolExecutor(1, "offcuts-guard-texts")
        self._waiting: dict[tuple[str, str], Doubt] = {}
        self._newest: dict[str, Future[None]] = {}  # by session
        self._noted: dict[str, str] = {}  # each database's stamp
        self._noting: threading.Thread | None = None
        self._rests_until = 0.0
        self._lock = threading.Lock()

    def doubt(self, doubt: Doubt) -> None:
        """One reading answers all of a chat's calls that have ended by its start."""
        with self._lock:
            earlier = self._waiting.get(key := (doubt.database, doubt.session))
            self._waiting[key] = doubt._replace(began=earlier.began) if earlier else doubt
            if not earlier:
                self._newest = {session: each for session, each in self._newest.items() if not each.done()}
                with contextlib.suppress(RuntimeError):  # Hermes is ending, and the call's other damage must be told
                    self._newest[doubt.session] = self._reading.submit(self._read, key)

    def wait(self, session: str, seconds: float) -> None:
        wait([each for name in (session, "") if (each := self._newest.get(name))], seconds)

    def excuse(self) -> None:
        """As a turn begins, so that none of its calls is blamed for what the user has rewritten since the last."""
        if time.monotonic() >= self._rests_until and not (self._noting and self._noting.is_alive()):
            self._noting = threading.Thread(target=self._note, name="offcuts-guard-edits", daemon=True)  # no exit waits
            self._noting.start()

    def stop(self) -> None:
        self._reading.shutdown()

    def _read(self, key: tuple[str, str]) -> None:
        with self._lock:
            doubt = self._waiting.pop(key)
        backup = newest_backup(self._store, doubt.database)
        try:
            if numbers := rewrites.since(backup, doubt.database, doubt.began, doubt.last):
                self._found(doubt, numbers)
        except sqlite3.Error as error:  # there is no backup yet, or the call's other damage was told already
            logger.info("The guard could not compare the messages: %s", error)

    def _note(self) -> None:
        began = time.monotonic()
        for path in self._store.homes.databases():
            with contextlib.suppress(sqlite3.Error, OSError):
                if self._noted.get(path) != (stamp := stamp_of(path)):
                    rewrites.note(newest_backup(self._store, path), path)
                    self._noted[path] = stamp
        if (seconds := time.monotonic() - began) > BRIEF_SECONDS:
            self._rests_until = began + seconds * SHARE_OF_THE_TIME
