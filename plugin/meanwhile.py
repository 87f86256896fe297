"""Examines a request while the provider answers it, when Hermes has nothing to do but wait."""

import contextvars
import queue
import threading
import time
from collections.abc import Callable
from functools import partial

HEAD_START_SECONDS = 0.005  # for Hermes to send the request, which our work would otherwise hold up
# The pause between two looks is a share of the time since the last work, so that a slow provider costs few of them.
SHORTEST_PAUSE, LONGEST_PAUSE, PAUSE_SHARE = 0.01, 0.05, 0.25

Job = Callable[[], object]


class Meanwhile:
    """One thread for all sessions. While work is expected, it looks for it: waking it would double Hermes's wait."""

    def __init__(self, is_work_expected: Callable[[], bool]) -> None:
        self._is_work_expected = is_work_expected
        self._waiting: list[Job] = []
        self._is_asleep = False
        self._bell: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    @staticmethod
    def job_of(work: Job) -> Job:
        """Hermes keeps the session and the profile in context variables."""
        return partial(contextvars.copy_context().run, work)

    def wake(self) -> None:
        with self._lock:
            if self._thread is None or not self._thread.is_alive():  # as after a fork
                self._start_thread()
            elif self._is_asleep:
                self._is_asleep = False
                self._bell.put(None)

    def start(self, job: Job) -> None:
        """It may be done late or never, so whoever needs its result must also do it."""
        self._waiting.append(job)
        if self._is_asleep:
            self.wake()

    def _start_thread(self) -> None:
        self._is_asleep = False
        self._thread = threading.Thread(target=self._serve, name="offcuts-idle", daemon=True)
        try:
            self._thread.start()
        except RuntimeError:  # Python is exiting, or may have no more threads. The next job tries again.
            self._is_asleep = True
            self._waiting.clear()

    def _serve(self) -> None:
        while True:
            self._look_for_work()
            self._is_asleep = True
            # Only after the line above, or what came in between would wake nobody.
            if not self._waiting:
                self._bell.get()
            self._is_asleep = False

    def _look_for_work(self) -> None:
        quiet = 0.0
        while self._waiting or self._is_work_expected():
            if self._waiting:
                time.sleep(HEAD_START_SECONDS)
                for _ in range(len(self._waiting)):
                    self._waiting.pop(0)()
                quiet = 0.0
            else:
                time.sleep(pause := min(max(quiet * PAUSE_SHARE, SHORTEST_PAUSE), LONGEST_PAUSE))
                quiet += pause
