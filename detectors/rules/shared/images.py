"""For the rules about images that left the conversation or the request."""

from collections.abc import Iterator

from ...findings import Cut, Finding
from ...gaps.still_missing import names_missing
from ...rule import Check, on
from ...tracking.trackers.images import How, ImagesLost


def lost_by(how: How) -> Check:
    def detect(loss: ImagesLost) -> Iterator[Cut]:
        if loss.how is how:
            yield Cut(loss.seen, loss.total, loss.unit, kind=loss.which)

    return on(ImagesLost, detect)


def left_out(cut: Cut) -> str:
    """`8 of 23 images`."""
    total = cut.total or 0
    return "the image" if total == 1 else f"{total - (cut.seen or 0)} of {total} images"


def look_at(finding: Finding) -> str:
    return f"Look at each of these with vision_analyze, and ask it my question: {', '.join(names_missing(finding))}."
