"""Whether any running Hermes can have written to the conversations. If none can, no edit there is Hermes's own."""

import contextlib
import gc
import operator
import os
import sys
import weakref
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any, NamedTuple, TypeVar

from ...homes import names_in
from .. import holding, identity, processes
from ..store import RESIDENTS, Store, leave_sign, remove
from .sqlite import value_of

CLASS = "SessionDB"  # through which a Hermes writes for as long as it runs
HAS_GIVEN_UP = ("_db_replaced", "_db_wal_generation_lost")
IN_ANOTHER_CONTAINER = 0  # in place of a process id
PAGE_BYTES = 4096  # no commit is smaller
COMMIT_SECONDS = 0.02  # newer builds store their counters on another thread, just as a call begins
Value = TypeVar("Value")
_writers: "weakref.WeakSet[Any]" = weakref.WeakSet()


class Version(NamedTuple):
    data: int  # which any other connection's commit changes
    schema: int  # which a VACUUM changes too


class Pulse(NamedTuple):
    own: dict[int, int] | None = None  # how many rows each connection in this process has changed, if that is known
    others: Mapping[int, int | None] = {}  # how many bytes each other Hermes has written, to any file
    versions: Mapping[int, Version] = {}  # as some of those connections see them


def own_sign(store: Store) -> str:
    return store.path(RESIDENTS, str(identity.own()))


def move_in(store: Store) -> None:
    with contextlib.suppress(OSError):
        leave_sign(own_sign(store))
        holding.take(own_sign(store))


def move_out(store: Store) -> None:
    holding.release(own_sign(store))


def is_alive(store: Store, number: int) -> bool:
    if process := identity.process_of(number):
        return bool(processes.facts_of(process))
    return bool(holding.is_held(store.path(RESIDENTS, str(number))))


def note_writer(frame: FrameType | None) -> None:
    """Among the callers of a new connection."""
    while frame:
        if frame.f_code.co_varnames[:1] == ("self",) and type(owner := frame.f_locals.get("self")).__name__ == CLASS:
            return _writers.add(owner)
        frame = frame.f_back
    return None


def find_earlier_writers() -> None:
    """Those that Hermes made before it loaded the guard."""
    if kind := getattr(sys.modules.get("hermes_state"), CLASS, None):
        _writers.update(each for each in gc.get_referrers(kind) if type(each) is kind)


def pulse(store: Store, patience: float = 0.0) -> Pulse:
    written = others(store)
    return Pulse(_of_each_connection(list(_writers), operator.attrgetter("total_changes"), patience), written)


def versions(path: str) -> Mapping[int, Version]:
    def version(connection: Any) -> Version:
        return Version(*(value_of(connection, f"PRAGMA {each}_version") for each in Version._fields))

    return _of_each_connection(_writers_to(path), version, 0.0) or {}


def _writers_to(path: str) -> list[Any]:
    return [each for each in list(_writers) if os.path.realpath(getattr(each, "db_path", path)) == path]


def has_given_up(path: str) -> bool:
    """From 0.21, a Hermes that has once missed its database writes no more to it."""
    return any(getattr(each, flag, False) for each in _writers_to(path) for flag in HAS_GIVEN_UP)


def others(store: Store) -> dict[int, int | None]:
    """By process id. All those in other containers, of whom nothing is known but that they live, count as one."""
    found: dict[int, int | None] = {}
    for number in {int(name) for name in names_in(store.path(RESIDENTS)) if name.isdecimal()} - {identity.own()}:
        process = identity.process_of(number)
        written = processes.bytes_written(process) if process else None
        if written is not None or is_alive(store, number):
            found[process or IN_ANOTHER_CONTAINER] = written
        else:
            with contextlib.suppress(OSError):
                remove(store.path(RESIDENTS, str(number)))
    return found


def _of_each_connection(writers: list[Any], ask: Callable[[Any], Value], patience: float) -> dict[int, Value] | None:
    """Under Hermes's lock, if that is free: it is held until a commit, and while the connection is closed."""
    found = {}
    try:
        for writer in writers:
            if not writer._lock.acquire(timeout=patience):
                return None
            try:
                if writer._conn is not None:
                    found[id(writer._conn)] = ask(writer._conn)
            finally:
                writer._lock.release()
    except Exception:  # a build that keeps its connection in another way
        return None
    return found or None


def has_written_here(before: Pulse, after: Pulse) -> bool:
    return before.own is None or before.own != after.own


def may_have_written(before: Pulse, after: Pulse) -> bool:
    return has_written_here(before, after) or _may_have_written_elsewhere(before, after)


def was_alone(before: Pulse, after: Pulse) -> bool | None:
    """The one connection of Hermes's that wrote. False if it saw a commit of rows that no Hermes can have made."""
    was, now = before.own or {}, after.own or {}
    writers = [each for each in was.keys() | now.keys() if was.get(each) != now.get(each)]
    if not (was and now) or len(writers) != 1:
        return None
    old, new = (each.versions.get(writers[0]) for each in (before, after))
    if old and old == new:
        return True
    return (
        False if old and new and old.schema == new.schema and not _may_have_written_elsewhere(before, after) else None
    )


def _may_have_written_elsewhere(before: Pulse, after: Pulse) -> bool:
    def was_quiet(number: int) -> bool:
        was, now = before.others.get(number), after.others.get(number)
        return was is not None and now is not None and 0 <= now - was < PAGE_BYTES

    alive = {number for each in (before, after) for number, written in each.others.items() if written is not None}
    is_unknown = IN_ANOTHER_CONTAINER in before.others or bool(after.others.keys() - alive)
    return is_unknown or not all(map(was_quiet, alive))
