"""Gives up the links to files that are in their place, while no Hermes is at work.

A backup of the user's folder would otherwise hold each key twice, and `tar` would store its real name as a mere link.
"""

import contextlib
import os
import time
from collections.abc import Iterable

from ..homes import names_in
from . import processes
from .areas import LINK, Entries
from .journal import Journal
from .restoring import is_the_linked_file
from .store import CALLS, RESIDENTS, Store

IDLE_SECONDS = 60.0


def note_work(store: Store) -> None:
    """Before a look, so that no other Hermes lets go of what that relies on."""
    with contextlib.suppress(OSError):
        os.utime(store.path(RESIDENTS, str(os.getpid())))


def is_another_at_work(store: Store) -> bool:
    def is_at_work(name: str) -> bool:
        with contextlib.suppress(OSError):
            is_recent = time.time() - os.path.getmtime(store.path(RESIDENTS, name)) < IDLE_SECONDS / 2
            return is_recent and (processes.listed() is None or bool(processes.facts_of(int(name))))
        return False

    others = (name for name in names_in(store.path(RESIDENTS)) if name.isdecimal() and int(name) != os.getpid())
    return bool(names_in(store.path(CALLS))) or any(map(is_at_work, others))


def needed_by_events(store: Store) -> set[str]:
    """Such as the link to a key that a call has moved over another."""
    earlier = ((path, entry) for event in Journal(store).newest_first() for path, entry, _ in event.changes)
    return {e.reference for path, e in earlier if e and e.kind == LINK and not is_the_linked_file(path, e)}


def drop_links(store: Store, areas: Iterable[Entries], needed: set[str]) -> None:
    links = {e.reference: (path, e) for entries in areas for path, e in entries.items() if e.kind == LINK}
    for reference in links.keys() - needed - {""}:
        if is_the_linked_file(*links[reference]):
            with contextlib.suppress(OSError):
                store.drop(reference)
