"""A call may move a file or a folder away and leave a link. Later work then goes there, and an undo would hide it."""

import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from ..table import LEFTOVER
from .areas import SYMLINK, is_only_ever_linked
from .journal import Event

MOST_FOLDERS = 5_000


class NewLink(NamedTuple):
    path: str
    places: list[str]  # of what it took the place of: its own, and where an earlier link led
    later_work: list[str]


def with_later_work(event: Event) -> Iterator[NewLink]:
    for path, before, after in event.changes:
        if before and after and after.kind == SYMLINK and before.reference != after.reference and os.path.islink(path):
            earlier = os.path.realpath(os.path.join(os.path.dirname(path), before.reference))
            if later := sorted(_written_since(os.path.realpath(path), event.at)):
                yield NewLink(path, [path, *[earlier] * (before.kind == SYMLINK)], later)


def _written_since(top: str, since: float) -> Iterator[str]:
    files = [] if os.path.isdir(top) else [top]
    for _, (folder, folders, names) in zip(range(MOST_FOLDERS), os.walk(top), strict=False):
        folders[:] = filter(_is_work, folders)
        files += [os.path.join(folder, name) for name in names if _is_work(name)]
    for path in files:
        with contextlib.suppress(OSError):
            facts = os.lstat(path)  # a rename sets only the second time, as does a link of the guard's
            if (facts.st_mtime if is_only_ever_linked(os.path.basename(path)) else facts.st_ctime) > since:
                yield path


def _is_work(name: str) -> bool:
    return not (name.startswith(".") or LEFTOVER.fullmatch(name))
