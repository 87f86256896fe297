"""What `scan`, `report` and `audit` share: the source, the filters, and the words about what was read."""

import argparse
import math
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...base.errors import OffcutsError
from ...base.labels import printable
from ...detectors.catalogue import find_limit
from ...detectors.registry import all_rules
from ...history.playback import Playback
from ...history.sources import read_sessions
from ...history.stored import Reading, Selection, StoredSession
from ...host.homes import current_home
from .output import counted

UNSEEN = (
    "Stored history does not show what was cut from a request after it was stored, nor images, retries, calls made by "
    "scripts, or losses without a marker. The plugin sees those live."
)
PATH_HELP = "a state.db, a Hermes home, an export, a transcript, or - for standard input (default: this profile's own)"
PROGRESS_SECONDS = 2


@dataclass
class Source:
    path: Path
    days: float | None = None
    session: str = ""
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        self.since = time.time() - self.days * 86_400 if self.days else 0

    def sessions(self, *, backwards: bool = False) -> Iterator[StoredSession]:
        return read_sessions(self.path, Selection(self.since, self.session, backwards), self.reading)

    def playback(self) -> Playback:
        home = self.path if self.path.is_dir() else self.path.parent if self.path.name == "state.db" else None
        return Playback(all_rules().values(), [Path(), self.path.parent], home)

    @property
    def period(self) -> str:
        span = f"the last {self.days:g} day{'' if self.days == 1 else 's'}" if self.days else "all stored history"
        return f"session {printable(self.session, 40)}, {span}" if self.session else span

    def coverage(self, playback: Playback | None = None) -> str:
        reasons = self.reading.skipped_rows()
        skipped = f"{self.reading.skipped.total():,} skipped ({reasons})" if reasons else "none was skipped"
        faulty = sorted(playback.dispatcher.errors) if playback else []
        faults = f" These rules raised, and may have missed cuts: {', '.join(faulty)}." if faulty else ""
        return f"{counted(self.reading.rows, 'row')} read; {skipped}.{faults} {self.reading.doubt}".strip()

    def as_json(self) -> dict[str, Any]:
        counts = {"days": self.days, "rows": self.reading.rows, "skipped": self.reading.skipped.total()}
        return counts | {"warnings": [self.reading.doubt] if self.reading.doubt else []}


def add_history_options(parser: argparse.ArgumentParser, *, rule: bool = True) -> None:
    parser.add_argument("path", nargs="?", type=Path, metavar="PATH", help=PATH_HELP)
    parser.add_argument("--days", metavar="N", help="only the last N days")
    parser.add_argument("--session", metavar="ID", default="", help="only this session; the start of its id will do")
    if rule:
        parser.add_argument("--rule", metavar="ID", help="only this rule")


def positive(text: str, what: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = 0
    if not 0 < number < math.inf:
        raise OffcutsError(f"{what} must be a number above zero, not {printable(text, 30)!r}")
    return number


def source_of(options: argparse.Namespace) -> Source:
    shown = time.monotonic()

    def show_progress(rows: int) -> None:
        nonlocal shown
        if time.monotonic() - shown >= PROGRESS_SECONDS:
            shown = time.monotonic()
            print(f"{rows:,} rows read", end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)

    days = None if options.days is None else positive(options.days, "--days")
    return Source(options.path or current_home(), days, options.session, Reading(on_progress=show_progress))


def chosen_rule(options: argparse.Namespace) -> str:
    rule_id = find_limit(options.rule).id if options.rule else ""
    if rule_id and rule_id not in all_rules():
        raise OffcutsError(f"{rule_id} has no detector; `offcuts explain {rule_id}` says why")
    return rule_id
