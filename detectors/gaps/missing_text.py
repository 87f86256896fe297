"""Reads the missing part of a source from its file, or from the copy that Hermes saved."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from ...host.machine import Machine
from ..findings import Finding
from ..tracking.view.sources import LINES, Gap, Kind, Source
from ..tracking.view.spans import LINE, Span, Spans, lines, union, without

MOST_BYTES = 4_000_000


class Place(NamedTuple):
    """A gap in a file, as it stood at one moment. Any thread may read it."""

    path: str
    size: object  # of the file as the model read it, if that is known
    seen: Spans
    last_lines: int  # seen too, and counted from an end that only the file shows
    bounds: Spans | None
    before_patches: tuple[tuple[Spans, int | None], ...] = ()  # what was seen then, and of how many lines


class MissingText(NamedTuple):
    path: str
    text: str  # all of the file
    missing: list[Span]  # in characters
    spans: list[Span]  # the same, as the view counts

    def line_at(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1

    @property
    def line_ranges(self) -> list[tuple[int, int]]:
        """First and last, from 1. A line counts if any of it is missing."""
        touched = union((start // LINE, -(-end // LINE)) for start, end in self.spans)
        return [(first + 1, last) for first, last in touched]

    def pieces(self) -> Iterator[str]:
        return (self.text[start:end] for start, end in self.missing)

    def seen_text(self) -> str:
        return "\n".join(self.text[start:end] for start, end in without([(0, len(self.text))], self.missing))


def gap_on_disk(finding: Finding) -> Gap | None:
    """The last one: a page's own copy has lines, where the copy of the result around it has not."""
    on_disk = [gap for gap in finding.gaps if gap.source.name.kind is Kind.FILE and gap.source.unit == LINES]
    return next((gap for gap in reversed(on_disk) if not gap.source.out_of_reach), None)


def newest_of(source: Source) -> Source:
    return source.newest[0] if source.newest else source


def place_of(gap: Gap) -> Place | None:
    """None where the file was since rewritten, or where something arrived and nothing shows which lines."""
    source = newest_of(gap.source)
    earlier = source.before_patches if gap.bounds is None else ()
    versions = (*earlier, source)
    if gap.source not in versions or (gap.bounds is None and not all(each.is_placed for each in versions)):
        return None
    last_lines = max((part.last_lines for each in versions for part in each.parts if not part.gone), default=0)
    before_patches = tuple((each.seen_or_masked, each.total) for each in earlier)
    return Place(source.name.label, source.version, source.seen_or_masked, last_lines, gap.bounds, before_patches)


def read_missing(place: Place, machine: Machine, most_bytes: int = MOST_BYTES) -> MissingText | None:
    """None if the file is gone, has changed its size, is too large, or lacks nothing."""
    file = machine.open(place.path) if machine.runs_tools_here() else None
    if file is None:
        return None
    with file:
        content = file.read(most_bytes + 1)
    if len(content) > most_bytes or place.size not in (None, len(content)) or b"\0" in content:
        return None
    text = content.decode(errors="replace")
    starts = [0, *accumulate(len(line) + 1 for line in text.removesuffix("\n").split("\n"))]
    total = len(starts) - 1
    ending = lines(max(total - place.last_lines, 0) + 1, min(place.last_lines, total))
    seen = union([*place.seen, ending, *_moved_by_patches(place, total)])

    def position(at: int) -> int:
        line, column = divmod(at, LINE)
        return len(text) if line >= total else min(starts[line] + column, starts[line + 1])

    missing, spans = [], []
    for start, end in without(place.bounds or [lines(1, total)], seen):
        if start % LINE and text[position(start) : position(start) + 2].lstrip("\r")[:1] in ("\n", ""):
            start = (start // LINE + 1) * LINE  # only that line's ending is missing
        if text[position(start) : position(end)].strip():
            missing.append((position(start), position(end)))
            spans.append((start, min(end, total * LINE)))
    return MissingText(place.path, text, missing, spans) if missing else None


def _moved_by_patches(place: Place, total: int) -> Iterator[Span]:
    """A model patches what it has seen, so that part grows or shrinks as the file does."""
    for seen, total_then in place.before_patches:
        growth = (total - (total_then or total)) * LINE
        yield from ((max(start + min(growth, 0), 0), end + growth) for start, end in seen)
