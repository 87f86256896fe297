"""Learns from the order of the kernel's notifications what one of Hermes's own commands wrote, however it was started.

Each such command has both of Hermes's logs open for writing, from its start to its end.
"""

import contextlib
import os
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..homes import Homes, is_within, real_place
from ..table import PROFILES
from .notifications import (
    ATTRIB,
    CLOSE_READ,
    CLOSE_WRITE,
    CREATE,
    DELETE,
    MODIFY,
    MOVES,
    OPEN,
    OVERFLOW,
    Feed,
    Notifications,
)

LOGS = ("agent.log", "errors.log")
OF_A_HOME = CLOSE_WRITE | MOVES | CREATE | DELETE  # without MODIFY, which each stored message would set off
CHANGES = MODIFY | OF_A_HOME
MOVED_FROM = 0x40


@dataclass
class Visits:
    """Between two looks. A database counts once somebody who had it open for writing has closed it."""

    by_commands: set[str] = field(default_factory=set)
    by_others: set[str] = field(default_factory=set)
    had_a_command: bool = False  # finished or not
    followed: set[str] = field(default_factory=set)  # the databases of which nothing was missed
    had_a_start: bool = False  # of a Hermes that has the guard, and whose logs were known to be open
    renames: list[tuple[str, str]] = field(default_factory=list)  # of profiles, in their order
    times: dict[str, list[tuple[int, int]]] = field(default_factory=dict)  # within which a command wrote each path
    unnoted: dict[str, bool] = field(default_factory=dict)  # what commands wrote, and whether nobody has since

    def renamed(self, path: str) -> str:
        for old, new in self.renames:
            path = new + path[len(old) :] if is_within(path, old) else path
        return path

    def follow_renames(self) -> None:
        """Only a command's count. The kernel goes on naming what is in such a profile by its old path."""
        self.renames = [(old, new) for old, new in self.renames if self.is_by_a_command(old)]
        if self.renames:
            self.by_commands = set(map(self.renamed, self.by_commands.difference(*self.renames)))
            self.by_others = set(map(self.renamed, self.by_others))

    def is_by_a_command(self, path: str) -> bool:
        """The path itself, or a folder above it that was moved or removed as a whole."""
        found = False
        while self.by_commands and path != os.path.dirname(path):
            if path in self.by_others:
                return False
            found, path = found or path in self.by_commands, os.path.dirname(path)
        return found


class Doorkeeper:
    def __init__(self, homes: Homes, notifications: Notifications) -> None:
        self._homes, self._notifications, self._feed = homes, notifications, Feed(notifications)
        self._visits, self._is_spoilt = Visits(), False
        self._folders: set[str] = set()  # of the logs
        self._starts, self._feed_of_starts = "", Feed(notifications)  # of its own, since the store may be on any disk
        self._profiles = self._leaving = ""  # their folder, and the one that has just been moved
        self._open: Counter[str] = Counter()
        self._meanwhile: set[str] = set()  # while both logs were open
        self._calm_ns = 0  # when no command was running
        notifications.overhear = self._hear

    def keep_up(self) -> None:
        """The notifications have no times, so a command is known to have begun after the last such calm."""
        now = time.time_ns()
        self._notifications.deliver()
        self._calm_ns = self._calm_ns if self._is_visited() else now

    def has_a_visitor(self) -> bool:
        self.keep_up()
        return self._is_visited()

    def may_be_at_work_on(self, path: str) -> bool:
        """A command that is still running, and that did not begin only after that path had changed."""
        return self.has_a_visitor() and path not in self._visits.by_others

    def was_just_left(self, database: str) -> bool:
        """Since the last `take`."""
        self._notifications.deliver()
        return database in self._visits.by_others

    def has_only_commands_for(self, path: str) -> bool:
        """Since the last `take`, and all of them have ended."""
        self._notifications.deliver()
        return not (self._is_spoilt or path in self._meanwhile) and self._visits.is_by_a_command(path)

    def forget_the_others_at(self, path: str) -> None:
        """Their writes so far are accounted for."""
        self._visits.by_others.discard(path)
        self._visits.unnoted.pop(path, None)

    def unless_at_work_on(self, path: str) -> Visits | None:
        """So far, if somebody else has changed it and no command that is still running has."""
        self._notifications.deliver()
        return self._visits if path in self._visits.by_others and path not in self._meanwhile else None

    def take(self, databases: Iterable[str], starts: str) -> Visits:
        """What a command has written that is still running counts as anybody's."""
        self._starts, now = starts, time.time_ns()
        with contextlib.suppress(OSError):
            self._feed_of_starts.follow(starts, os.lstat(starts), ATTRIB)
        self._feed.take()
        visits = self._visits
        visits.by_others |= self._meanwhile
        visits.follow_renames()
        if self._is_spoilt:
            visits = Visits()
        self._open, self._meanwhile, self._is_spoilt = Counter(), set(), False
        self._calm_ns, homes = now, self._homes.all()
        self._folders = {real_place(each, "logs") for each in homes}
        self._profiles = real_place(self._homes.root, PROFILES)
        for each in (*homes, self._profiles):
            self._follow(each, OF_A_HOME)
        logs = [self._follow(each, OPEN | CLOSE_WRITE | CLOSE_READ) for each in self._folders]
        databases = (*self._homes.databases(), *databases)
        followed = {each for each in databases if self._follow(each, CLOSE_WRITE) and any(logs)}
        self._visits = Visits(followed=followed)
        return visits

    def _follow(self, path: str, mask: int) -> bool:
        with contextlib.suppress(OSError):
            self._feed.follow(path, os.lstat(path), mask)
            return self._feed.is_possible
        return False

    def _is_visited(self) -> bool:
        return any(all(self._open[os.path.join(each, name)] for name in LOGS) for each in self._folders)

    def _see_a_start(self) -> None:
        """That Hermes marks its own writes from now on, and may run an agent, whose work is no command's."""
        self._visits.had_a_start |= self._is_visited()  # `doctor` loads the guard twice
        for folder in self._folders:
            if all(self._open[each] for each in (os.path.join(folder, name) for name in LOGS)):
                self._open -= Counter(os.path.join(folder, name) for name in LOGS)
        if not self._is_visited():
            self._visits.by_commands |= self._meanwhile
            self._meanwhile = set()

    def _hear(self, path: str, mask: int) -> None:
        self._is_spoilt |= bool(mask & OVERFLOW)
        if mask & MOVES and os.path.dirname(path) == self._profiles:
            if self._leaving and not (mask & MOVED_FROM or os.path.basename(path).startswith(".")):
                self._visits.renames.append((self._leaving, path))
            self._leaving = path if mask & MOVED_FROM else ""
        if path == self._starts:
            self._see_a_start()
        elif os.path.dirname(path) not in self._folders:
            if mask & CHANGES:
                (self._meanwhile if self._open and self._is_visited() else self._visits.by_others).add(path)
                self._visits.unnoted |= {path: False} if path in self._visits.unnoted else {}
        elif os.path.basename(path) in LOGS:
            was_visited = self._is_visited()
            self._open += Counter({path: 1 if mask & OPEN else -1})
            self._visits.had_a_command |= self._is_visited() or bool(mask & CLOSE_WRITE)  # it may have begun earlier
            if was_visited and not self._is_visited():
                (self._visits.by_commands if mask & CLOSE_WRITE else self._visits.by_others).update(self._meanwhile)
                for each in self._meanwhile if mask & CLOSE_WRITE else ():
                    self._visits.times.setdefault(each, []).append((self._calm_ns, time.time_ns()))
                    self._visits.unnoted[each] = True
                self._meanwhile = set()
