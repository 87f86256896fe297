"""The work that no call waits for: backups, and keeping the store under its cap."""

import contextlib
import itertools
import json
import os
import shutil
import sqlite3
import time
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from ..errors import GuardError
from ..homes import names_in
from ..table import DATABASE
from ..wording import megabytes
from . import markers
from .conversations import edits, packing
from .conversations.backup import newest_backup, purge, top_up
from .conversations.sqlite import is_a_flaw
from .journal import CHANGED, KEPT, Event, Journal
from .store import (
    BACKUPS,
    COPIES,
    DRAFT,
    EVENTS,
    KNOWN,
    LEAST_FREE_BYTES,
    LINKS,
    OWN,
    Store,
    remove,
    write_whole,
)

MOST_EVENTS, LONGEST_SECONDS = 1_000, 30 * 86_400
GRACE_SECONDS = 3_600  # another process may be in a call that began with what this one no longer needs
UNUSED = "unused.json"
YOUNG_SECONDS = 5  # a look or an undo may not have recorded yet that it needs such a copy
RAISE_THE_CAP = "`plugins.entries.offcuts-guard.settings.most_megabytes` raises the cap."
BACKUP_IS_FULL = (
    f"The backup has filled its half of the guard's {{}}, so new messages could not come back. {RAISE_THE_CAP}"
)
DISK_IS_FULL = "The guard's disk has under {} free, so new messages and edits are not copied, and could not come back."
DROPPED = f"To stay within {{}}, the guard is dropping its oldest changes, which cannot be undone then. {RAISE_THE_CAP}"


def sizes_in(store: Store) -> dict[str, int]:
    """A link costs nothing while the file is still in its place."""
    found, seen = Counter[str](), set()
    for folder in (COPIES, LINKS, BACKUPS, EVENTS, KNOWN):
        for place in store.places(folder):
            for name in names_in(place):
                with contextlib.suppress(OSError):
                    facts = os.lstat(os.path.join(place, name))
                    takes_room = facts.st_nlink == 1 or not (folder == LINKS or (facts.st_dev, facts.st_ino) in seen)
                    found[f"{folder}/{name}"] += facts.st_size * takes_room
                    seen.add((facts.st_dev, facts.st_ino))
    return found


def why_there_is_no_room(store: Store) -> str:
    """For the backup. Empty if there is some."""
    backups = (os.stat(store.path(BACKUPS, name)).st_size for name in names_in(store.path(BACKUPS)))
    if sum(backups) >= store.cap / 2:
        return BACKUP_IS_FULL.format(megabytes(store.cap))
    return (
        "" if store.has_room() or not os.path.isdir(store.path()) else DISK_IS_FULL.format(megabytes(LEAST_FREE_BYTES))
    )


def back_up(store: Store) -> None:
    def has_room() -> bool:
        return not why_there_is_no_room(store)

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


class Tidied(NamedTuple):
    surplus: set[str]  # what nothing needs, if the store is over its cap
    newest: int  # of the events that were considered
    has_dropped_a_change: bool  # for want of room, and one that was neither quiet nor undone


def tidy(store: Store, in_use: Collection[str], now: float) -> Tidied:
    events, has_dropped_a_change = _events_within(store, in_use, now)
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
            messages = {e for rows in losses if rows.backup == path for e in (*rows.messages, *rows.other_messages)}
            purge(path, now - GRACE_SECONDS, {*messages, *(each.key for each in cells if each.table == "messages")})
            edits.fold(path, now - GRACE_SECONDS, cells)
    is_over = sum(sizes_in(store).values()) > store.cap
    return Tidied(set(unused) if is_over else set(), events[0].id if events else 0, has_dropped_a_change)


def drop_the_surplus(store: Store, tidied: Tidied, in_use: Collection[str]) -> None:
    """Without the hour's grace, and so between two looks."""
    later = itertools.takewhile(lambda each: each.id > tidied.newest, Journal(store).newest_first())
    for name in tidied.surplus.difference(
        in_use, markers.references_elsewhere(store), *(e.references() for e in later)
    ):
        with contextlib.suppress(GuardError, OSError):
            facts = os.lstat(store.find(name))
            if (facts.st_nlink == 1 or name.startswith(COPIES)) and time.time() - facts.st_mtime > YOUNG_SECONDS:
                store.drop(name)


def _drop_old_drafts(store: Store, now: float) -> None:
    """Of a process that ended while it was copying."""
    folders = (*store.places(""), store.path(COPIES))
    for path in (os.path.join(each, name) for each in folders for name in names_in(each)):
        with contextlib.suppress(OSError):
            if path.endswith(DRAFT) and now - os.stat(path).st_mtime > GRACE_SECONDS:
                shutil.rmtree(path) if os.path.isdir(path) else remove(path)


def _events_within(store: Store, in_use: Collection[str], now: float) -> tuple[list[Event], bool]:
    """Drops the oldest ones. The newest change always stays, and no flood of another sort pushes it out."""
    sizes, kept, has_dropped_a_change = sizes_in(store), list[Event](), False
    counted = {name for name in sizes if name in in_use or name.startswith((BACKUPS, KNOWN))}
    used, of_each_sort = sum(sizes[name] for name in counted), Counter[object]()
    for event, is_undone in Journal(store).history():
        added = {f"{EVENTS}/{event.id}", *event.references()} - counted
        sort, stands = (event.can_undo, event.kind == KEPT), event.kind == CHANGED and event.can_undo and not is_undone
        size, earlier = sum(sizes.get(name, 0) for name in added), of_each_sort[sort]
        has_room = used + size <= store.cap or (stands and _took_conversations(event))
        fits, is_recent = not earlier or (has_room and earlier < MOST_EVENTS), now - event.at < LONGEST_SECONDS
        if not kept or (fits and is_recent):  # the newest also keeps ids from being reused
            kept.append(event)
            used, counted = used + size, counted | added
            of_each_sort[sort] += 1
        else:
            has_dropped_a_change |= stands and is_recent and not has_room
            store.drop(f"{EVENTS}/{event.id}")
            Journal(store).mark_told(event)
    return kept, has_dropped_a_change


def _took_conversations(event: Event) -> bool:
    """To keep those takes no more room than they had before."""
    return bool(event.rows) or any(os.path.basename(each.path) == DATABASE for each in event.changes)
