"""The databases among the protected files, other than the conversations'.

Only SQLite reads and writes them, since to open and close one in any other way would drop Hermes's locks on it.
"""

import contextlib
import json
import os
import re
import sqlite3
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import GuardError
from ..table import CREDENTIALS, DATABASE_ENDINGS, SIDE_FILES
from .areas import DATA, SETTLING_NS, Entries, Entry, seal_of
from .conversations.sqlite import (
    connected,
    is_a_flaw,
)
from .processes import is_open_here
from .store import DATABASE_HEADER, DRAFT, EMPTY, Store, remove, write_whole

DATABASES = "databases"  # their name among the areas of a state
LARGEST_COPY = 32_000_000  # a call waits for the copy, each time that one has changed
SHARE_FOR_AN_UNDO = 8  # of the cap, that a copy may take for which no call waits
PASSING_SECONDS = 1.0
MAY_HOLD_KEYS = re.compile(r"(?i).*(?:token|credential|secret|oauth|cookie|crypto).*")
STILL_OPEN = "Hermes has it open; undo again from the shell, when Hermes has stopped"
JUST_WRITTEN = (
    "its program wrote to it just then, and that would have been lost;"
    " undo again, and if it is always that busy, quit Hermes and undo from the shell"
)


class JustWrittenError(GuardError):
    pass


class Databases:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.entries: Entries = {}
        self._unsettled: set[str] = set()

    def scan(self, paths: Iterable[str]) -> Entries:
        entries, unsettled = {}, set()
        for path in paths:
            with contextlib.suppress(OSError):
                (seal, changed_at), known = seal_and_time(path), self.entries.get(path)
                if time.time_ns() - changed_at <= SETTLING_NS:
                    unsettled.add(path)
                is_known = known and known.seal == seal and path not in self._unsettled
                is_kept = known and os.path.exists(self._store.path(known.reference))
                entries[path] = known if known and is_known and is_kept else entry_now(self._store, path)
        self.entries, self._unsettled = self.entries if entries == self.entries else entries, unsettled
        return self.entries

    def saved(self) -> str:
        return self._store.put(json.dumps(self.entries).encode())


def seal_and_time(path: str) -> tuple[str, int]:
    """A reader makes an empty log, and that is no change."""
    files = [os.lstat(path)]
    with contextlib.suppress(OSError):
        files += [facts for facts in [os.lstat(f"{path}-wal")] if facts.st_size]
    return "-".join([*map(seal_of, files), str(files[0].st_ino)]), max(each.st_mtime_ns for each in files)


def entry_now(store: Store, path: str, *, for_an_undo: bool = False) -> Entry:
    entry = Entry(DATA, "", 0, seal_and_time(path)[0])
    is_a_key = store.homes.row_of(path) is CREDENTIALS or MAY_HOLD_KEYS.fullmatch(os.path.basename(path))
    largest = max(LARGEST_COPY, store.cap // SHARE_FOR_AN_UNDO * for_an_undo)
    if is_a_key or entry.size > largest or not store.has_room(2 * entry.size):
        return entry
    with contextlib.suppress(sqlite3.Error, OSError):
        return entry._replace(reference=store.put(_content_of(path, store)))
    return entry


def nothing(store: Store) -> Entry:
    """What is left of one that was deleted."""
    return Entry(DATA, store.put(b""), 0, "0-0")


def is_too_large(path: str) -> bool:
    """For a call to wait for its copy."""
    with contextlib.suppress(OSError):
        return path.endswith(DATABASE_ENDINGS) and Entry(DATA, "", 0, seal_and_time(path)[0]).size > LARGEST_COPY
    return False


def entry_to_replace(store: Store, path: str) -> Entry:
    """A spoilt file cannot be read while it is open here, so an undo waits for a passing reader."""
    entry = entry_now(store, path, for_an_undo=True)
    is_unread = entry.reference == EMPTY and entry.size
    is_free_now = is_unread and not _stays_open_here(os.stat(path))
    return entry_now(store, path, for_an_undo=True) if is_free_now else entry


@contextlib.contextmanager
def reading(path: str, seconds: float) -> Iterator[sqlite3.Connection]:
    # To read one that nobody has open in the usual way would leave a journal beside it.
    is_idle = not (any(os.path.exists(path + side) for side in SIDE_FILES) or is_open_here(os.stat(path)))
    seal = seal_and_time(path)
    try:
        with connected(path, "ro" + "&immutable=1" * is_idle, seconds) as source:
            source.execute("BEGIN")
            source.execute("SELECT count(*) FROM sqlite_master")  # fails if it is busy, where a backup would wait
            yield source
    finally:
        if is_idle and seal_and_time(path) != seal:  # no lock kept the writer out, so what was read may be torn
            raise BlockingIOError("it was written while it was read")


def copy_to(copy: str, path: str, *, durable: bool = False) -> None:
    with reading(path, 0.2) as source, connected(copy, "rwc") as target:
        target.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
        source.backup(target)


def _content_of(path: str, store: Store) -> bytes:
    try:
        with tempfile.TemporaryDirectory(DRAFT, ".", store.path()) as folder:
            copy_to(copy := os.path.join(folder, "copy"), path)
            return Path(copy).read_bytes()
    except sqlite3.DatabaseError as error:
        if not is_a_flaw(error):
            raise
        return b"" if is_open_here(os.stat(path)) else Path(path).read_bytes()


def _stays_open_here(facts: os.stat_result) -> bool:
    """The guard's own backup has it open for a moment, on another thread."""
    deadline = time.monotonic() + PASSING_SECONDS
    while (is_open := is_open_here(facts)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return is_open


def is_no_database(path: str) -> bool:
    """Its file alone, since a log beside it may still answer for a while."""
    try:
        with connected(path, "ro&immutable=1") as database:
            database.execute("SELECT count(*) FROM sqlite_master")
    except sqlite3.Error as error:
        return error.sqlite_errorname == "SQLITE_NOTADB"
    return not os.path.getsize(path)


def overwrite(path: str, version: str, seal: str) -> None:
    """In one commit, provided that it still has that seal."""
    unchecked = [seal] * bool(seal)

    def give_up_if_busy(status: int, *_: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise GuardError("another program is using it; quit Hermes, and undo again from the shell")
        is_locked = status == sqlite3.SQLITE_OK
        if is_locked and unchecked and unchecked.pop() != seal_and_time(path)[0]:
            raise JustWrittenError(JUST_WRITTEN)

    with connected(version, "ro&immutable=1") as source, connected(path, "rw", 5.0) as target:
        target.execute("PRAGMA writable_schema = ON")  # or SQLite refuses a file that has been cut short
        source.backup(target, pages=1, progress=give_up_if_busy)


def _remove_the_orphans(database: str) -> None:
    """The journal or log of one that has gone, which SQLite would apply to the copy."""
    sides = [database + each for each in SIDE_FILES if os.path.lexists(database + each)]
    if any(_stays_open_here(os.stat(each)) for each in sides):
        raise GuardError(STILL_OPEN)
    for each in sides:
        remove(each)


def put_back(store: Store, path: str, entry: Entry, in_place_of: Entry | None = None) -> None:
    """Through SQLite where it can be, so that whoever has the database open sees it whole."""
    content = store.get(entry.reference)
    if not os.path.lexists(path):
        _remove_the_orphans(path)
        return write_whole(path, content, entry.mode or 0o600, durable=True, suffix=".tmp")
    try:
        if content.startswith(DATABASE_HEADER):
            return overwrite(path, store.find(entry.reference), in_place_of.seal if in_place_of else "")
    except sqlite3.DatabaseError as error:
        if not is_a_flaw(error):
            raise
    if _stays_open_here(facts := os.stat(path)):
        raise GuardError(STILL_OPEN)
    for side in SIDE_FILES:
        remove(path + side)
    return write_whole(path, content, facts.st_mode & 0o777, durable=True, suffix=".tmp")
