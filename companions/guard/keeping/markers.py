"""What each process is watching, on the disk, so that damage can still be undone if that process dies."""

import contextlib
import functools
import json
import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import GuardError
from ..homes import is_within, names_in
from ..table import TOP_LEVEL
from . import holding, identity
from .areas import LINK, Entries, Entry, load_entries, references_in
from .background import Saved, orphans_from
from .conversations.census import Census
from .journal import CHANGED, Journal
from .looks import Look
from .plugin_databases import Glance, Glances
from .rounds import DAY, Call, Waits
from .store import CALLS, LINKS, Store, is_a_link_to, remove


class Marker(NamedTuple):
    began_ns: int
    calls: list[Call]
    areas: Mapping[str, str]  # each one's saved state
    censuses: Mapping[str, Any]
    left_running: Saved
    glances: Glances


class Elsewhere:
    def __init__(self, store: Store, calls: list[Call], areas: Mapping[str, str]) -> None:
        self.calls, self._areas = calls, areas
        self._entries_of = functools.cache(lambda reference: load_entries(reference, store))

    def entry_before(self, path: str) -> Entry | None:
        with contextlib.suppress(GuardError, OSError, ValueError):
            states = (self._entries_of(each) for top, each in self._areas.items() if is_within(path, top))
            return next((each[path] for each in states if path in each), None)
        return None


def own(store: Store) -> str:
    return store.path(CALLS, str(identity.own()))


def leave(
    store: Store,
    began_ns: int,
    calls: Iterable[Call],
    areas: Mapping[str, str],
    censuses: Mapping[str, Census | None],
    left_running: Saved,
    glances: Mapping[str, list[Any]],
) -> None:
    running = [
        [e.tool, [row.key for row in e.excused], e.is_opaque, list(e.asked_about), e.waits, *e.its_own] for e in calls
    ]
    of_plugins = [glances] if glances else []
    content = json.dumps([began_ns, running, areas, censuses, *left_running, *of_plugins]).encode()
    store.with_room(lambda: holding.write(own(store), content))


def touch(store: Store) -> None:
    """Its time then says when this process died."""
    with contextlib.suppress(OSError):
        os.utime(own(store))


def drop_own(store: Store) -> None:
    remove(own(store))
    holding.release(own(store))


def abandon(store: Store) -> None:
    """To whichever Hermes looks next."""
    for each in (own(store), _aside(store)):
        holding.release(each)


def set_aside(store: Store) -> None:
    """The first whose event found no room. It keeps its process's number, and a new name needs no room."""
    with contextlib.suppress(OSError):
        if not os.path.exists(aside := _aside(store)):
            holding.rename(own(store), aside)


def drop_the_one_aside(store: Store) -> None:
    remove(_aside(store))
    holding.release(_aside(store))


def _aside(store: Store) -> str:
    return store.path(CALLS, f"0{identity.own()}")


def abandoned(store: Store, *, with_own: bool) -> Iterator[str]:
    """An earlier process may have had this one's number. Of two that look at once, one takes over all the others'."""
    names = list(filter(str.isdecimal, names_in(store.path(CALLS))))
    yield from (store.path(CALLS, name) for name in names if with_own and int(name) == identity.own())
    with contextlib.ExitStack() as alone:
        others = {store.path(CALLS, name): int(name) for name in names if int(name) != identity.own()}
        dead = [path for path, number in others.items() if not _is_running(number, path)]
        if dead and holding.lock(store.path(CALLS), alone):
            yield from (path for path in dead if not _is_running(others[path], path))


def elsewhere(store: Store) -> Iterator[Elsewhere]:
    """The tool calls that other processes are in."""
    for name in filter(str.isdecimal, names_in(store.path(CALLS))):
        with contextlib.suppress(OSError, ValueError):
            path = store.path(CALLS, name)
            if name[0] != "0" and int(name) != identity.own() and _is_running(int(name), path):
                marker = _load(path)
                calls = [each for each in marker.calls if not (each.is_in_the_background or each.is_a_job)]
                yield Elsewhere(store, calls, marker.areas)


def references_elsewhere(store: Store) -> set[str]:
    """What other processes need in order to tell of their calls, also those that have died."""
    found: set[str] = set()
    for name in (each for each in names_in(store.path(CALLS)) if each.isdecimal() and each != str(identity.own())):
        with contextlib.suppress(GuardError, OSError, ValueError):
            marker = _load(store.path(CALLS, name))
            found |= {each.copy.reference for each in marker.glances.values() if each.copy}
            for reference in marker.areas.values():
                found |= references_in(reference, store)
    return found


def read(store: Store, path: str) -> tuple[Look, list[Call], Saved]:
    marker = _load(path)
    state = {top: load_entries(reference, store) for top, reference in marker.areas.items()}
    if _is_of_a_restored_store(state.values(), store):
        return Look(), [], []
    calls = [each for each in marker.calls if each.waits is not Waits.YES]
    censuses = {database: each and Census(*each) for database, each in marker.censuses.items()}
    may_have_started_one = any(each.is_opaque and not each.is_in_the_background for each in calls)
    unnoted = orphans_from(os.path.getmtime(path)) if may_have_started_one and is_of_this_container(path) else []
    return (
        Look(marker.began_ns, state, censuses, glances=_not_yet_told(marker, store)),
        calls,
        [*unnoted, *marker.left_running],
    )


def _not_yet_told(marker: Marker, store: Store) -> Glances:
    """By a Hermes that was in a call too. What a readable call did to such a database, it has named."""
    if not (marker.glances and any(each.is_opaque for each in marker.calls)):
        return {}
    told = {path for each in Journal(store).since(marker.began_ns) if each.kind == CHANGED for path in each.paths}
    return {path: each for path, each in marker.glances.items() if path not in told}


def is_of_this_container(marker: str) -> bool:
    return identity.process_of(int(os.path.basename(marker))) is not None


def _is_of_a_restored_store(areas: Iterable[Entries], store: Store) -> bool:
    """From a backup that was made during a call. Its links are mere copies, and that call ended long ago."""
    links = {e.reference for entries in areas for e in entries.values() if e.kind == LINK}
    there = [(each, os.lstat(store.path(each))) for each in links if each and os.path.lexists(store.path(each))]
    return bool(there) and not any(is_a_link_to(*each) for each in there)


def _load(path: str) -> Marker:
    began_ns, calls, areas, censuses, *left_running = json.loads(Path(path).read_bytes())
    of_plugins = left_running.pop() if left_running and isinstance(left_running[-1], dict) else {}
    glances = {database: Glance.of(*each) for database, each in of_plugins.items()}
    return Marker(began_ns, [_call_of(*each) for each in calls], areas, censuses, left_running, glances)


def _call_of(
    tool: str, keys: list[str], is_opaque: bool = True, paths: Collection[str] = (), waits: int = 0, *its_own: str
) -> Call:
    rows = {row.key: row for row in TOP_LEVEL.values()}
    return Call(tool, "", [rows[key] for key in keys], paths, is_opaque=is_opaque, waits=Waits(waits), its_own=its_own)


def clear(store: Store, path: str) -> None:
    """With that process's links to the keys, which a newer Hermes minds, unless an event needs them."""
    remove(path)
    process = int(os.path.basename(path))
    held = {each for each in store.links() if each.startswith(f"{LINKS}/{process}-") and each.count("-") == 2}
    if held and process != identity.own():
        for each in held.difference(*(event.references() for event in Journal(store).newest_first())):
            store.drop(each)


def _is_running(number: int, marker: str) -> bool:
    if (is_held := holding.is_held(marker)) is not None:
        return is_held
    with contextlib.suppress(OSError):
        if time.time() - os.stat(marker).st_mtime > DAY:
            return False
        with contextlib.suppress(PermissionError):
            if (process := identity.process_of(number)) and os.name != "nt":  # where this would end it
                os.kill(process, 0)
        return True
    return False
