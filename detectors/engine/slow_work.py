"""Checks that open a large file run beside the turn, which waits for them only within its budget."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait

from ...base.threads import in_background
from ..events import ToolResult
from .dispatch import Found

SECONDS_A_TURN = 0.02
MOST_UNFINISHED = 4  # beyond that, a file is not looked into


class SlowWork:
    """One for each live conversation. What comes too late for its result is picked up at a later hook."""

    def __init__(self) -> None:
        self.seconds_left = SECONDS_A_TURN
        self.unfinished: list[tuple[ToolResult | None, Future[Found]]] = []

    def begin_turn(self) -> None:
        self.seconds_left = SECONDS_A_TURN

    def run(self, result: ToolResult, work: Callable[[], Found]) -> Found:
        if len(self.unfinished) >= MOST_UNFINISHED:
            return []
        started, future = time.monotonic(), in_background(work)
        wait([future], max(self.seconds_left, 0))
        self.seconds_left -= time.monotonic() - started
        if future.done():
            return future.result()
        self.unfinished.append((result, future))
        return []

    def start(self, work: Callable[[], Found]) -> None:
        """For what is not needed before the turn's card."""
        if len(self.unfinished) < MOST_UNFINISHED:
            self.unfinished.append((None, in_background(work)))

    def wait(self) -> None:
        started = time.monotonic()
        wait([future for _, future in self.unfinished], max(self.seconds_left, 0))
        self.seconds_left -= time.monotonic() - started

    def finished(self) -> Iterator[tuple[ToolResult | None, Found]]:
        for result, future in list(self.unfinished):
            if future.done():
                self.unfinished.remove((result, future))
                yield result, future.result()
