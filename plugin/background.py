"""Background work that is finished before Hermes exits."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from ..base.threads import in_background

T = TypeVar("T")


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
