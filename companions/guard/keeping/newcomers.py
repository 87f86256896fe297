"""A Hermes may begin a new `state.db` while the real one is gone. What it stores there goes into the real one."""

import contextlib
import os
import sqlite3
import tempfile
import time
from collections.abc import Collection, Iterator

from ..errors import GuardError
from ..table import DATABASE, SIDE_FILES
from . import databases
from .areas import LINK
from .conversations import recovery
from .conversations.census import Rows
from .conversations.sqlite import connected
from .findings import Findings
from .store import DRAFT, Store


@contextlib.contextmanager
def carried_over(found: Findings, their_side_files: Collection[str], store: Store) -> Iterator[None]:
    """Around the putting back."""
    paths = [
        each.path
        for each in found.changes
        if os.path.basename(each.path) == DATABASE and each.after and each.kinds == {LINK}
        if not each.is_only_of_the_mode and _may_be_read(each.path, their_side_files)
    ]
    with contextlib.ExitStack() as stack:
        copies = {}
        for path in paths:
            with contextlib.suppress(OSError, sqlite3.Error):
                folder = stack.enter_context(tempfile.TemporaryDirectory(DRAFT, ".", store.path()))
                databases.copy_to(copy := os.path.join(folder, DATABASE), path)
                copies[path] = copy
        yield
        for path in copies.keys() & found.restored:
            with contextlib.suppress(GuardError, OSError, sqlite3.Error):
                found.carried_over += _add(copies[path], path, found.since_ns / 1e9)


def _may_be_read(path: str, its_own: Collection[str]) -> bool:
    """To open it with the real one's log would spoil both."""
    with contextlib.suppress(OSError):
        sides = filter(os.path.exists, (path + each for each in SIDE_FILES))
        return os.path.getsize(path) <= databases.LARGEST_COPY and set(sides).issubset(its_own)
    return False


def _add(copy: str, path: str, since: float) -> int:
    """Older messages are of whatever the call has copied there."""
    with connected(copy, "rw") as database:
        query = "SELECT id FROM messages WHERE timestamp BETWEEN ? AND ?"
        messages = [number for (number,) in database.execute(query, [since, time.time()])]
    return len(recovery.restore(Rows(path, copy, messages, []), as_new=True).messages) if messages else 0
