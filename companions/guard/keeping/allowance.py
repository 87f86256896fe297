"""The minutes for which the user has lifted the guard."""

import math
import os
import re
import time

from ..errors import GuardError
from ..table import NAME, PROFILE, TOP_LEVEL, Row
from . import own_writes
from .journal import ALLOWED, LOCKED, Event, Journal
from .store import Store, remove, write_whole

FILE, USUAL_MINUTES, MOST_MINUTES = "allowed-until", 10, 120
ROUND = "locked-as"


def text_of(store: Store, name: str = FILE) -> str:
    try:
        with open(store.path(name), encoding="ascii") as file:
            return file.read(40)
    except (OSError, ValueError):
        return ""


def rule_for(row: Row, store: Store) -> str:
    """Hermes remembers an answer of "always" by this name, so each `lock` gives it a new one."""
    return ":".join(filter(None, [NAME, row.key, text_of(store, ROUND)]))


def approved_for_good(store: Store, settings: bytes) -> list[str]:
    rules = {rule.decode() for rule in re.findall(rb"plugin_rule:([\w:-]+)", settings)}
    return sorted({row.title for row in (*TOP_LEVEL.values(), PROFILE) if rule_for(row, store) in rules})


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
    store.prepare()
    write_whole(store.path(ROUND), os.urandom(3).hex().encode())
    remove(store.path(FILE))
    if was_lifted:
        Journal(store).add(Event(LOCKED, "You put the guard back."))
