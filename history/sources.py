"""Opens whatever a path holds: a database, a Hermes home, an export, a transcript, or a pipe that brings one."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..base.errors import OffcutsError
from ..host.machine import database_behind, is_database, is_open_for_writing
from .database.state_db import read_state_db
from .files.json_values import EXPECTED
from .files.transcripts import read_transcript
from .stored import Reading, Selection, StoredSession

SQLITE_HEADER = b"SQLite format 3\0"
STANDARD_INPUT = Path("-")


def read_sessions(path: Path, selection: Selection, reading: Reading) -> Iterator[StoredSession]:
    name, found = Path("standard input") if path == STANDARD_INPUT else path, False
    try:
        if path != STANDARD_INPUT and path.is_dir():
            name = path = path / "state.db"
        for session in _sessions_in(path, name, selection, reading):
            found = True
            yield session
    except OSError as error:
        raise OffcutsError(f"cannot read {name} ({error.strerror}); check the path and its permissions") from error
    if selection.session and not found:
        problem = f"{name} has no session {selection.session!r} in that time; see `hermes sessions list`."
        raise OffcutsError(f"{problem} {reading.doubt}".strip())
    if not reading.rows and (reading.skipped or not reading.may_be_empty):
        why = f" ({reading.skipped_rows()})" if reading.skipped else ""
        raise OffcutsError(f"{name} holds no message that can be checked{why}; {EXPECTED}. {reading.doubt}".strip())


def _sessions_in(path: Path, name: Path, selection: Selection, reading: Reading) -> Iterator[StoredSession]:
    if path != STANDARD_INPUT and _needs_sqlite(path):
        yield from read_state_db(path, name, selection, reading)
        return
    with _open(path) as stream:
        if not stream.peek(len(SQLITE_HEADER)).startswith(SQLITE_HEADER):
            yield from read_transcript(stream, name, selection, reading)
            return
        with tempfile.TemporaryDirectory(prefix="offcuts-history-") as folder:  # SQLite cannot read a stream
            with Path(folder, "copy").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            yield from read_state_db(Path(folder, "copy"), name, selection, reading)


def _needs_sqlite(path: Path) -> bool:
    """Decides without opening the file, which inside Hermes would drop the locks on a live database."""
    if not path.exists():
        raise OffcutsError(f"{path} does not exist; give a state.db, a Hermes home, an export or a transcript")
    if database := database_behind(path):
        raise OffcutsError(f"{path} is only a part of a database; give {database}, and it is read too")
    return path.is_file() and (is_open_for_writing(path) or is_database(path))


def _open(path: Path) -> io.BufferedReader:
    if path == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise OffcutsError("nothing is piped to standard input; pipe a transcript in, or give its path")
        return open(sys.stdin.fileno(), "rb", closefd=False)
    if path.is_file():
        return path.open("rb")
    if path.is_fifo():
        # Opening would otherwise wait for ever on a named pipe that nothing writes to.
        pipe = os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb")
        os.set_blocking(pipe.fileno(), True)
        if pipe.peek(1):
            return pipe
        pipe.close()
    raise OffcutsError(f"{path} is not a regular file, or a pipe with something in it; save its content first")
