"""The databases among the protected files, other than the conversations'.

Only SQLite reads and writes them, since to open and close one in any other way would drop Hermes's locks on it.
"""

import contextlib
import json
import math
import os
import re
import sqlite3
import tempfile
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..errors import GuardError
from ..table import CREDENTIALS, DATABASE_ENDINGS, SIDE_FILES
from .areas import DATA, SETTLING_NS, Entries, Entry, seal_of
from .conversations.sqlite import (
    address,
    columns_of,
    connected,
    is_a_flaw,
    packed_with,
    plain_tables,
    quoted,
    rows_in,
    tables_in,
    value_of,
)
from .processes import is_open_here
from .store import DATABASE_HEADER, DRAFT, EMPTY, Store, remove, write_whole

DATABASES = "databases"  # their name among the areas of a state
LARGEST_COPY = 32_000_000  # a call waits for the copy, each time that one has changed
SHARE_FOR_AN_UNDO = 8  # of the cap, that a copy may take for which no call waits
PASSING_SECONDS = 1.0
FEW_ROWS = 2  # as a plugin empties from any table in passing
MAY_HOLD_KEYS = re.compile(r"(?i).*(?:token|credential|secret|oauth|cookie|crypto).*")
SCRATCH = re.compile(r"(?i)_*te?mp(?:_|$)")  # a table that was made to be dropped
BOOKKEEPING = re.compile(r"(?:.*_)?(?:meta|version|migrations)")
STILL_OPEN = "Hermes has it open; undo again from the shell, when Hermes has stopped"
JUST_WRITTEN = (
    "its program wrote to it just then, and that would have been lost;"
    " undo again, and if it is always that busy, quit Hermes and undo from the shell"
)


class JustWrittenError(GuardError):
    pass


class Table(NamedTuple):
    sql: str
    rows: Counter[int]  # by their hashes


NO_TABLE = Table("", Counter())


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


def _tables_of(entry: Entry, store: Store) -> dict[str, Table] | None:
    """None if it was not kept, or is no database."""
    if entry.reference == EMPTY:
        return {}
    with contextlib.suppress(GuardError):
        store.get(entry.reference)  # which writes it anew from memory, if the call has spoilt it too
    with (
        contextlib.suppress(GuardError, sqlite3.Error),
        connected(store.find(entry.reference), "ro&immutable=1") as copy,
    ):
        found = {}
        schema = copy.execute("SELECT name, sql, type = 'table' AND rootpage > 0 FROM sqlite_master").fetchall()
        copy.text_factory = bytes
        for name, sql, has_rows in (each for each in schema if not each[0].startswith("sqlite_")):
            rows = copy.execute(f"SELECT * FROM {quoted(name)}") if has_rows else ()
            found[name] = Table(sql, Counter(hash(repr(row)) for row in rows))
        return found
    return None


def holds_the_same(one: Entry, other: Entry, store: Store) -> bool:
    """A checkpoint or a VACUUM changes the file, and nothing in it."""
    if not (one.reference and other.reference):
        return one.seal == other.seal
    if one.reference == other.reference:
        return True
    tables = _tables_of(one, store)
    return tables is not None and tables == _tables_of(other, store)


def has_only_grown(old: Entry, new: Entry, store: Store) -> bool:
    """A skill that keeps a database adds to it whenever it is used."""
    if not (old.reference and new.reference) or old.reference == new.reference:
        return holds_the_same(old, new, store)
    before, after = _tables_of(old, store), _tables_of(new, store)
    if before is None or after is None:
        return False
    return all(name in after and each.rows <= after[name].rows for name, each in before.items())


def has_rows_of_its_own(new: Entry, old: Entry, store: Store, but_for: Collection[str] = ()) -> bool:
    """Beyond what a program puts into any database that it makes."""
    after, before = _tables_of(new, store), _tables_of(old, store) or {}
    names = (name for name in _plain(after or {}) if not (name in but_for or BOOKKEEPING.fullmatch(name)))
    return after is None or any(after[name].rows - before.get(name, NO_TABLE).rows for name in names)


def is_set_up_otherwise(new: Entry, old: Entry, store: Store) -> bool:
    """In what its program notes about the database itself, of which there must not be two versions."""
    after, before = (_tables_of(each, store) or {} for each in (new, old))
    return any(after[e].rows - before.get(e, NO_TABLE).rows for e in _plain(after) if BOOKKEEPING.fullmatch(e))


def _plain(tables: Mapping[str, Table]) -> list[str]:
    return plain_tables({name: each.sql for name, each in tables.items()})


def lost_and_edited_tables(old: Entry, new: Entry, store: Store) -> tuple[list[str], list[str]]:
    """Those that have fewer rows, and the others in which an old row differs. None, if a table was made or altered."""
    before, after = (_tables_of(each, store) or {} for each in (old, new))
    if any(after[name].sql != before.get(name, NO_TABLE).sql for name in _plain(after)):
        return [], []
    names = with_rows_of_their_own(sql := {name: each.sql for name, each in before.items()})
    lost = [name for name in names if before[name].rows.total() > after.get(name, NO_TABLE).rows.total()]
    with_the_lost = {*lost, *packed_with(lost, sql)}
    return lost, [name for name in _plain(after) if name not in with_the_lost and before[name].rows - after[name].rows]


def overwritten_tables(old: Entry, new: Entry, store: Store) -> list[str]:
    """Those in which a column has lost all of its texts, as to an UPDATE without a WHERE. A date is no text."""
    found = []
    with contextlib.suppress(GuardError, sqlite3.Error), connected(store.find(new.reference), "ro&immutable=1") as copy:
        copy.execute("ATTACH ? AS old", [address(store.find(old.reference), "ro&immutable=1")])
        before, after = tables_in(copy, "old"), tables_in(copy)
        for name in (each for each in plain_tables(before) if before[each] == after.get(each)):
            table = quoted(name)
            if rows_in(copy, name) >= rows_in(copy, name, "old"):
                found += [name] * any(_has_lost_its_texts(copy, table, each) for each in columns_of(copy, table))
    return found


def _has_lost_its_texts(copy: sqlite3.Connection, table: str, column: str) -> bool:
    texts = f"SELECT DISTINCT {column} FROM old.{table} WHERE typeof({column}) = 'text' AND {column} NOT GLOB '[0-9]*'"
    left = f"SELECT count(*) FROM ({texts} INTERSECT SELECT {column} FROM main.{table})"
    return value_of(copy, f"SELECT count(*) FROM ({texts})") > FEW_ROWS and not value_of(copy, left)


def is_no_database(path: str) -> bool:
    """Its file alone, since a log beside it may still answer for a while."""
    try:
        with connected(path, "ro&immutable=1") as database:
            database.execute("SELECT count(*) FROM sqlite_master")
    except sqlite3.Error as error:
        return error.sqlite_errorname == "SQLITE_NOTADB"
    return not os.path.getsize(path)


def is_readable(entry: Entry, store: Store) -> bool:
    return _tables_of(entry, store) is not None


def with_rows_of_their_own(sql: Mapping[str, str]) -> list[str]:
    """Of a search index, the tables that have one row for each of its own."""
    return list(dict.fromkeys([*plain_tables(sql), *(each for each in sql if each.endswith(("_content", "_docsize")))]))


def has_rows_in(entry: Entry, names: Iterable[str], store: Store) -> bool:
    tables = _tables_of(entry, store) or {}
    return any(tables.get(each, NO_TABLE).rows for each in names)


def rows_of_lost_tables(old: Entry, new: Entry, store: Store) -> float:
    """Or of emptied ones, which the program that uses a database does not do in passing."""
    if not (old.reference and new.reference):
        return math.inf if new.size == 0 < old.size else 0
    before, after = (_tables_of(each, store) or {} for each in (old, new))
    lost = {name: each.rows.total() for name, each in before.items() if not (name in after and after[name].rows)}
    if any(lost.values()) and not after:
        return math.inf
    return sum(count for name, count in lost.items() if not SCRATCH.match(name))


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
