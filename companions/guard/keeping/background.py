"""Follows what a call has left running, and says whether it was at work between two looks."""

import enum
import os
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from . import processes
from .processes import Process
from .rounds import IN_THE_BACKGROUND, Call

LOOKS_TO_FORGET = 3  # a command that has ended
SECONDS_BEFORE, SECONDS_AFTER = 0.1, 1.0  # a last sign of life, in which a process may have begun unnoted
UNSEEN_SECONDS = 3_600  # for which a command in another container is taken to go on
NEVER_ENDS = "gateway"  # of Hermes's commands, so that it must excuse nothing for all that time


Saved = list[list[Any]]  # each process's number, facts and counters


class Work(enum.IntEnum):
    NONE = 0
    RAN = 1  # as a server does that waits. That is enough to delete, but not to fill a file
    PRINTED = 2  # as a server does that logs
    WROTE = 3


class Counters(NamedTuple):
    written: int | None
    time_at_work: int | None
    for_a_disk: int | None = None

    @classmethod
    def of(cls, number: int) -> "Counters":
        for_a_disk = processes.bytes_written(number, for_a_disk=True)
        return cls(processes.bytes_written(number), processes.time_at_work(number), for_a_disk)

    def work_since(self, earlier: "Counters") -> Work:
        """What the system will not say may have happened."""
        is_same = Counters(*(now is not None and now == was for now, was in zip(self, earlier, strict=True)))
        if is_same.time_at_work:
            return Work.NONE
        return Work.RAN if is_same.written else Work.PRINTED if is_same.for_a_disk else Work.WROTE


@dataclass(frozen=True)
class Start:
    """What is known as a call begins that may leave something running."""

    earlier: set[int] | None  # the processes, where the system lists them
    is_meant: bool  # it asks for the background
    hands_over: bool = False  # to a server such as tmux, whose children are not Hermes's
    count_running: Callable[[], int] = lambda: 0  # of Hermes's own background commands
    helpers: Mapping[int, int | None] | None = None  # their times at work, if it may leave a thread in a lasting kernel


@dataclass
class Family:
    call: Call
    members: dict[int, Process]
    counters: dict[int, Counters] = field(default_factory=dict)
    sessions: set[int] = field(default_factory=set)
    # A sample follows its look, so work just before that look's end shows in the next look, and in this sample.
    recent: tuple[Work, Work] = (Work.WROTE, Work.WROTE)

    @property
    def is_running(self) -> bool:
        return bool(self.members)

    def sample(self, newborn: Mapping[int, Process]) -> Work:
        was, counters = self.members, self.counters
        now = {number: each for number in was if (each := processes.facts_of(number))}
        now = {number: each for number, each in now.items() if each.started == was[number].started}
        has_ended_one = {n: each.reaped for n, each in now.items()} != {n: each.reaped for n, each in was.items()}
        self.sessions |= {each.session for each in was.values()} - {os.getsid(0)}
        for number, each in newborn.items():
            is_kin = each.session in self.sessions or not was.keys().isdisjoint(processes.ancestors_of(number))
            if is_kin or (has_ended_one and _is_an_orphan(number, each)):
                now[number] = each
        self.members, self.counters = now, {n: Counters.of(n) for n in now}
        if has_ended_one or now.keys() != counters.keys():
            return Work.WROTE
        return max((self.counters[n].work_since(counters[n]) for n in now), default=Work.NONE)


@dataclass
class Unlisted(Family):
    """On other systems, only Hermes's count of its background commands is known."""

    count_running: Callable[[], int] = lambda: 0
    count: int = 0

    @property
    def is_running(self) -> bool:
        return bool(self.count) or not self.call.outlasts_its_turn

    def sample(self, _: Mapping[int, Process]) -> Work:
        was, self.count = self.count, self.count_running()
        return Work.WROTE if self.count < was or not self.call.outlasts_its_turn else Work(bool(self.count))


@dataclass
class Unseen(Family):
    """What a Hermes has left running in another container, whose processes cannot be seen from here."""

    since: float = field(default_factory=time.monotonic)

    @property
    def is_running(self) -> bool:
        return time.monotonic() - self.since < UNSEEN_SECONDS

    def sample(self, _: Mapping[int, Process]) -> Work:
        return Work.RAN if self.is_running else Work.NONE


class Background:
    def __init__(self, home: str) -> None:
        self._home = home
        self._families: list[Family] = []
        self._seen: set[int] = set()

    def __bool__(self) -> bool:
        return bool(self._families)

    def follow(self, call: Call, start: Start) -> None:
        """As the call returns. Unasked, Hermes's own children are its helpers, such as a kernel for Python."""
        left = Call(IN_THE_BACKGROUND, call.session, projects=call.projects, named_rows=call.named_rows)
        if NEVER_ENDS not in call.commands:
            left = replace(left, excused=call.excused, commands=call.commands)
        if start.earlier is None:
            if start.is_meant and start.helpers is None:
                self._families.append(Unlisted(left, {}, count_running=start.count_running))
            return
        listed, here = processes.listed() or set(), os.getpid()
        followed = {number for family in self._families for number in family.members}
        members = {
            number: each
            for number, each in _facts_of(listed - start.earlier).items()
            if followed.isdisjoint(line := [number, *processes.ancestors_of(number)])
            and (here in line[1 if start.is_meant else 2 :] or _is_left_behind(line, start))
        }
        woken = [
            n for n, was in (start.helpers or {}).items() if n not in followed and processes.time_at_work(n) != was
        ]
        if members := members | _facts_of(woken):
            self._seen = self._seen if self._families else listed
            self._families.append(family := Family(left, members))
            family.sample({})

    def saved(self) -> Saved:
        return [[n, each, family.counters[n]] for family in self._families for n, each in family.members.items()]

    def take_over(self, saved: Saved) -> Work:
        """From a Hermes that has stopped. Returns what they have done since."""
        members = {number: Process(*facts) for number, facts, _ in saved}
        family = Family(
            Call(IN_THE_BACKGROUND, outlasts_its_turn=True), members, {n: Counters(*each) for n, _, each in saved}
        )
        listed = processes.listed() or set()
        alive = [n for n, each in _facts_of(members).items() if each.started == members[n].started]
        work = family.sample(_facts_of([each for n in alive for each in processes.descendants_of(n) or ()]))
        if family.members:
            self._seen, family.recent = self._seen if self._families else listed, (Work.NONE, Work.NONE)
            self._families.append(family)
        return work

    def watch_out_for_the_unseen(self) -> None:
        call = Call(IN_THE_BACKGROUND, outlasts_its_turn=True, is_unseen=True)
        self._families.append(Unseen(call, {}, recent=(Work.RAN, Work.RAN)))

    def end_turn(self, sessions: Collection[str]) -> None:
        for family in self._families:
            if family.call.session in (*sessions, ""):
                family.call = replace(family.call, outlasts_its_turn=True)

    def at_work(self) -> list[Call]:
        """Once after each look. The busiest comes last."""
        if not self._families:
            return []
        listed = processes.listed() or set()
        newborn, self._seen = _facts_of(listed - self._seen), listed
        for family in self._families:
            family.recent = (family.recent[1], family.sample(newborn))
        self._families = [each for each in self._families if each.is_running or any(each.recent)]
        busy = sorted((each for each in self._families if any(each.recent)), key=lambda each: max(each.recent))
        return [self.after(max(each.recent), each.call) for each in busy]

    def after(self, work: Work, call: Call) -> Call:
        if work is Work.RAN:
            return replace(call, wrote_nothing=True, excused=())
        return replace(call, only_printed=work is Work.PRINTED and processes.counts_writes_to(self._home))

    def running(self) -> list[Call]:
        return [each.call for each in self._families if each.is_running]

    def holds(self, path: str) -> bool:
        return any(processes.holds(number, path) for family in self._families for number in family.members)


def started_since(starts: Collection[Start]) -> dict[int, Process]:
    """Hermes's own new children. Theirs are found from these."""
    earlier = [each.earlier for each in starts if each.earlier is not None]
    children = processes.children_of(os.getpid()) if earlier else ()
    return _facts_of([number for number in children if any(number not in each for each in earlier)])


def orphans_from(last_sign: float) -> Saved:
    """What a Hermes may have started between its last sign of life and its death, as a command does that kills it."""
    here, found = [os.getpid(), *processes.ancestors_of(os.getpid())], _facts_of(processes.listed() or ())
    return [
        [number, each, [None, None]]
        for number, each in found.items()
        if number not in here and each.parent in here[1:] and not each.has_a_terminal
        if -SECONDS_BEFORE < processes.started_at(each) - last_sign < SECONDS_AFTER and processes.is_this_users(number)
    ]


def _facts_of(numbers: Collection[int]) -> dict[int, Process]:
    return {number: each for number in numbers if (each := processes.facts_of(number))}


def _is_left_behind(line: list[int], start: Start) -> bool:
    """Of a new process and its ancestors, the oldest that is new too has lost its parent."""
    first = [each for each in line if each not in (start.earlier or ())][-1]
    if not (facts := processes.facts_of(first)) or os.getpid() in line:
        return False
    return start.hands_over or _is_an_orphan(first, facts)


def _is_an_orphan(number: int, facts: Process) -> bool:
    """One is handed to an ancestor of Hermes. So is a window that the user opens, but in another group."""
    is_handed_on = facts.parent in processes.ancestors_of(os.getpid()) and facts.session != os.getsid(0)
    return is_handed_on and not facts.has_a_terminal and processes.is_ours(number)
