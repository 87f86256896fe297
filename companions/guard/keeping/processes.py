"""What Linux says of a process. It never reads a command line or an environment, where keys may be."""

import contextlib
import functools
import os
import stat
import sys
import tempfile
import time
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..homes import names_in

PROC = "/proc"


class Process(NamedTuple):
    parent: int
    session: int
    has_a_terminal: bool
    started: int  # which tells it from a later one with its number
    reaped: int  # it grows with each child that has ended


def listed() -> set[int] | None:
    """None on other systems."""
    with contextlib.suppress(OSError):
        if sys.platform == "linux":
            return {int(name) for name in os.listdir(PROC) if name.isdecimal()}
    return None


def facts_of(number: int) -> Process | None:
    """None once it has ended."""
    with contextlib.suppress(OSError, ValueError, IndexError), open(f"{PROC}/{number}/stat", "rb") as file:
        fields = file.read().rpartition(b")")[2].split()
        if fields[0] not in b"ZX":
            return Process(int(fields[1]), int(fields[3]), fields[4] != b"0", int(fields[19]), int(fields[8]))
    return None


def ancestors_of(number: int) -> list[int]:
    found: list[int] = []
    while (facts := facts_of(number)) and facts.parent and facts.parent not in found:
        found.append(number := facts.parent)
    return found


def started_at(facts: Process) -> float:
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + facts.started / os.sysconf("SC_CLK_TCK")


def is_this_users(number: int) -> bool:
    with contextlib.suppress(OSError):
        return os.stat(f"{PROC}/{number}").st_uid == os.getuid()
    return False


def is_ours(number: int) -> bool:
    """Of this user, and of the same service or terminal."""
    with contextlib.suppress(OSError):
        return is_this_users(number) and _group_of(number) == _group_of(os.getpid())
    return False


def _group_of(number: int) -> bytes:
    with contextlib.suppress(FileNotFoundError), open(f"{PROC}/{number}/cgroup", "rb") as file:
        return file.read()
    return b""


def bytes_written(number: int | str, *, for_a_disk: bool = False) -> int | None:
    """The second count leaves out pipes and terminals, and a page that is still waiting for the disk."""
    with contextlib.suppress(OSError, ValueError, IndexError), open(f"{PROC}/{number}/io", "rb") as file:
        return int(file.read().split()[11 if for_a_disk else 3])
    return None


@functools.cache
def counts_writes_to(folder: str) -> bool:
    """Not every kind of disk does, so it is tried."""
    with contextlib.suppress(OSError), tempfile.TemporaryFile(buffering=0, suffix=".tmp", dir=folder) as file:
        before = bytes_written("thread-self", for_a_disk=True)
        file.write(b"?")
        return before != bytes_written("thread-self", for_a_disk=True)
    return False


def time_at_work(number: int) -> int | None:
    """In nanoseconds, of all its threads. The clock is the one that `clock_getcpuclockid` would name."""
    with contextlib.suppress(OSError):
        return time.clock_gettime_ns(~number << 3 | 2)
    return None


def descendants_of(number: int) -> list[int] | None:
    """None where the kernel does not list them."""
    if not os.path.exists(f"{PROC}/{number}/task/{number}/children"):
        return None
    found = children_of(number)
    return [*found, *(each for child in found for each in descendants_of(child) or ())]


def children_of(number: int) -> list[int]:
    found: list[int] = []
    for thread in names_in(f"{PROC}/{number}/task"):
        with contextlib.suppress(OSError), open(f"{PROC}/{number}/task/{thread}/children", "rb") as file:
            found += map(int, file.read().split())
    return found


def is_held_below(path: str, but_for: Collection[int]) -> bool:
    """By a process that this one has started."""
    return any(holds(each, path) for each in descendants_of(os.getpid()) or () if each not in but_for)


def holds(number: int, path: str) -> bool:
    return path in files_of(number)


def is_open_here(facts: os.stat_result) -> bool:
    for descriptor in names_in("/dev/fd"):
        with contextlib.suppress(OSError):
            if os.path.samestat(facts, os.fstat(int(descriptor))):
                return True
    return False


def has_open_anywhere(inode: int) -> bool:
    """This process, wherever that file is by now. Only Linux says."""
    for descriptor, name in _descriptors(os.getpid()):
        with contextlib.suppress(OSError):
            if os.stat(descriptor).st_ino == inode and os.path.isabs(name):
                return True
    return False


def holds_a_nameless(number: int, path: str) -> bool:
    """A file that was deleted there, and has no other link."""
    with contextlib.suppress(OSError):
        return any(name == f"{path} (deleted)" and not os.stat(each).st_nlink for each, name in _descriptors(number))
    return False


def files_of(number: int) -> Iterator[str]:
    """Those that it has open for writing."""
    return (name for _, name in _descriptors(number))


def _descriptors(number: int) -> Iterator[tuple[str, str]]:
    for name in names_in(folder := f"{PROC}/{number}/fd"):
        with contextlib.suppress(OSError):
            if os.lstat(descriptor := f"{folder}/{name}").st_mode & stat.S_IWUSR:
                yield descriptor, os.readlink(descriptor)
