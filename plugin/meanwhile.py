"""Examines a request while the provider answers it, when Hermes has nothing to do but wait."""

import contextvars
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

HEAD_START_SECONDS = 0.005  # for Hermes to send the request, which our work would otherwise hold up

Job = Callable[[], object]


class Meanwhile:
    """One thread for all sessions. It is woken for each job: polling would keep taking the interpreter from Hermes."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    @staticmethod
    def job_of(work: Job) -> Job:
        """Hermes keeps the session and the profile in context variables."""
        return partial(contextvars.copy_context().run, work)

    def prepare(self) -> None:
        """Starts the thread, and starts it again after a fork."""
        with self._lock, suppress(RuntimeError):  # Python is exiting, or may have no more threads
            if self._thread is None or not self._thread.is_alive():
                self._thread, thread = None, threading.Thread(target=self._serve, name="offcuts-idle", daemon=True)
                thread.start()
                self._thread = thread

    def start(self, job: Job | None) -> None:
        """It may be done late or never, so whoever needs its result must also do it."""
        if job and self._thread:
            self._jobs.put(job)

    def let_go_of(self, held: list[object]) -> None:
        """Freeing a source's index takes a millisecond, for which the end of a turn need not wait."""
        self.start(held.clear)

    def _serve(self) -> None:
        while True:
            job = self._jobs.get()
            if self._jobs.empty():
                time.sleep(HEAD_START_SECONDS)
            job()
            del job  # or it would keep its turn alive while the thread sleeps
