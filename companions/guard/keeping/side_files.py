"""A database's journal or log, which SQLite deletes once it is spent. To put such a one back would spoil the rest."""

import contextlib
import os
import struct
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..errors import GuardError
from ..table import DATABASE_ENDINGS, SIDE_FILES
from . import processes
from .areas import DATABASE_FILE, LINK, Entries
from .journal import Change
from .processes import is_open_here
from .store import Store, is_a_link_to

LONGEST_COMMIT_NS = 10 * 10**9
INDEX_HEADER = struct.Struct("=16xI76xI")  # of `-shm`: how many pages the log has, and how many are in the database
BYTE_OF_THE_USERS = 128  # in `-shm`, on which each connection holds a lock


def database_of(path: str) -> str:
    """Empty for any other file."""
    sides = (side for side in SIDE_FILES if path.endswith(side) and DATABASE_FILE.fullmatch(path))
    return next((path.removesuffix(side) for side in sides), "")


@contextlib.contextmanager
def as_it_went(database: str, changes: Iterable[Change], store: Store) -> Iterator[str]:
    """A passing name for one that is only linked, at which SQLite finds its journal or log too."""
    kept = {e.path: e.before for e in changes if e.before and database in (e.path, database_of(e.path))}
    links = {each: each for each in left_behind_by(database)}
    links |= {path: store.find(entry.reference) for path, entry in kept.items()}
    with tempfile.TemporaryDirectory(dir=os.path.dirname(links[database])) as folder:
        for path, link in links.items():
            os.link(link, os.path.join(folder, os.path.basename(path)))
        yield os.path.join(folder, os.path.basename(database))


def left_behind_by(database: str) -> list[str]:
    """If it has gone, and none has taken its place."""
    return [] if os.path.lexists(database) else list(filter(os.path.lexists, (database + e for e in SIDE_FILES)))


def is_in_use(database: str) -> bool:
    """Or may be, where the system does not say."""
    everybody = processes.listed()
    has_a_side = any(os.path.lexists(database + each) for each in SIDE_FILES)
    return has_a_side or everybody is None or any(processes.holds(each, database) for each in everybody)


def without_the_spent(changes: Sequence[Change], store: Store, since_ns: int) -> list[Change]:
    earlier = {}
    for path, before, _ in changes:
        with contextlib.suppress(GuardError):
            if before and before.kind == LINK and DATABASE_FILE.fullmatch(path):
                earlier[path] = store.find(before.reference)
    sides = (each.path for each in changes if not each.is_only_of_the_mode and database_of(each.path))
    spent = {each for each in sides if each in earlier and _is_spent(each, earlier, since_ns)}
    return [each for each in changes if each.path not in spent]


def _is_spent(side: str, earlier: Mapping[str, str], since_ns: int) -> bool:
    """`earlier` has the link to each file that is no longer in its place."""
    main, log, index = (earlier.get(path := database_of(side) + each, path) for each in ("", "-wal", "-shm"))
    with contextlib.suppress(OSError):
        written_at = os.stat(main).st_mtime_ns
        if side.endswith("-journal"):  # only one that a crash has left is still needed
            return written_at > since_ns - LONGEST_COMMIT_NS or is_open_here(os.stat(earlier[side]))
        is_written_since = written_at > (facts := os.stat(log)).st_mtime_ns
        return is_written_since and not (is_open_here(facts) or index == f"{database_of(side)}-shm" or _is_held(index))
    return False


def of_newcomers(changes: Sequence[Change], before: Mapping[str, Entries]) -> set[str]:
    """Those of a file that has taken a database's place. SQLite would apply them to the old one, once that is back."""
    swapped = [e.path for e in changes if e.before and e.after and e.kinds == {LINK} and not e.is_only_of_the_mode]
    found = set()
    for side in (path + each for path in swapped if path.endswith(DATABASE_ENDINGS) for each in SIDE_FILES):
        with contextlib.suppress(OSError):
            facts, earlier = os.stat(side), (each[side].reference for each in before.values() if side in each)
            is_the_old_ones = is_open_here(facts) and not is_open_here(os.stat(database_of(side)))
            if not (is_the_old_ones or any(is_a_link_to(each, facts) for each in earlier)):
                found.add(side)
    return found


def has_lost_its_log(database: str) -> bool:
    """One that this process began during a call, and that so had no link. Only Linux says."""
    return processes.holds_a_nameless(os.getpid(), f"{database}-wal")


def _is_held(index: str) -> bool:
    """By any connection. To close a file drops this process's locks on it, so one that is open here is not opened."""
    if is_open_here(os.stat(index)) or sys.platform == "win32":
        return True
    import fcntl

    with open(index, "rb+") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, BYTE_OF_THE_USERS)
        except OSError:
            return True
    return False


def is_still_needed(change: Change, changes: Sequence[Change], store: Store) -> bool:
    """A deleted log that holds commits which its database lacks, as after a kill, or the index of such a log."""
    gone = {each.path: each.before.reference for each in changes if each.before and not each.after}
    log, index = (database_of(change.path) + each for each in ("-wal", "-shm"))
    with contextlib.suppress(GuardError, OSError):
        if log in gone and change.path in (log, index) and (facts := os.stat(store.find(gone[log]))).st_size:
            lead = facts.st_mtime_ns - os.stat(database_of(log)).st_mtime_ns
            return lead > 0 or (lead == 0 and _lists_waiting_pages(store.find(gone[index]) if index in gone else index))
    return False


def _lists_waiting_pages(index: str) -> bool:
    """For when the disk's clock cannot tell. It is not opened if that would drop this process's locks."""
    if is_open_here(os.stat(index)):
        return False
    with open(index, "rb") as file:
        written, checkpointed = INDEX_HEADER.unpack(file.read(INDEX_HEADER.size).ljust(INDEX_HEADER.size, b"\0"))
    return bool(written > checkpointed)
