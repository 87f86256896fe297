"""A lock between processes that the system releases when its holder dies."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    """Raises OSError if the lock cannot be had within `seconds`. SQLite locks a file the same way on every system."""
    with contextlib.ExitStack() as held:
        try:
            lock = sqlite3.connect(path, timeout=seconds, isolation_level=None, check_same_thread=False)
            held.callback(lock.close)
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise OSError(0, f"{path.name}: {error}") from error
        yield
