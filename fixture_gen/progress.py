"""Progress of long work, on standard error."""

import sys
import threading
import time


class Progress:
    """One line that updates in a terminal, and a line every few seconds in a log."""

    def __init__(self, total: int, unit: str) -> None:
        self._total, self._unit, self._done = total, unit, 0
        self._started = self._shown = time.monotonic()
        self._live = sys.stderr.isatty()
        self._lock = threading.Lock()

    def step(self, label: str) -> None:
        with self._lock:
            self._done += 1
            now, finished = time.monotonic(), self._done == self._total
            if self._live or finished or now - self._shown >= 10:
                self._shown = now
                line = f"{self._done}/{self._total} {self._unit}, {now - self._started:.0f} s: {label}"
                ending = "\n" if finished or not self._live else ""
                print(f"\r{line[:79]:79}" if self._live else line, end=ending, file=sys.stderr, flush=True)
