"""The work that no call waits for: backups, and keeping the store under its cap."""

import contextlib
import json
import os
import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection

from ..errors import GuardError
from ..homes import names_in
from .conversations import edits, packing
from .conversations.backup import newest_backup, purge, top_up
from .conversations.sqlite import is_a_flaw
from .journal import KEPT, Event, Journal
from .store import BACKUPS, COPIES, DRAFT, EVENTS, KNOWN, LINKS, OWN, UNTOLD, Store, remove, write_whole

MOST_EVENTS, LONGEST_SECONDS = 1_000, 30 * 86_400
GRACE_SECONDS = 3_600  # another process may be in a call that began with what this one no longer needs
UNUSED = "unused.json"


def sizes_in(store: Store) -> dict[str, int]:
    """A link costs nothing while the file is still in its place."""
    found = {}
    for folder in (COPIES, LINKS, BACKUPS, EVENTS, KNOWN):
        for place in store.places(folder):
            for name in names_in(place):
                with contextlib.suppress(OSError):
                    facts = os.lstat(os.path.join(place, name))
                    found[f"{folder}/{name}"] = facts.st_size * (folder != LINKS or facts.st_nlink == 1)
    return found


def back_up(store: Store) -> None:
    def has_room() -> bool:
        backups = (os.stat(store.path(BACKUPS, name)).st_size for name in names_in(store.path(BACKUPS)))
        return sum(backups) < store.cap / 2 and store.has_room()

    store.prepare()
    with contextlib.suppress(OSError):
        store.set_room_aside()
    for path in store.homes.databases():
        with contextlib.suppress(sqlite3.Error, OSError):  # the next round tries again, and `status` shows the lag
            try:
                top_up(store, path, has_room)
            except sqlite3.DatabaseError as error:
                packing.unpack_if_spoilt(store, path) if is_a_flaw(error) else None


def pack_backups(store: Store) -> None:
    for path in store.homes.databases():
        with contextlib.suppress(sqlite3.Error, OSError):
            packing.pack(store, path)


def tidy(store: Store, in_use: Collection[str], now: float) -> None:
    events = _events_within(store, in_use, now)
    wanted = set(in_use).union(*(event.references() for event in events))
    unused_since: dict[str, float] = {}
    with contextlib.suppress(OSError, ValueError), open(store.path(UNUSED), "rb") as file:
        unused_since = json.load(file)
    unused = {
        name: unused_since.get(name, now)
        for name in sizes_in(store)
        if name.startswith((COPIES, LINKS)) and name not in wanted
    }
    for name in [name for name, since in unused.items() if now - since > GRACE_SECONDS]:
        with contextlib.suppress(OSError):
            store.drop(name)
        del unused[name]
    with contextlib.suppress(OSError):  # on a full disk, the rest is needed all the more
        write_whole(store.path(UNUSED), json.dumps(unused).encode())
    for folder, seconds in ((OWN, 86_400), (BACKUPS, LONGEST_SECONDS), (KNOWN, LONGEST_SECONDS)):
        for path in (store.path(folder, name) for name in names_in(store.path(folder))):
            with contextlib.suppress(OSError):
                remove(path) if now - os.stat(path).st_mtime > seconds else None
    _drop_old_drafts(store, now)
    for path in store.homes.databases():
        with contextlib.suppress(sqlite3.Error), edits.compared(newest_backup(store, path), path) as comparison:
            comparison.note()
    with contextlib.suppress(GuardError, sqlite3.Error):
        losses = [rows for event in events for rows in Journal(store).rows_of(event)]
        for path in (store.path(BACKUPS, name) for name in names_in(store.path(BACKUPS)) if name.endswith(".db")):
            cells = {cell for rows in losses if rows.backup == path for cell in rows.cells}
            messages = {number for rows in losses if rows.backup == path for number in rows.messages}
            purge(path, now - GRACE_SECONDS, {*messages, *(each.key for each in cells if each.table == "messages")})
            edits.fold(path, now - GRACE_SECONDS, cells)


def _drop_old_drafts(store: Store, now: float) -> None:
    """Of a process that ended while it was copying."""
    for path in (store.path(each, name) for each in ("", COPIES) for name in names_in(store.path(each))):
        with contextlib.suppress(OSError):
            if path.endswith(DRAFT) and now - os.stat(path).st_mtime > GRACE_SECONDS:
                shutil.rmtree(path) if os.path.isdir(path) else remove(path)


def _events_within(store: Store, in_use: Collection[str], now: float) -> list[Event]:
    """Drops the oldest ones. The newest change always stays, and no flood of another sort pushes it out."""
    sizes, kept = sizes_in(store), list[Event]()
    counted = {name for name in sizes if name in in_use or name.startswith((BACKUPS, KNOWN))}
    used, of_each_sort = sum(sizes[name] for name in counted), Counter[object]()
    for event in Journal(store).newest_first():
        added = {f"{EVENTS}/{event.id}", *event.references()} - counted
        sort = (event.can_undo, event.kind == KEPT)
        size, earlier = sum(sizes.get(name, 0) for name in added), of_each_sort[sort]
        fits = not earlier or (used + size <= store.cap and earlier < MOST_EVENTS)
        if not kept or (fits and now - event.at < LONGEST_SECONDS):  # the newest also keeps ids from being reused
            kept.append(event)
            used, counted = used + size, counted | added
            of_each_sort[sort] += 1
        else:
            store.drop(f"{EVENTS}/{event.id}")
            remove(store.path(UNTOLD, str(event.id)))
    return kept
