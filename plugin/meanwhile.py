"""Examines a request while the provider answers it, when Hermes has nothing to do but wait."""

import contextvars
import queue
import threading
import time
from collections.abc import Callable
from functools import partial

HEAD_START_SECONDS = 0.005  # for Hermes to send the request, which our work would otherwise hold up


class Meanwhile:
    """One thread for all sessions, because starting one costs more than the work."""

    def __init__(self) -> None:
        self._waiting: queue.SimpleQueue[tuple[contextvars.Context, Callable[[], object]]] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None

    def starter_of(self, work: Callable[[], object]) -> Callable[[], None]:
        """Each call of the result has the work done once. It may come late or never, so the caller must also do it."""
        if self._thread is None or not self._thread.is_alive():  # as after a fork
            self._thread = threading.Thread(target=self._serve, name="offcuts-idle", daemon=True)
            self._thread.start()
        return partial(self._waiting.put, (contextvars.copy_context(), work))

    def _serve(self) -> None:
        while True:
            self._do_next()

    def _do_next(self) -> None:
        context, work = self._waiting.get()
        time.sleep(HEAD_START_SECONDS)
        context.run(work)
