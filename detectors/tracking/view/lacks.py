"""How a rule tells the view what is missing, where a marker is the only evidence of it."""

from collections.abc import Sequence
from typing import NamedTuple

from .sources import Name


class Missing(NamedTuple):
    """Whatever the view lacks of this source."""

    source: Name
    total: int | None = None  # its size, where the result does not give it, or gives it wrongly


class OnlyEnds(NamedTuple):
    """A text of which only these two ends arrived."""

    source: Name
    head: str
    tail: str = ""
    total: int | None = None  # in characters
    copy: str = ""  # the path at which Hermes saved all of it


class Unfinished(NamedTuple):
    """There is more than arrived, or may be, and nothing says how much."""

    source: Name


class Clipped(NamedTuple):
    """These lines of a file are as they should be only up to a column."""

    source: Name
    lines: Sequence[int]
    column: int


class OutOfReach(NamedTuple):
    """The source has something that its ranges do not count, such as a hidden sheet or fine print."""

    source: Name


class StopsShort(NamedTuple):
    """A saved copy that lacks the end of what it is a copy of."""

    source: Name


class Unplaced(NamedTuple):
    """Some of what a call brought is missing, and nothing shows which ranges."""

    source: Name | None  # None for whichever sources it brought
    carrier: str


class Masked(NamedTuple):
    """The model was shown masks in place of some of this file's values."""

    source: Name
    masks: frozenset[int]  # their hashes
    lines: Sequence[int] = ()  # of a read


Lack = Masked | Unplaced | StopsShort | Missing | OnlyEnds | Unfinished | Clipped | OutOfReach
