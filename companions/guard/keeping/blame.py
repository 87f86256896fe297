"""Whose call it was, when several chats or several Hermeses were at work at once.

A change belongs to the call that was foreseen to make it, or else to those that run what the guard cannot read.
"""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

from ..errors import GuardError
from ..homes import is_within
from . import markers
from .areas import is_same
from .findings import Findings
from .journal import CHANGED, KEPT, UNDONE, Change, Event, Journal
from .rounds import Call, Waits
from .store import EMPTY, Store
from .versions import saves_of

WAITING, UNLIKELY, ASKED_ABOUT, POSSIBLE, FORESEEN = range(5)


class Share(NamedTuple):
    suspects: Sequence[Call]  # the last is named
    found: Findings
    is_in_doubt: bool = False  # between two agents
    is_anothers: bool = False  # a Hermes in another process tells of it


class Others(NamedTuple):
    running: list[markers.Elsewhere]
    events: list[Event]


class Blame:
    """For the calls between two looks. `own` has the newest events of this process."""

    def __init__(self, store: Store, calls: Sequence[Call], since_ns: int, own: Collection[int]) -> None:
        self._store, self._calls, self._since_ns, self._own = store, calls, since_ns, own

    @cached_property
    def _others(self) -> Others:
        """The markers first, since a Hermes records its event before it drops its marker."""
        running = list(markers.elsewhere(self._store))
        with contextlib.suppress(GuardError):
            recent = Journal(self._store).since(self._since_ns)
            return Others(running, [each for each in recent if each.id not in self._own])
        return Others(running, [])

    def take_what_is_recorded(self, found: Findings, *, whoever_did_it: bool) -> list[Event]:
        """By another Hermes. Returns those of its events that these calls may just as well have caused."""
        recorded: dict[str, list[tuple[Change, Event]]] = {}
        for each in self._others.events if found.changes else ():
            for step in each.changes:
                recorded.setdefault(step.path, []).append((step, each))
        settled, shared = set[Change](), dict[int, Event]()
        for change in found.changes:
            steps, ours = recorded.get(change.path, []), self._suspicion_of(change.path)
            step, event = next((each for each in steps if self._is_the_last_harm(each[0], change)), (change, None))
            if not event:
                continue
            if whoever_did_it or ours < POSSIBLE:
                settled.add(change)
            elif _lead_back(steps, change._replace(after=step.after)) and (event.kind == KEPT or ours == POSSIBLE):
                settled.add(change)
                shared |= {event.id: event} if event.kind == CHANGED and not event.was_foreseen else {}
        found.take(settled.__contains__)
        return list(shared.values())

    def take_recorded_rows(self, found: Findings) -> list[Event]:
        """The same for what a database has lost, also if that has been undone since."""
        events = self._others.events if found.losses else []
        undone, shared = {each.undoes for each in events}, []
        for event in (each for each in events if each.kind in (CHANGED, UNDONE)):
            with contextlib.suppress(GuardError):
                for theirs in (each for each in Journal(self._store).rows_of(event) if not each.were_added):
                    if (ours := self._suspicion_of(theirs.database)) <= POSSIBLE:
                        left = [each.without(theirs, is_undone=event.id in undone) for each in found.losses]
                        is_shared = left != list(found.losses) and ours == POSSIBLE and event.id not in undone
                        shared += [event] * (is_shared and event.kind == CHANGED and not event.was_foreseen)
                        found.losses = [each for each in left if each]
        return shared

    def _is_the_last_harm(self, step: Change, change: Change) -> bool:
        """Since that step, the file was at most saved by Hermes, or made anew by another than these calls."""
        if step.after == change.after or not change.after:
            return step.after == change.after
        version, left = change.after.reference, step.after.reference if step.after else EMPTY
        for save in reversed(saves_of(self._store, change.path, self._since_ns)):
            if save.new == version and (version := save.old) == left:
                return True
        return not step.after and self._suspicion_of(change.path) < POSSIBLE

    @property
    def sessions(self) -> set[str]:
        """Of the agents that run what cannot be read."""
        calls = (each for each in self._calls if not (each.is_a_job or each.is_in_the_background))
        return {each.session for each in calls if _suspicion(each, "") == POSSIBLE}

    def shares(self, found: Findings) -> Iterator[Share]:
        if not (found.changes or found.losses or found.wipes):
            return
        has_a_rival = self._has_a_rival(found)
        found.take(self._will_be_told_elsewhere)
        if not (has_a_rival or _is_several_agents(self._calls)):
            yield Share(self._calls if self._calls[-1].is_a_job else self._calls[-1:], found)
            return
        for call in self._calls:
            yield Share([call], found.take(partial(self._is_its_own, call)))
        database = next(iter([*(each.database for each in found.losses), *found.restored]), "")
        worst = self._suspicion_of(database)
        suspects = [each for each in self._calls if _suspicion(each, database) == worst]
        if has_a_rival and worst <= UNLIKELY and not found.restored:
            yield Share(suspects, replace(found, changes=[], moves=[]), is_anothers=True)
            found = Findings(found.changes, moves=found.moves, since_ns=found.since_ns)
        yield Share(suspects, found, is_in_doubt=(has_a_rival and worst != FORESEEN) or _is_several_agents(suspects))

    def _is_its_own(self, call: Call, change: Change) -> bool:
        return _suspicion(call, change.path) == self._suspicion_of(change.path) in (ASKED_ABOUT, FORESEEN)

    def _suspicion_of(self, path: str) -> int:
        return max(_suspicion(each, path) for each in self._calls)

    def _has_a_rival(self, found: Findings) -> bool:
        """A call in another process that may have done it."""
        paths = {*(each.path for each in found.changes), *(each.database for each in found.losses)}
        told = (each for each in self._others.events if each.kind == CHANGED and each.id > max(self._own, default=0))
        running = (call for each in self._others.running for call in each.calls)
        return any(not paths.isdisjoint(each.paths) for each in told) or any(
            _suspicion(e, "") == POSSIBLE for e in running
        )

    def _will_be_told_elsewhere(self, change: Change) -> bool:
        """By a likelier call that is still running, and whose own look before had the file as it was."""
        ours = self._suspicion_of(change.path)
        likelier = (e for e in self._others.running if any(_suspicion(call, change.path) > ours for call in e.calls))
        return any(is_same(each.entry_before(change.path), change.before) for each in likelier)


def _suspicion(call: Call, path: str) -> int:
    if call.waits is Waits.YES:
        return WAITING
    if (call.foresaw(path) or any(is_within(path, each) for each in call.its_own)) and not call.waits:
        return FORESEEN
    if call.is_opaque and not (call.wrote_nothing or call.only_printed):
        return POSSIBLE
    return ASKED_ABOUT if call.foresaw(path) else UNLIKELY


def _lead_back(steps: Sequence[tuple[Change, Event]], change: Change) -> bool:
    """Newest first. Otherwise something happened to the file that none of them could undo."""
    version = change.after
    for step, _ in steps:
        version = step.before if is_same(step.after, version) else version
        if is_same(version, change.before):
            return True
    return False


def _is_several_agents(calls: Sequence[Call]) -> bool:
    return len({each.session for each in calls} - {""}) > 1
