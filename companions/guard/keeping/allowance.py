"""The minutes for which the user has lifted the guard."""

import hashlib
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
            return file.read(80)
    except (OSError, ValueError):
        return ""


def rule_for(row: Row, store: Store, *, for_a_guest: bool = False) -> str:
    """Hermes remembers an answer of "always" by this name, so each `lock` gives it a new one."""
    return ":".join(filter(None, [NAME, row.key, text_of(store, ROUND), "guests" * for_a_guest]))


def approved_for_good(store: Store, settings: bytes) -> list[str]:
    rules = {rule.decode() for rule in re.findall(rb"plugin_rule:([\w:-]+)", settings)}
    rows = {*TOP_LEVEL.values(), PROFILE}
    for_guests = (f"{row.title} by a guest" for row in rows if rule_for(row, store, for_a_guest=True) in rules)
    return sorted([*(row.title for row in rows if rule_for(row, store) in rules), *for_guests])


def minutes_left(store: Store, profile: str = "") -> int:
    """For that profile's agent, or else for any."""
    until, _, only_for, *_ = [*text_of(store).split(" "), "", ""]
    left = math.ceil((int(until) - time.time()) / 60) if until.isdecimal() else 0
    is_anothers = profile and only_for not in ("", _sign_of(profile))
    return left if 0 < left <= MOST_MINUTES and not is_anothers else 0


def _sign_of(profile: str) -> str:
    return hashlib.sha256(os.fsencode(os.path.realpath(profile))).hexdigest()[:12] if profile else ""


def allow(store: Store, minutes: int, profile: str = "") -> None:
    """For that profile's agent, or else for all."""
    if not 1 <= minutes <= MOST_MINUTES:
        raise GuardError(f"give a number of minutes from 1 to {MOST_MINUTES}")
    Journal(store).add(Event(ALLOWED, f"You lifted the guard for {minutes} min."))
    own_writes.mark(store, text := f"{int(time.time()) + 60 * minutes} {os.urandom(4).hex()} {_sign_of(profile)}")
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
