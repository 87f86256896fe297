"""Checks that open a large file run beside the turn, which waits for them only within its budget."""

import contextvars
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait

from .dispatch import Found
from .events import ToolResult

SECONDS_A_TURN = 0.02
MOST_UNFINISHED = 4  # beyond that, a file is not looked into


class SlowWork:
    """One for each live conversation. What comes too late for its result is picked up at a later hook."""

    def __init__(self) -> None:
        self.seconds_left = SECONDS_A_TURN
        self.unfinished: list[tuple[ToolResult, Future[Found]]] = []

    def begin_turn(self) -> None:
        self.seconds_left = SECONDS_A_TURN

    def run(self, result: ToolResult, work: Callable[[], Found]) -> Found:
        if len(self.unfinished) >= MOST_UNFINISHED:
            return []
        future: Future[Found] = Future()
        # Hermes keeps the session's folder in a context variable. An executor's thread would hold up the exit.
        context, started = contextvars.copy_context(), time.monotonic()
        threading.Thread(target=lambda: future.set_result(context.run(work)), name="offcuts", daemon=True).start()
        wait([future], max(self.seconds_left, 0))
        self.seconds_left -= time.monotonic() - started
        if future.done():
            return future.result()
        self.unfinished.append((result, future))
        return []

    def finished(self) -> Iterator[tuple[ToolResult, Found]]:
        for result, future in list(self.unfinished):
            if future.done():
                self.unfinished.remove((result, future))
                yield result, future.result()
