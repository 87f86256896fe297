"""The little that a detector may learn from outside the hooks: a setting, or a file that a call named."""

import contextlib
import itertools
import math
import os
import sqlite3
import stat
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from ..base.values import value_at

SIDECARS = ("-wal", "-shm", "-journal")
MOST_ENTRIES = 5_000


class Machine:
    """Knows nothing. Relative paths are taken from the working folder."""

    def config(self) -> Mapping[str, Any]:
        return {}

    def home(self) -> str:
        """The Hermes home, or nothing."""
        return ""

    def open(self, path: str) -> BinaryIO | None:
        return None

    def entries(self, folder: str) -> Mapping[str, bool]:
        """The names in a folder, each with whether it is a folder itself. Links are left out."""
        return {}

    def locate(self, path: str) -> Path | None:
        """Where the file really is, if it is here."""
        return None

    def now(self) -> float | None:
        """None unless the hooks are arriving as they happen."""
        return None

    def changed_at(self, path: str) -> float:
        """When the file was last written to or replaced. Infinity if it has gone."""
        with contextlib.suppress(OSError):
            if found := self.locate(path):
                status = found.stat()
                return max(status.st_mtime, status.st_ctime)
        return math.inf

    def is_measured_build(self) -> bool:
        """Whether the shipped recordings are of this very Hermes."""
        return True

    def plugins_on(self, hooks: Collection[str]) -> list[str]:
        """The other plugins that may be listening to one of these hooks."""
        return []

    def runs_tools_here(self) -> bool:
        """Not so in a container or over SSH, where a path means another file."""
        return self.setting("terminal.backend") in (None, "local")

    def setting(self, key: str) -> Any:
        return value_at(self.config(), key)

    def read(self, path: str, most: int) -> str | None:
        """Up to `most` bytes of a file, as text."""
        file = self.open(path)
        if file is None:
            return None
        with file:
            try:
                return file.read(most).decode(errors="replace")
            except OSError:
                return None


class Disk(Machine):
    def __init__(self, *folders: Path) -> None:
        self._folders = folders

    def start_from(self, *folders: Path) -> None:
        self._folders = folders

    def folders(self) -> tuple[Path, ...]:
        """Where a relative path may start from, likeliest first."""
        return self._folders

    def locate(self, path: str) -> Path | None:
        for folder in self.folders():
            with contextlib.suppress(OSError, ValueError, RuntimeError):
                candidate = folder / Path(path).expanduser()
                if stat.S_ISREG(candidate.stat().st_mode):
                    return candidate.resolve()
        return None

    def entries(self, folder: str) -> Mapping[str, bool]:
        for start in self.folders():
            with (
                contextlib.suppress(OSError, ValueError, RuntimeError),
                os.scandir(start / Path(folder).expanduser()) as found,
            ):
                return {
                    each.name: each.is_dir() for each in itertools.islice(found, MOST_ENTRIES) if not each.is_symlink()
                }
        return {}

    def open(self, path: str) -> BinaryIO | None:
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            if (found := self.locate(path)) and not may_be_locked(found):
                # Not blocking, in case a named pipe has taken the file's place since.
                flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
                return os.fdopen(os.open(found, flags), "rb")
        return None


def may_be_locked(path: Path) -> bool:
    """Whether this process may hold a lock on the file, now or in a moment. Such a file must never be opened.

    Closing any descriptor of a file drops all of the process's POSIX locks on it. The next program to close that
    database then takes itself for the last, and deletes the write-ahead log that Hermes is still writing to.
    """
    # In this order: even SQLite drops the locks on a `-shm` file that it is asked to open as a database.
    return bool(database_behind(path)) or is_open_for_writing(path) or is_database(path)


def database_behind(path: Path) -> Path | None:
    """The database whose log, index or journal has this name."""
    real = os.path.realpath(path)
    owners = (Path(real[: -len(ending)]) for ending in SIDECARS if real.lower().endswith(ending))
    return next((owner for owner in owners if owner.is_file()), None)


def is_open_for_writing(path: Path) -> bool:
    """By this process, under any name."""
    if sys.platform == "win32":  # where a lock belongs to its own handle
        return False
    import fcntl

    with contextlib.suppress(OSError):
        wanted = path.stat()
        for descriptor in map(int, os.listdir("/dev/fd")):  # noqa: PTH208
            with contextlib.suppress(OSError):  # it was closed meanwhile
                same = os.path.samestat(os.fstat(descriptor), wanted)
                if same and fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_WRONLY | os.O_RDWR):
                    return True
    return False


def is_database(path: Path) -> bool:
    """Asks SQLite, which keeps its descriptor open for as long as another connection of this process has a lock."""
    try:
        with contextlib.closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable=1", uri=True)) as probe:
            return bool(probe.execute("PRAGMA page_count").fetchone()[0])
    except sqlite3.Error as error:
        return error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CANTOPEN)
