"""For the rules about an output that Hermes cuts, and from which it takes secrets and colour codes."""

from dataclasses import replace

from ...findings import ROUGH_TOTAL, Cut
from ...parsing.masks import room_of_masks

SMALL = 0.015  # of what was kept; within this, Hermes's own figures stand, as its notice gives them


def as_it_arrived(cut: Cut, text: str, *, trailer: int = 0) -> Cut:
    """Of a cut that Hermes counted before it cleaned `text`. `trailer` is the most that it counted of its own."""
    signs, most_hidden = room_of_masks(text)
    if not cut.seen or not signs:
        return cut
    arrived = (len(text.encode(errors="replace")) if cut.unit == "bytes" else len(text)) - signs
    gone, explained = cut.seen - arrived, most_hidden + trailer
    if min(gone, explained) <= SMALL * cut.seen:
        return cut
    # What the masks cannot explain was colour codes, which the total counts too.
    return replace(cut, seen=arrived) if gone <= explained else _without_total(cut, arrived, "before")


def counted_with_masks(cut: Cut, text: str) -> Cut:
    """Of a cut that Hermes counted after it had cleaned `text`, so that its total lacks what the masks hid."""
    signs, most_hidden = room_of_masks(text)
    if not cut.seen or most_hidden <= 2 * SMALL * cut.seen:
        return cut
    return _without_total(cut, cut.seen - signs, "after")


def _without_total(cut: Cut, seen: int, when: str) -> Cut:
    detail = f"of {cut.total:,} {when} Hermes cleaned the output" if cut.total else ""
    return replace(cut, seen=seen, total=None, detail=detail, facts={**cut.facts, ROUGH_TOTAL: cut.total})
