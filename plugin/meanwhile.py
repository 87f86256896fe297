"""Examines a request while the provider answers it, when Hermes has nothing to do but wait."""

import contextvars
import os
import queue
import threading
import time
from collections.abc import Callable

HEAD_START_SECONDS = 0.005  # for Hermes to send the request, which our work would otherwise hold up


class Meanwhile:
    """One thread for all sessions, because starting one costs more than the work."""

    def __init__(self) -> None:
        self._waiting: queue.SimpleQueue[tuple[float, contextvars.Context, Callable[[], object]]] = queue.SimpleQueue()
        self._process = 0  # that has the thread

    def do(self, work: Callable[[], object]) -> None:
        """It may come late or never, so the caller must also do the work itself if that is still to do."""
        if self._process != os.getpid():
            threading.Thread(target=self._serve, name="offcuts-idle", daemon=True).start()
            self._process = os.getpid()
        self._waiting.put((time.monotonic() + HEAD_START_SECONDS, contextvars.copy_context(), work))

    def _serve(self) -> None:
        while True:
            self._do_next()

    def _do_next(self) -> None:
        due, context, work = self._waiting.get()
        time.sleep(max(due - time.monotonic(), 0))
        context.run(work)
