"""What the workers have started, so that an interruption can end it from the main thread."""

import contextlib
from collections.abc import Callable, Iterator


class Running:
    def __init__(self) -> None:
        self._stops: set[Callable[[], None]] = set()

    @contextlib.contextmanager
    def until_done(self, stop: Callable[[], None]) -> Iterator[None]:
        self._stops.add(stop)
        try:
            yield
        finally:
            self._stops.discard(stop)

    def stop_all(self) -> None:
        for stop in list(self._stops):
            stop()


RUNNING = Running()
