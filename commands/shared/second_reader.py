"""Has a second process read a large history from its end, while this one reads from its start.

Neither waits for the other. If the second one is slow, fails or never starts, this one reads more.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from ...base.threads import in_background
from ...history.playback import Playback
from ...history.stored import Reading
from ...history.tallies import RuleTally, Tally, tally_of
from .history_options import Source

FLAG = "--from-the-end"
SMALLEST_BYTES = 100_000_000  # a smaller history is read before the second process has started
SECONDS_A_WRITE = 0.025  # each write interrupts the first process
STANDALONE = Path(__file__).parents[1] / "standalone.py"


def is_worth_it(source: Source) -> bool:
    database = source.path / "state.db" if source.path.is_dir() else source.path
    is_large = database.suffix == ".db" and database.is_file() and database.stat().st_size >= SMALLEST_BYTES
    return is_large and not source.session and (os.cpu_count() or 1) > 1


class SecondReader:
    def __init__(self, source: Source, only_rule: str) -> None:
        self._source, self._only_rule = source, only_rule
        self._lines: dict[str, bytes] = {}  # by session
        self._is_over = threading.Event()

    def __enter__(self) -> Self:
        in_background(self._collect)
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()

    def tallies(self, playback: Playback) -> Iterator[Tally]:
        for session in self._source.sessions():
            if line := self._lines.pop(session.id, None):
                self._is_over.set()  # the two have met
                yield _taken_over(line, self._source.reading)
            else:
                yield tally_of(session, playback, self._only_rule)

    def _collect(self) -> None:
        days, rule, path = self._source.days, self._only_rule, self._source.path
        options = [*(["--days", repr(days)] if days else []), *(["--rule", rule] if rule else [])]
        command = [sys.executable, "-P", "-S", str(STANDALONE), "report", FLAG, *options, "--", str(path)]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as other:
            for line in other.stdout or ():
                if self._is_over.is_set() or not line.endswith(b"]\n"):
                    return
                self._lines[json.loads(line)[0][0]] = line


def print_from_the_end(source: Source, only_rule: str) -> None:
    """The second process. It ends when nobody reads its output any more."""
    playback, reading = source.playback(), source.reading
    lines, written = [], time.monotonic()
    with contextlib.suppress(BrokenPipeError):
        for session in source.sessions(backwards=True):
            rows, skipped = reading.rows, reading.skipped.copy()
            tally = tally_of(session, playback, only_rule)
            if playback.dispatcher.errors:  # the first process is to meet the fault itself, and report it
                break
            lines.append(json.dumps([tally, reading.rows - rows, reading.skipped - skipped]) + "\n")
            if time.monotonic() - written >= SECONDS_A_WRITE:
                print("".join(lines), end="", flush=True)
                lines, written = [], time.monotonic()
        print("".join(lines), end="", flush=True)


def _taken_over(line: bytes, reading: Reading) -> Tally:
    (session_id, started_at, turns, results, cards, rules), rows, skipped = json.loads(line)
    reading.rows += rows
    reading.skipped += Counter(skipped)
    by_rule = {rule: RuleTally(*each) for rule, each in rules.items()}
    return Tally(session_id, started_at, turns, results, cards, by_rule)
