"""Linux's inotify, which names the files that were touched, so that a call need not wait for a look at all of them."""

import contextlib
import errno
import os
import stat
import struct
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any

MODIFY, ATTRIB, CLOSE_WRITE, MOVES, CREATE, DELETE, SELF_GONE = 0x2, 0x4, 0x8, 0xC0, 0x100, 0x200, 0xC00
CLOSE_READ, OPEN, UNMOUNT, OVERFLOW, DONT_FOLLOW, ALSO = 0x10, 0x20, 0x2000, 0x4000, 0x2000000, 0x20000000
# A file is followed by itself, since its folder hears nothing of a write through another hard link.
OF_A_FILE = MODIFY | ATTRIB | CLOSE_WRITE | SELF_GONE
OF_A_FOLDER = ATTRIB | MOVES | CREATE | DELETE | SELF_GONE
EVENT = struct.Struct("iIII")
# ext2 to ext4, XFS, Btrfs, F2FS, ZFS, bcachefs, tmpfs and overlayfs. A shared disk can change without a word.
LOCAL_DISKS = {0xEF53, 0x58465342, 0x9123683E, 0xF2F52010, 0x2FC12FC1, 0xCA451A4E, 0x01021994, 0x794C7630}
LIMIT, SHARE_OF_THE_LIMIT = "/proc/sys/fs/inotify/max_user_watches", 4  # the user's editor needs some too


class Notifications:
    """One queue for all areas, since a user may have only a few."""

    def __init__(self) -> None:
        self._followers: dict[int, set[tuple[Feed, str]]] = {}
        self._is_local: dict[int, bool] = {}
        self._queue, self._most = -1, 0
        self.overhear: Callable[[str, int], None] = lambda *_: None  # each event, in the order in which it happened
        with contextlib.suppress(ImportError, AttributeError, OSError, ValueError):
            if sys.platform == "linux":
                self._start()

    def _start(self) -> None:
        import ctypes  # which some builds of Python lack

        with open(LIMIT, encoding="ascii") as file:
            most = int(file.read()) // SHARE_OF_THE_LIMIT
        self._ctypes: Any = ctypes
        self._libc = ctypes.CDLL(None, use_errno=True)
        if (queue := self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) >= 0:
            self._queue, self._most, self._close = queue, most, weakref.finalize(self, os.close, queue)
            self._close.atexit = False  # the last hooks run then

    def close(self) -> None:
        if self._queue >= 0:
            self._lose_track()
            self._queue, self._most = -1, 0
            self._close()

    def add(self, feed: "Feed", path: str, facts: os.stat_result, mask: int) -> int:
        if len(self._followers) >= self._most or not self._is_on_a_local_disk(path, facts):
            raise OSError(errno.ENOTSUP, "it cannot be followed")
        mask = (mask or (OF_A_FOLDER if stat.S_ISDIR(facts.st_mode) else OF_A_FILE)) | DONT_FOLLOW | ALSO
        if (number := int(self._libc.inotify_add_watch(self._queue, os.fsencode(path), mask))) < 0:
            raise OSError(self._ctypes.get_errno(), "it cannot be followed")
        self._followers.setdefault(number, set()).add((feed, path))
        return number

    def drop(self, feed: "Feed", path: str, number: int) -> None:
        self._followers[number].discard((feed, path))
        if not self._followers[number]:
            del self._followers[number]
            self._libc.inotify_rm_watch(self._queue, number)

    def deliver(self) -> None:
        """The kernel queues an event before the write returns, so whatever has happened by now is here."""
        for number, mask, name in self._events():
            if mask & (OVERFLOW | UNMOUNT):
                self._lose_track()
            for feed, path in self._followers.get(number, ()):
                feed.touched.add(touched := os.path.join(path, name) if name else path)
                self.overhear(touched, mask)
                if not name:
                    feed.heard[path] = feed.heard.get(path, 0) | mask

    def _events(self) -> Iterator[tuple[int, int, str]]:
        with contextlib.suppress(BlockingIOError):
            while self._queue >= 0:
                events, at = os.read(self._queue, 65_536), 0
                while at < len(events):
                    number, mask, _, length = EVENT.unpack_from(events, at)
                    at += EVENT.size + length
                    yield number, mask, os.fsdecode(events[at - length : at].rstrip(b"\0"))

    def _lose_track(self) -> None:
        self._is_local.clear()
        self.overhear("", OVERFLOW)
        for followers in self._followers.values():
            for feed, path in followers:
                feed.is_whole, feed.heard[path] = False, MODIFY

    def _is_on_a_local_disk(self, path: str, facts: os.stat_result) -> bool:
        if facts.st_dev not in self._is_local:
            answer = (self._ctypes.c_ulong * 64)()  # room for any `struct statfs`, which begins with the type
            if self._libc.statfs(os.fsencode(path), answer):
                raise OSError(self._ctypes.get_errno(), "its disk is unknown")
            self._is_local[facts.st_dev] = answer[0] & 0xFFFFFFFF in LOCAL_DISKS
        return self._is_local[facts.st_dev]


class Feed:
    """What was touched in one area."""

    def __init__(self, source: Notifications) -> None:
        self.touched: set[str] = set()
        self.heard: dict[str, int] = {}  # the kinds of event, for each file or folder itself
        self.is_whole = False  # whether nothing else can have been
        self.is_possible = True
        self._source = source
        self._numbers: dict[str, int] = {}
        self._taken: dict[str, int] = {}

    def take(self) -> set[str]:
        self._source.deliver()
        touched, self.touched, self._taken, self.heard = self.touched, set(), self.heard, {}
        return touched

    def never_written(self) -> set[str]:
        """Of what was last taken, those whose times or mode were set, and nothing else."""
        if self._taken:
            self._source.deliver()  # a write may have come while they were looked at
        return {
            path
            for path, mask in self._taken.items()
            if mask & ATTRIB and not (mask | self.heard.get(path, 0)) & MODIFY
        }

    def written(self) -> set[str]:
        """Of what was last taken. A lost queue claims a write to each file, but no close."""
        return {path for path, mask in self._taken.items() if mask & MODIFY and mask & CLOSE_WRITE}

    def overlook_link(self, path: str) -> None:
        """The guard's own link sounds like a touch, and must not excuse a silent write to a mapped file."""
        self._source.deliver()
        self.heard[path] = self.heard.get(path, 0) & ~ATTRIB

    def follow(self, path: str, facts: os.stat_result, mask: int = 0) -> bool:
        """Returns whether it was not followed until now."""
        if not self.is_possible:
            return False
        try:
            number = self._source.add(self, path, facts, mask)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            self.touched.add(path)  # so it is looked at each time
            return False
        except OSError:
            self.close()
            self.is_possible = False
            return False
        if is_new := self._numbers.get(path) != number:
            self.unfollow(path)
            self._numbers[path] = number
        return is_new

    def unfollow(self, path: str) -> None:
        if path in self._numbers:
            self._source.drop(self, path, self._numbers.pop(path))

    def close(self) -> None:
        self.is_whole, self.heard, self._taken = False, {}, {}
        for path in list(self._numbers):
            self.unfollow(path)
