"""Gives up the links that no undo needs, while no Hermes is at work.

A backup of the user's folder would otherwise hold each key twice, and `tar` would store its real name as a mere link.
"""

import contextlib
import os
import shutil
import time

from ..homes import names_in
from . import identity, own_writes, processes
from .areas import DATABASE_FILE, LINK, is_same
from .conversations import residents
from .journal import UNDONE, Journal
from .restoring import is_the_linked_file
from .store import CALLS, COPIES, DRAFT, EVENTS, LINKS, PARTING, RESIDENTS, Store, remove

IDLE_SECONDS, AFTER_A_TURN_SECONDS = 60.0, 3.0


def note_work(store: Store, *, is_over: bool = False) -> None:
    """Before a look, so that no other Hermes lets go of what that relies on."""
    with contextlib.suppress(OSError):
        os.utime(residents.own_sign(store), (1, 1) if is_over else None)


def needed_by_events(store: Store) -> set[str]:
    """The links to files that are not in their place, and to those that a change which still stands has taken."""
    needed = set()
    for event, is_undone in Journal(store).history():
        for change in event.changes:
            is_taken = not (is_undone or change.is_only_of_the_mode or DATABASE_FILE.fullmatch(change.path))
            for entry in (each for each in (change.before, change.after) if each and each.kind == LINK):
                is_away = not is_the_linked_file(change.path, entry) or os.path.realpath(change.path) != change.path
                if is_away or (is_taken and not is_same(change.after, entry) and event.kind != UNDONE):
                    needed.add(entry.reference)
    return needed


def let_go(store: Store, needed: set[str] | None = None) -> bool:
    """They are renamed first, and get their names back if a Hermes has begun to work just then."""
    note_work(store, is_over=True)
    if _is_anybody_at_work(store):
        return False
    needed, names = needed_by_events(store) if needed is None else needed, {}
    for folder in store.places(LINKS):
        for name in (each for each in names_in(folder) if f"{LINKS}/{each}" not in needed):
            with contextlib.suppress(OSError):
                os.rename(link := os.path.join(folder, name), parting := os.path.join(folder, PARTING + name))
                names[parting] = link
    may_go = not _is_anybody_at_work(store)
    for parting, link in names.items():
        with contextlib.suppress(OSError):
            if not may_go:
                os.rename(parting, link)
            remove(parting)  # which stays if both were one file
    if may_go:
        _separate_the_spares(store)
    return may_go


def _separate_the_spares(store: Store) -> None:
    """Each becomes a copy where there is room, so that the home can be taken out of an archive without the store."""
    draft = os.path.join(store.homes.spare, f".{identity.own()}{DRAFT}")
    for folder in (COPIES, EVENTS):
        for spare, main in (store.places(f"{folder}/{name}") for name in names_in(store.places(folder)[0])):
            with contextlib.suppress(OSError):
                facts = os.lstat(spare)
                if facts.st_nlink > 1 and os.path.samefile(spare, main) and store.has_room(facts.st_size):
                    shutil.copy2(main, draft)
                    if os.path.samefile(spare, main):  # unless it has been dropped or rewritten meanwhile
                        os.replace(draft, spare)
    with contextlib.suppress(OSError):
        remove(draft)


def _is_anybody_at_work(store: Store) -> bool:
    def is_at_work(name: str) -> bool:
        with contextlib.suppress(OSError):
            is_recent = os.path.getmtime(store.path(RESIDENTS, name)) > since
            return is_recent and (processes.listed() is None or residents.is_alive(store, int(name)))
        return False

    since = time.time() - IDLE_SECONDS / 2
    is_undoing = own_writes.is_marked(store, own_writes.UNDOING, int(since * 1e9), alone=True)
    signs = filter(str.isdecimal, names_in(store.path(RESIDENTS)))
    return is_undoing or bool(names_in(store.path(CALLS))) or any(map(is_at_work, signs))
