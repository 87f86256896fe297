"""What Hermes did to one file, in lines inside its mark, so that its write excuses no other before or after it."""

import contextlib
import os
from typing import NamedTuple

from .areas import seal_of

ANY, OPENED, REPLACED = "any", "opened", "replaced"  # the first is a delete, a move away, or an undo
CLOSED = "closed"  # after a write in place, with the file that its opening found
LONGEST_WRITE_NS, LONGEST_NOTING_NS = 5 * 10**9, 10**9
MOST_BYTES, KEPT_LINES = 16_000, 40
UNKNOWN = "0-0-0"


class Deed(NamedTuple):
    at_ns: int
    how: str
    old: str = UNKNOWN  # the file that was there
    new: str = UNKNOWN  # and the one that replaces it

    def line(self) -> str:
        return "\n" + " ".join(map(str, self))


def signature_of(path: str) -> str:
    """A rename leaves it as it is."""
    with contextlib.suppress(OSError):
        return f"{(facts := os.lstat(path)).st_ino}-{seal_of(facts)}"
    return UNKNOWN


def add(mark: str, deed: Deed) -> None:
    kept = read(mark)[-KEPT_LINES:] if os.path.getsize(mark) > MOST_BYTES else []
    kept[:1] = [each._replace(old=UNKNOWN) for each in kept[:1]]
    with open(mark, "w" if kept else "a", encoding="ascii") as file:
        file.write("".join(each.line() for each in [*kept, deed]))


def read(mark: str) -> list[Deed]:
    with contextlib.suppress(OSError, ValueError, TypeError), open(mark, encoding="ascii") as file:
        return [Deed(int(at), *rest) for at, *rest in map(str.split, file.read().split("\n")[1:])]
    return []


def explain(mark: str, path: str, since_ns: int, *, is_a_log: bool) -> bool:
    """Whether every version of the file since then was Hermes's. Without the lines, the mark alone counts.

    A conversation's log may stay open for long, or is written whole from memory, whatever it held.
    """
    try:
        marked_at = os.stat(mark).st_mtime_ns
    except OSError:
        return False
    if marked_at < since_ns - LONGEST_WRITE_NS:
        return False
    now, lines = signature_of(path), read(mark)
    deeds, ends = [each for each in lines if each.how != CLOSED], [each for each in lines if each.how == CLOSED]
    if marked_at < since_ns:  # a look can come between a mark and its write
        return bool(deeds) and deeds[-1].new == now != UNKNOWN
    recent = [each for each in deeds if each.at_ns >= since_ns] or deeds[-1:]
    if not recent or any(each.how == ANY for each in recent) or marked_at > max(lines).at_ns + LONGEST_NOTING_NS:
        return True
    opened = [each for each in deeds if each.how == OPENED and each.at_ns > since_ns - LONGEST_WRITE_NS]
    written_until = max((_end_of(each, ends) for each in opened), default=0)

    def is_hermess(version: str) -> bool:
        is_written_in_place = opened and (is_a_log or _time_of(version) < written_until)
        return bool(is_written_in_place) or any(each.new == version for each in deeds)

    replaced = [] if is_a_log else [each.old for each in recent if _time_of(each.old) >= since_ns]
    return now != UNKNOWN and all(map(is_hermess, (now, *replaced)))


def _end_of(opening: Deed, ends: list[Deed]) -> int:
    """An earlier write's end may be noted only after this one has begun."""
    its_own = (each.at_ns for each in ends if each.at_ns > opening.at_ns and each.old == opening.old)
    return min([opening.at_ns + LONGEST_WRITE_NS, *its_own])


def _time_of(signature: str) -> int:
    return int(signature.split("-", 2)[2])
