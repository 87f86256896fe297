"""Loads the plugin while Hermes is still starting, so that neither a turn nor another command waits for it."""

import contextvars
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar

from ..base.threads import in_background

T = TypeVar("T")
MOST_HELD_BACK = 1_000
LOOK_EVERY_SECONDS, MOST_LOOKS = 0.02, 1_500
FORK_SECONDS = 20


class Loader(Generic[T]):
    def __init__(self, load: Callable[[], T]) -> None:
        self.loaded: T | None = None
        self._load = load
        self._future: Future[T] | None = None
        self._held_back: deque[tuple[contextvars.Context, Callable[[T, bool], Any]]] = deque(maxlen=MOST_HELD_BACK)
        self._was_called = False
        self._lock = threading.RLock()

    def start_when(self, wanted: Callable[[], bool]) -> None:
        """Hermes loads plugins for many commands, and often before it shows whether it will run a turn."""

        def look() -> None:
            for _ in range(MOST_LOOKS):
                time.sleep(LOOK_EVERY_SECONDS)
                if self._future or wanted():
                    self.start()
                    return

        if wanted():
            self.start()
        else:
            in_background(look, "offcuts-idle")

    def start(self) -> Future[T]:
        with self._lock:
            if self._future is None:
                if hasattr(os, "register_at_fork"):
                    os.register_at_fork(before=self._before_fork)
                self._future = in_background(self._load_and_catch_up)
            return self._future

    def call(self, action: Callable[[T, bool], Any]) -> Any:
        """Run `action` now, or else as soon as loading is over. Its second argument is whether it is in time."""
        if self.loaded is None:
            with self._lock:
                future = self.start()
                if self.loaded is None:
                    if future.done():
                        future.result()  # raises what stopped the loading
                    self._was_called = True
                    self._held_back.append((contextvars.copy_context(), action))
                    return None
        return action(self.loaded, True)

    def catch_up(self, seconds: float) -> None:
        if self._future and self._was_called:
            wait([self._future], seconds)

    def _load_and_catch_up(self) -> T:
        loaded = self._load()
        while True:
            with self._lock:
                if not self._held_back:
                    self.loaded = loaded
                    return loaded
                context, action = self._held_back.popleft()
            context.run(action, loaded, False)

    def _before_fork(self) -> None:
        """The child would inherit our import locks without the thread that holds them. A turn forks only to exec."""
        if self._future and not self._was_called:
            wait([self._future], FORK_SECONDS)
