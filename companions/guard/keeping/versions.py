"""The versions of a file before and after each of Hermes's saves, for as long as a call may need them."""

import contextlib
import os
import stat
import time
from pathlib import Path

from ..homes import names_in
from ..table import CREDENTIALS, SKILLS
from . import deeds, own_writes
from .areas import DATABASE_FILE
from .deeds import UNKNOWN, Deed
from .store import CALLS, Store, leave_sign

SAVED = "\0saved"  # a file that Hermes always reads; these deeds name copies of its versions
LARGEST_SAVE = 1_000_000  # that Hermes waits for a copy of


def note_save(store: Store, path: str, old: str = UNKNOWN, new: str = UNKNOWN) -> None:
    with contextlib.suppress(OSError):
        leave_sign(place := own_writes.mark_of(store, path + SAVED))
        deeds.add(place, Deed(time.time_ns(), deeds.REPLACED, old, new))


def saves_of(store: Store, path: str, since_ns: int) -> list[Deed]:
    return [each for each in deeds.read(own_writes.mark_of(store, path + SAVED)) if each.at_ns >= since_ns]


def keep_both_versions(store: Store, path: str, draft: str) -> None:
    """While a call runs, so that an undo of its damage can keep just what Hermes has changed."""
    if store.homes.is_always_read(path) and names_in(store.path(CALLS)):
        is_copied = draft and store.homes.row_of(path) is not CREDENTIALS
        note_save(store, path, *(copy_of(each, store) for each in (path, draft) if is_copied))
    elif store.homes.row_of(path) is SKILLS and os.path.basename(path)[0] != "." and names_in(store.path(CALLS)):
        own_writes.mark_as_made(store, path)


def copy_of(path: str, store: Store) -> str:
    """Never of a key, nor of a database, since to read that would drop Hermes's locks on it."""
    if store.homes.row_of(path) is CREDENTIALS or DATABASE_FILE.fullmatch(os.path.basename(path)):
        return UNKNOWN
    with contextlib.suppress(OSError):
        if not os.path.lexists(path):
            return store.put(b"")
        facts = os.lstat(path)
        if stat.S_ISREG(facts.st_mode) and facts.st_size <= LARGEST_SAVE and not store.holds_as_a_key(facts):
            return store.put(Path(path).read_bytes()) if store.has_room() else UNKNOWN
    return UNKNOWN
