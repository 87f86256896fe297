"""Marks that a session's hits could not be logged. A mark is an empty file, which even a full disk usually takes."""

import contextlib
import os
import time
from collections.abc import Iterable
from pathlib import Path

from ...host.homes import data_folder
from .hits import hashed
from .ledger import MOST_DAYS

PREFIX = "unlogged-"


def mark_unlogged(home: Path, sessions: Iterable[str]) -> None:
    with contextlib.suppress(OSError):
        for session in sessions:
            _own_mark(home, session).touch()


def unmark(home: Path, sessions: Iterable[str]) -> None:
    """What another process lost stays lost, so its marks stay."""
    with contextlib.suppress(OSError):
        for session in sessions:
            _own_mark(home, session).unlink(missing_ok=True)


def had_unlogged(home: Path, session: str) -> bool:
    return bool(_marks(home, f"{hashed(session)}-"))


def last_unlogged(home: Path) -> float:
    """When it last happened in any session, or 0."""
    return max(_marks(home).values(), default=0)


def purge_marks(home: Path) -> None:
    for path, marked_at in _marks(home).items():
        if marked_at < time.time() - MOST_DAYS * 86_400:
            with contextlib.suppress(OSError):
                path.unlink()


def _own_mark(home: Path, session: str) -> Path:
    return data_folder(home) / f"{PREFIX}{hashed(session)}-{os.getpid()}"


def _marks(home: Path, start: str = "") -> dict[Path, float]:
    with contextlib.suppress(OSError):
        return {path: path.stat().st_mtime for path in data_folder(home).glob(f"{PREFIX}{start}*")}
    return {}
