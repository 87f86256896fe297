"""Finds the exact size at which a build begins to lose something."""

from collections.abc import Callable, Mapping

from ..scenario import Case, Ladder


def find_threshold(ladder: Ladder, known: Mapping[int, bool], loses: Callable[[Case], bool]) -> int | None:
    """The largest size that loses nothing. `known` says of each rung already run whether it lost something."""
    cut = min((size for size, lost in known.items() if lost), default=None)
    whole = max((size for size in known if cut is not None and size < cut), default=None)
    if cut is None or (whole is None and loses(ladder.rung(1))):
        return None
    whole = whole or 1  # the limit lies below every rung
    while cut - whole > 1:
        middle = (whole + cut) // 2
        if loses(ladder.rung(middle)):
            cut = middle
        else:
            whole = middle
    return whole
