"""Opens whatever a path holds: a database, a Hermes home, an export or a transcript."""

from collections.abc import Iterator
from pathlib import Path

from ..detectors.errors import OffcutsError
from .state_db import read_state_db
from .stored import Reading, Selection, StoredSession
from .transcripts import read_transcript

SQLITE_HEADER = b"SQLite format 3\0"


def read_sessions(path: Path, selection: Selection, reading: Reading) -> Iterator[StoredSession]:
    try:
        path = path / "state.db" if path.is_dir() else path
        if not path.exists():
            raise OffcutsError(f"{path} does not exist; give a state.db, a Hermes home, an export or a transcript")
        if not path.is_file():
            raise OffcutsError(f"{path} is not a regular file; save its content to one first")
        with path.open("rb") as file:
            is_database = file.read(len(SQLITE_HEADER)) == SQLITE_HEADER
    except OSError as error:
        raise OffcutsError(f"cannot read {path} ({error.strerror}); check the path and its permissions") from error
    found = False
    for session in (read_state_db if is_database else read_transcript)(path, selection, reading):
        found = True
        yield session
    if selection.session and not found:
        raise OffcutsError(f"{path} has no session {selection.session!r} in that time; see `hermes sessions list`")
    if not reading.rows and (not selection.since or reading.skipped):
        raise OffcutsError(f"{path} holds no readable message, so there is nothing to check")
