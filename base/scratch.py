"""Temp folders that the next run clears if this one is killed."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .locks import locked

LOCK_NAME = "offcuts.lock"
MARK_NAME = "offcuts.scratch"  # made once the lock is held, so a marked folder with a free lock has lost its owner


@contextlib.contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    _clear_abandoned(parent, prefix)
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).resolve()
    try:
        with locked(folder / LOCK_NAME, seconds=0):
            (folder / MARK_NAME).touch()
            yield folder
    finally:
        _remove(folder)


def _clear_abandoned(parent: Path, prefix: str) -> None:
    for folder in parent.glob(f"{prefix}*"):
        with contextlib.suppress(OSError):  # it is in use, or another user's
            if not folder.is_symlink() and (folder / MARK_NAME).exists():
                with locked(folder / LOCK_NAME, seconds=0):
                    pass
                _remove(folder)


def _remove(folder: Path) -> None:
    """The bulk goes before the mark, so that a kill in between leaves a folder that is still known as ours."""
    with contextlib.suppress(OSError):
        for entry in folder.iterdir():
            shutil.rmtree(entry, ignore_errors=True)
    shutil.rmtree(folder, ignore_errors=True)
