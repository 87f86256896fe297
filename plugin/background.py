"""Work that must not hold up a turn."""

import contextvars
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

T = TypeVar("T")


def in_background(action: Callable[[], T], name: str = "offcuts") -> Future[T]:
    """Not an executor, whose threads would keep Hermes from exiting for as long as a lock or a post takes."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(action())
        except Exception as error:
            future.set_exception(error)

    # Hermes keeps the session and the profile in context variables.
    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), name=name, daemon=True)
    try:
        thread.start()
    except RuntimeError:  # Python is exiting
        run()
    return future


class Chores:
    """Background work that is worth a short wait when Hermes exits."""

    def __init__(self) -> None:
        self._unfinished: set[Future[Any]] = set()

    def start(self, action: Callable[[], T]) -> Future[T]:
        future = in_background(action)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def wait(self, seconds: float) -> None:
        """One chore may start another."""
        deadline = time.monotonic() + seconds
        while (unfinished := self._unfinished.copy()) and (left := deadline - time.monotonic()) > 0:
            wait(unfinished, left)


class BeforeHardExit(logging.Handler):
    """`hermes -z` skips `atexit`, but does shut logging down, which flushes every handler that exists."""

    def __init__(self, action: Callable[[], None]) -> None:
        super().__init__()
        self._action = action

    def flush(self) -> None:
        self._action()
