"""Looks at every file while the model thinks, and finds the call that changed one by the file's time.

That is how the checkout is watched without notifications. With them, it finds a write to a file that stays mapped.
"""

import contextlib
import enum
import os
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar, cast

from ..errors import GuardError
from ..homes import is_within
from ..table import Row
from .areas import COPY, SETTLING_NS, Area, Entry
from .damage import changes_between
from .journal import Change
from .store import Store

DAY = 86_400
IN_THE_BACKGROUND = "a background command"  # in place of a tool's name
A_JOB = "a scheduled job's script"  # and so is this
RUNNERS = ("terminal", "execute_code")  # the tools whose work is done by other processes
Value = TypeVar("Value")


class Waits(enum.IntEnum):
    """For the user's approval."""

    NO = 0
    PERHAPS = 1  # the guard has asked, and Hermes may have answered by itself
    YES = 2


@dataclass(frozen=True)
class Call:
    tool: str
    session: str = ""
    excused: Collection[Row] = ()  # the rows that it may change
    asked_about: Collection[str] = ()
    touched: Collection[str] = ()  # it does nothing to these but set their time
    names_the_checkout: bool = False
    waiting: str = ""  # the conversation that stands still for it; none does for a command in the background
    projects: Collection[str] = ()  # the linked skills on which the user has it work
    commands: Collection[str] = ()  # Hermes's own, for which it is excused
    named_rows: Collection[Row] | None = None  # what the commands of Hermes that it names may change, if it names any
    databases: Collection[str] = ()  # the names of those that it mentions
    speaks_of_deleting: bool = False
    needs_no_readers: bool = False  # of a database, as a checkpoint does
    script: str = ""  # of a job
    scripts_beside: Collection[str] = ()  # of the other jobs that were running
    outlasts_its_turn: bool = False  # this and the next three are of a command in the background
    wrote_nothing: bool = False
    only_printed: bool = False  # or added to a file that was written just before, as a database's log is
    is_unseen: bool = False  # in another container
    is_opaque: bool = True  # it runs what the guard cannot read
    waits: Waits = Waits.NO
    its_own: Collection[str] = ()  # the paths that it names, and that are new or were made in its turn

    def foresaw(self, path: str) -> bool:
        return any(is_within(path, each) for each in self.asked_about)

    @property
    def is_in_the_background(self) -> bool:
        return self.tool == IN_THE_BACKGROUND

    @property
    def is_a_job(self) -> bool:
        return self.tool == A_JOB

    @property
    def runs_apart(self) -> bool:
        return self.tool in (*RUNNERS, IN_THE_BACKGROUND, A_JOB)


class Span(NamedTuple):
    """The time between two looks, and the calls that ran in it."""

    began_ns: int
    ended_ns: int
    calls: list[Call]

    @property
    def excused(self) -> set[Row]:
        return {row for each in self.calls for row in each.excused}

    @property
    def asked_about(self) -> set[str]:
        return {path for each in self.calls for path in each.asked_about}

    @property
    def uses_helpers(self) -> bool:
        """A terminal's command starts processes of its own, and other tools may use Hermes's lasting ones."""
        return self.calls[-1].tool != "terminal"

    def lets_commands_change(self, row: Row | None) -> bool:
        """In `hermes skills list | while read …`, the damage may come while Hermes's command is still running."""
        return all(each.named_rows is None or row in each.named_rows for each in self.calls)


def changed_at(path: str, top: str, stamps: Mapping[str, object]) -> int:
    """For a file that has gone, its folder's time. One that came with a folder changed when that was moved here."""
    latest = 0
    while is_within(path, top):
        with contextlib.suppress(OSError):
            facts, stamp = os.lstat(path), stamps.get(path)
            if not (latest and isinstance(stamp, tuple) and stamp[-1] == facts.st_ino):
                # On Windows the first of these is when the file was made.
                latest = max(latest, facts.st_ctime_ns, facts.st_mtime_ns if os.name == "nt" else 0)
        path = os.path.dirname(path)
    return latest


def blamed(
    area: Area, stale: Collection[str], spans: Sequence[Span], store: Store, *, is_between_calls: bool
) -> Iterator[tuple[Span, list[Change]]]:
    """Brings the area up to date. What changed while no call was running is the user's own doing."""
    before, stamps = {area.top: area.entries}, dict(area.stamps)
    times = {path: changed_at(path, area.top, stamps) for path in stale}  # now, since a link gives a file a new one
    after = {area.top: area.revisit(stale)}
    copied = (path for path in stale if path in area.entries and area.entries[path].kind == COPY)
    times |= {path: changed_at(path, area.top, stamps) for path in copied}  # the user may have saved one meanwhile
    for span in spans:
        found = changes_between(before, after, store, span.began_ns, span.excused, span.asked_about)
        if is_between_calls and area.is_followed:
            # Only a write to a mapped file is silent, and it keeps the size. A file that the user is saving just
            # now is empty before it has its new time, and before the kernel tells of it.
            found = [each for each in found if _size_of(each.before, store) == _size_of(each.after, store)]
        times |= {each.path: changed_at(each.path, area.top, stamps) for each in found if each.path not in times}
        if changes := [each for each in found if _span_of(each, times[each.path], spans) is span]:
            yield span, changes


def _size_of(entry: Entry | None, store: Store) -> int | None:
    with contextlib.suppress(GuardError, OSError):
        return entry and (len(store.get(entry.reference)) if entry.kind == COPY else entry.size)
    return None


def _span_of(change: Change, time_ns: int, spans: Sequence[Span]) -> Span | None:
    """The disk's clock lags a little. A folder's time says only that a file had gone by then."""
    begun = [each for each in spans if each.began_ns - SETTLING_NS < time_ns]
    running = [each for each in begun if time_ns <= each.ended_ns]
    return running[0] if running else begun[-1] if begun and not change.after else None


def finish(steps: Generator[None, None, Value]) -> Value:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return cast("Value", end.value)
