"""Progress of long work, on standard error."""

import sys
import threading
import time

from .labels import printable

QUOTED_LINES = 20


class Progress:
    """One line that updates in a terminal, and a line every few seconds in a log. `verbose` shows every step."""

    def __init__(self, total: int, unit: str, *, verbose: bool = False) -> None:
        self._total, self._unit, self._done = total, unit, 0
        self._started = self._shown = time.monotonic()
        self._verbose, self._live = verbose, sys.stderr.isatty() and not verbose
        self._lock = threading.Lock()

    def step(self, label: str, detail: str) -> None:
        with self._lock:
            self._done += 1
            now, finished = time.monotonic(), self._done == self._total
            if self._live or self._verbose or finished or now - self._shown >= 10:
                self._shown = now
                line = f"{self._done}/{self._total} {self._unit}, {now - self._started:.0f} s: {label}"
                line = printable(f"{line}, {detail}" if self._verbose else line, 600)
                ending = "\n" if finished or not self._live else ""
                print(f"\r{line[:79]:79}" if self._live else line, end=ending, file=sys.stderr, flush=True)

    def quote(self, output: str) -> None:
        """The end of what Hermes printed."""
        with self._lock:
            for line in output.splitlines()[-QUOTED_LINES:] if self._verbose else ():
                print(f"  | {printable(line, 300)}", file=sys.stderr, flush=True)
