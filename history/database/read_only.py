"""Asks a SQLite database questions without changing it, leaving a file beside it, or disturbing whoever has it open."""

import contextlib
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

COPY = "import shutil, sys; [shutil.copyfile(sys.argv[1] + end, sys.argv[2] + end) for end in ('', '-wal')]"


class ReadOnlyDatabase:
    """Even a read-only connection creates `-wal` and `-shm` files where they are missing, and cannot remove them.

    Where they are missing nobody has the database open, so it is read without locks. An answer then counts only if
    the files are still as they were; if Hermes has opened them meanwhile, the question is asked again in the usual way.
    """

    def __init__(self, path: Path, patience: float, *, may_copy: bool = False) -> None:
        """`may_copy` is for a caller that has time for a temporary copy, if that is what it takes to leave no file."""
        self._path, self._patience, self._may_copy = path.resolve(), patience, may_copy
        self._log, self._index, self._journal = (Path(f"{self._path}-{end}") for end in ("wal", "shm", "journal"))
        self._resources = contextlib.ExitStack()
        self._connection: sqlite3.Connection | None = None
        self._unlocked_since: object = None  # the state of the files when a read without locks began
        self.lacks_log = False  # as after a clean close, but also in a copy of the main file alone

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection = None
        self._resources.close()

    def rows(self, query: str, values: Sequence[object] = (), most_bytes: int = 1_000_000_000) -> list[Any]:
        """Holds no lock once it has returned. A value of over `most_bytes` raises `sqlite3.DataError`."""
        while True:
            try:
                connection = self._connection = self._connection or self._open()
                connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, most_bytes)
                rows = connection.execute(query, values).fetchall()
                if not self._was_disturbed():
                    return rows
            except sqlite3.Error:
                if not self._was_disturbed():
                    raise
            self.__exit__()

    def _open(self) -> sqlite3.Connection:
        self._unlocked_since = self._state()
        has_log = self._log.exists()
        self.lacks_log = not has_log and not self._journal.exists() and self._needs_log()
        if self.lacks_log:
            path, options = self._path, "&immutable=1"
        elif has_log and not self._index.exists() and self._may_copy:
            path, options = self._copy(), ""
        else:
            self._unlocked_since, path, options = None, self._path, ""
        return self._resources.enter_context(self._connect(path, options))

    def _connect(self, path: Path, options: str) -> contextlib.closing[sqlite3.Connection]:
        address = f"{path.as_uri()}?mode=ro{options}"
        return contextlib.closing(sqlite3.connect(address, uri=True, timeout=self._patience, isolation_level=None))

    def _needs_log(self) -> bool:
        """Without locks, SQLite refuses a database in WAL mode before it creates any file."""
        with self._connect(self._path, "&nolock=1") as probe:
            try:
                probe.execute("PRAGMA schema_version")
            except sqlite3.Error as error:
                return error.sqlite_errorcode == sqlite3.SQLITE_CANTOPEN
        return False

    def _copy(self) -> Path:
        """Of a backup that has its log but no index. SQLite can read that only by writing an index beside it."""
        copy = Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="offcuts-history-")), "copy")
        # In another process, because closing the file here would drop the locks of a thread that opens it meanwhile.
        command = [sys.executable, "-I", "-S", "-c", COPY, str(self._path), str(copy)]
        if failure := subprocess.run(command, capture_output=True, text=True, check=False).stderr.strip():
            raise sqlite3.OperationalError(f"no temporary copy could be made: {failure.splitlines()[-1]}")
        return copy

    def _was_disturbed(self) -> bool:
        return self._unlocked_since is not None and self._unlocked_since != self._state()

    def _state(self) -> object:
        return [_stamp(path) for path in (self._path, self._log, self._index)]


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
