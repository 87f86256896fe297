"""A call may move a file or a folder away and leave a link. Later work then goes there, and an undo would hide it."""

import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from ..homes import is_within
from ..table import LEFTOVER, NAME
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
            if later := sorted({*_written_since(os.path.realpath(path), event.at), *_deleted_since(path, event)}):
                yield NewLink(path, [path, *[earlier] * (before.kind == SYMLINK)], later)


def _written_since(top: str, since: float) -> Iterator[str]:
    files = [] if os.path.isdir(top) else [top]
    for count, (folder, folders, names) in enumerate(os.walk(top)):
        if count == MOST_FOLDERS:  # so there may be some
            yield top
            break
        folders[:] = (each for each in folders if _is_work(each, is_at_the_top=folder == top))
        files += [os.path.join(folder, each) for each in names if _is_work(each, is_at_the_top=folder == top)]
    for path in files:
        with contextlib.suppress(OSError):
            facts = os.lstat(path)  # a rename sets only the second time, as does a link of the guard's
            is_linked = facts.st_nlink > 1 or is_only_ever_linked(os.path.basename(path))
            if (facts.st_mtime if is_linked else facts.st_ctime) > since:
                yield path


def _deleted_since(link: str, event: Event) -> Iterator[str]:
    for path, before, _ in event.changes:
        with contextlib.suppress(OSError):
            is_gone = before and is_within(path, link) and not os.path.lexists(path)
            if is_gone and os.stat(os.path.dirname(path)).st_mtime > event.at:
                yield os.path.realpath(path)


def _is_work(name: str, *, is_at_the_top: bool) -> bool:
    """Hermes keeps its books in hidden files at the top, and the guard its spare links under its name."""
    return not (
        name == ".git" or (is_at_the_top and (name.startswith(".") or name == NAME)) or LEFTOVER.fullmatch(name)
    )
