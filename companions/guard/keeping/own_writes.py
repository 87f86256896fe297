"""Tells Hermes's own writes from an agent's. Each process that has the guard leaves a dated mark before it writes."""

import contextlib
import hashlib
import os
import threading
import time

from ..homes import names_in
from ..table import CONVERSATIONS
from . import deeds, processes
from .store import CALLS, OWN, Store, leave_sign

# Hermes keeps its checkpoints through git, whose writes no audit hook sees. These marks say that it ran.
GIT_RAN, GIT_TIDIED = "\0ran", "\0tidied"
OPENED = "\0opened"  # a database, to which SQLite then writes unseen
STARTED = "\0started"  # of the home: a Hermes that has the guard, and so leaves marks of its own
REPAIRED = "\0repaired"  # a database, by an undo
PUT_BACK = "\0put back"  # another database, so that a copy from before that undo holds the damage
WANTED = "\0wanted"  # a database that has gone, by a Hermes that is about to begin an empty one
MADE = "\0made"  # a new or rewritten file of a skill, and the home that it is in, while some call runs
BY_EITHER = "\0by either"  # such a file, if it came while two Hermeses ran what cannot be read
UNDOING = "\0undoing"  # stands alone, and goes when that undo ends
DELETING = "\0deleting"  # conversations, at the user's word in the dashboard
CLOSING_SECONDS = 0.02  # between two checks whether Hermes has closed a file
opened_here: set[str] = set()  # the protected databases that this process has opened through Python's own SQLite
opened_by_plugins: set[str] = set()  # the conversations' databases that a plugin's tool may write to in this process


def mark(store: Store, path: str, how: str = "", source: str = "") -> None:
    with contextlib.suppress(OSError):
        leave_sign(place := mark_of(store, path))
        if how:
            with contextlib.suppress(OSError):  # only this needs room
                deeds.add(place, deeds.Deed(time.time_ns(), how, deeds.signature_of(path), deeds.signature_of(source)))
        os.utime(place, ns=(now := time.time_ns(), now))


def mark_as_made(store: Store, path: str) -> None:
    for each in (path, store.homes.root):
        mark(store, each + MADE)


def is_marked_as_made(store: Store, path: str, since_ns: int) -> bool:
    return is_marked(store, path + MADE, since_ns, alone=True)


def was_opened(store: Store, database: str, since_ns: int) -> bool:
    return is_marked(store, database + OPENED, since_ns, alone=True)


def mark_a_write_in_place(store: Store, path: str) -> None:
    """During a call its end is noted too, so that it excuses no later edit."""

    def note_the_end() -> None:
        deadline, last = time.time_ns() + deeds.LONGEST_WRITE_NS, ""
        with contextlib.suppress(OSError):
            while time.time_ns() < deadline:
                time.sleep(CLOSING_SECONDS)
                is_closed = (facts := os.stat(path)).st_size and not processes.is_open_here(facts)
                earlier, last = last, deeds.signature_of(path) if is_closed else ""
                if earlier == last not in ("", old):
                    return deeds.add(mark_of(store, path), deeds.Deed(time.time_ns(), deeds.CLOSED, old))
        return None

    old = deeds.signature_of(path)
    mark(store, path, deeds.OPENED)
    if store.homes.row_of(path) is not CONVERSATIONS and names_in(store.path(CALLS)):
        threading.Thread(target=note_the_end, name="offcuts-guard-write", daemon=True).start()


def explains(store: Store, path: str, since_ns: int) -> bool:
    """Whether Hermes alone has changed the file."""
    return is_marked(store, os.path.dirname(path), since_ns) or deeds.explain(
        mark_of(store, path), path, since_ns, is_a_log=store.homes.row_of(path) is CONVERSATIONS
    )


def is_marked(store: Store, path: str, since_ns: int, *, alone: bool = False) -> bool:
    """The path itself, or a folder above it that was moved or removed as a whole."""
    while True:
        with contextlib.suppress(OSError):
            if os.stat(mark_of(store, path)).st_mtime_ns >= since_ns:
                return True
        if alone or path == (path := os.path.dirname(path)):
            return False


def has_started(store: Store, since_ns: int) -> bool:
    return is_marked(store, store.homes.root + STARTED, since_ns, alone=True)


def place_of_starts(store: Store) -> str:
    """It is made if it has been tidied away, so that the kernel can tell of the next."""
    if not os.path.exists(place := mark_of(store, store.homes.root + STARTED)):
        with contextlib.suppress(OSError):
            leave_sign(place)
            os.utime(place, (1, 1))
    return place


def mark_of(store: Store, path: str) -> str:
    return store.path(OWN, hashlib.sha256(os.fsencode(path)).hexdigest()[:24])
