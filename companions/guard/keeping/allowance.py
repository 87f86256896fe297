"""The minutes for which the user has lifted the guard."""

import math
import os
import time

from ..errors import GuardError
from . import own_writes
from .journal import ALLOWED, LOCKED, Event, Journal
from .store import Store, remove, write_whole

FILE, USUAL_MINUTES, MOST_MINUTES = "allowed-until", 10, 120


def text_of(store: Store) -> str:
    try:
        with open(store.path(FILE), encoding="ascii") as file:
            return file.read(40)
    except (OSError, ValueError):
        return ""


def minutes_left(store: Store) -> int:
    until = text_of(store).partition(" ")[0]
    left = math.ceil((int(until) - time.time()) / 60) if until.isdecimal() else 0
    return left if 0 < left <= MOST_MINUTES else 0


def allow(store: Store, minutes: int) -> None:
    if not 1 <= minutes <= MOST_MINUTES:
        raise GuardError(f"give a number of minutes from 1 to {MOST_MINUTES}")
    Journal(store).add(Event(ALLOWED, f"You lifted the guard for {minutes} min."))
    own_writes.mark(store, text := f"{int(time.time()) + 60 * minutes} {os.urandom(4).hex()}")
    write_whole(store.path(FILE), text.encode())


def is_the_users(store: Store, text: str) -> bool:
    """Given in a chat or a pane, and not written by a script."""
    return own_writes.is_marked(store, text, 0, alone=True)


def lock(store: Store) -> None:
    was_lifted = minutes_left(store)
    remove(store.path(FILE))
    if was_lifted:
        Journal(store).add(Event(LOCKED, "You put the guard back."))
