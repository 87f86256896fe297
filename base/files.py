"""Writes a file so that a reader, or a kill, finds either all of the old content or all of the new."""

import contextlib
import glob
import os
import shutil
import tempfile
import time
from pathlib import Path

ABANDONED_AFTER_SECONDS = 3_600  # a younger one may be another process's, in mid-write


def write_whole(path: Path, text: str | bytes) -> bool:
    """Returns whether the file changed."""
    # In JSON, that is how a lone surrogate is spelt.
    content = text.encode(errors="backslashreplace") if isinstance(text, str) else text
    if path.is_file() and path.read_bytes() == content:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_leftovers(path)
    handle, name = tempfile.mkstemp(prefix=f"{path.name}.{os.getpid()}.", suffix=".partial", dir=path.parent)
    partial = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _set_mode(partial, path)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return True


def _set_mode(partial: Path, path: Path) -> None:
    """A file keeps its mode. A new one is as readable as its folder, and only its owner may write it."""
    with contextlib.suppress(OSError):  # some file systems have no modes
        if path.exists():
            shutil.copymode(path, partial)
        else:
            partial.chmod(0o600 | path.parent.stat().st_mode & 0o044)


def _remove_leftovers(path: Path) -> None:
    """Only this file's own: the folder may be the user's."""
    for leftover in path.parent.glob(f"{glob.escape(path.name)}.[0-9]*.partial"):
        with contextlib.suppress(OSError):
            if time.time() - leftover.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                leftover.unlink()
