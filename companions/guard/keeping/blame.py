"""Whose call it was, when several chats or several Hermeses were at work at once.

A change belongs to the call that was foreseen to make it, or else to those that run what the guard cannot read.
"""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

from ..errors import GuardError
from . import markers
from .areas import is_same
from .findings import Findings
from .journal import CHANGED, KEPT, Change, Event, Journal
from .rounds import Call
from .store import Store

UNLIKELY, POSSIBLE, FORESEEN = range(3)


class Share(NamedTuple):
    suspects: Sequence[Call]  # the last is named
    found: Findings
    is_in_doubt: bool = False  # between two agents
    is_anothers: bool = False  # a Hermes in another process tells of it


class Others(NamedTuple):
    running: list[markers.Elsewhere]
    events: list[Event]


class Blame:
    """For the calls between two looks. Events up to `own_up_to` may be this process's own."""

    def __init__(self, store: Store, calls: Sequence[Call], since_ns: int, own_up_to: int) -> None:
        self._store, self._calls, self._since_ns, self._own_up_to = store, calls, since_ns, own_up_to

    @cached_property
    def _others(self) -> Others:
        """The markers first, since a Hermes records its event before it drops its marker."""
        running, newest = list(markers.elsewhere(self._store)), Journal(self._store).newest_first()
        with contextlib.suppress(GuardError):
            return Others(running, list(itertools.takewhile(lambda each: each.at * 1e9 > self._since_ns, newest)))
        return Others(running, [])

    def drop_what_is_recorded(self, found: Findings, *, whoever_did_it: bool) -> None:
        """By another Hermes. Each tells its own user of what either may have done."""

        def is_settled(change: Change) -> bool:
            return any(
                whoever_did_it or each.kind == KEPT or POSSIBLE + each.was_foreseen > self._suspicion_of(change.path)
                for each in recorded.get((change.path, change.after), ())
            )

        recorded: dict[object, list[Event]] = {}
        for event in self._others.events if found.changes else ():
            for path, _, after in event.changes:
                recorded.setdefault((path, after), []).append(event)
        found.take(is_settled)

    def shares(self, found: Findings) -> Iterator[Share]:
        if not (found.changes or found.losses or found.wipes):
            return
        has_a_rival = self._has_a_rival(found)
        found.take(self._will_be_told_elsewhere)
        if not (has_a_rival or _is_several_agents(self._calls)):
            yield Share(self._calls[-1:], found)
            return
        for call in self._calls:
            yield Share([call], found.take(partial(_is_foreseen, call)))
        database = next(iter([*(each.database for each in found.losses), *found.restored]), "")
        worst = self._suspicion_of(database)
        suspects = [each for each in self._calls if _suspicion(each, database) == worst]
        if has_a_rival and worst == UNLIKELY and not found.restored:
            yield Share(suspects, replace(found, changes=[], moves=[]), is_anothers=True)
            found = Findings(found.changes, moves=found.moves, since_ns=found.since_ns)
        yield Share(suspects, found, is_in_doubt=(has_a_rival and worst != FORESEEN) or _is_several_agents(suspects))

    def _suspicion_of(self, path: str) -> int:
        return max(_suspicion(each, path) for each in self._calls)

    def _has_a_rival(self, found: Findings) -> bool:
        """A call in another process that may have done it."""
        paths = {*(each.path for each in found.changes), *(each.database for each in found.losses)}
        told = (each for each in self._others.events if each.kind == CHANGED and each.id > self._own_up_to)
        running = (call for each in self._others.running for call in each.calls)
        return any(not paths.isdisjoint(each.paths) for each in told) or any(each.is_opaque for each in running)

    def _will_be_told_elsewhere(self, change: Change) -> bool:
        """By a likelier call that is still running, and whose own look before had the file as it was."""
        ours = self._suspicion_of(change.path)
        likelier = (e for e in self._others.running if any(_suspicion(call, change.path) > ours for call in e.calls))
        return any(is_same(each.entry_before(change.path), change.before) for each in likelier)


def _suspicion(call: Call, path: str) -> int:
    if call.foresaw(path):
        return FORESEEN
    return POSSIBLE if call.is_opaque and not (call.wrote_nothing or call.only_printed) else UNLIKELY


def _is_foreseen(call: Call, change: Change) -> bool:
    return call.foresaw(change.path)


def _is_several_agents(calls: Sequence[Call]) -> bool:
    return len({each.session for each in calls} - {""}) > 1
