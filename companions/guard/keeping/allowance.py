"""The minutes for which the user has lifted the guard."""

import math
import os
import time

from ..errors import GuardError
from .journal import ALLOWED, LOCKED, Event, Journal
from .store import Store, remove, write_whole

FILE, USUAL_MINUTES, MOST_MINUTES = "allowed-until", 10, 120
granted_here: set[str] = set()  # so that the watch can tell the user's word from a script's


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
    granted_here.add(text := f"{int(time.time()) + 60 * minutes} {os.urandom(4).hex()}")
    write_whole(store.path(FILE), text.encode())


def lock(store: Store) -> None:
    was_lifted = minutes_left(store)
    remove(store.path(FILE))
    if was_lifted:
        Journal(store).add(Event(LOCKED, "You put the guard back."))
