"""A lock on a file for as long as this process needs it, which the system gives up if the process dies.

A process's number says less. A dead one keeps it until it is reaped, a later one may get it, and a Hermes in another
container counts by its own.
"""

import contextlib
import os
import sys

from .store import write_whole

if sys.platform != "win32":
    import fcntl

_held: dict[str, contextlib.ExitStack] = {}


def write(path: str, content: bytes) -> None:
    """It is locked before it gets its name, so that nobody sees it free."""
    with contextlib.ExitStack() as held:
        write_whole(path, content, prepare=lambda draft: lock(draft, held))
        release(path)
        _held[path] = held.pop_all()


def take(path: str) -> None:
    """A file that is there, unless it is held already."""
    with contextlib.ExitStack() as held:
        if lock(path, held):
            release(path)
            _held[path] = held.pop_all()


def lock(path: str, until: contextlib.ExitStack) -> bool:
    """False only if somebody has it, and so not on a disk that has no locks."""
    try:
        if sys.platform != "win32":
            until.callback(os.close, descriptor := os.open(path, os.O_RDONLY if os.path.isdir(path) else os.O_RDWR))
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


def rename(old: str, new: str) -> None:
    os.rename(old, new)
    release(new)
    _held[new] = _held.pop(old, contextlib.ExitStack())


def release(path: str) -> None:
    _held.pop(path, contextlib.ExitStack()).close()


def is_held(path: str) -> bool | None:
    """None where that cannot be known. A file that goes or is replaced just now has somebody at work on it."""
    if sys.platform == "win32":
        return None
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return not os.path.samestat(os.fstat(file.fileno()), os.stat(path))
    except (BlockingIOError, FileNotFoundError):
        return True
    except OSError:
        return None


def _leave_them_to_the_parent() -> None:
    for path in list(_held):
        release(path)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_them_to_the_parent)
