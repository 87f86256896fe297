"""A source is something that the model can have more or less of. It holds ranges, and never text."""

import enum
from typing import NamedTuple

from .spans import LINE, Spans, lines, size_of, union, whole_units, within, without

LINES = "lines"


class Kind(enum.StrEnum):
    FILE = "file"
    PAGE = "page"
    COMMAND = "command"
    SCRIPT = "script"
    SEARCH = "search"
    SKILL = "skill"
    IMAGE = "image"
    MESSAGE = "message"
    RESULT = "result"  # of any other call
    ACTION = "action"  # something that the model set out to do, such as a write


class Name(NamedTuple):
    kind: Kind
    label: str  # the path, the URL, the command
    detail: str = ""  # tells apart two sources with one label


class Part:
    """What one message, or the system prompt, carries of a source."""

    __slots__ = ("carrier", "goes_further", "gone", "if_copy_is_read", "last_lines", "new", "spans")

    def __init__(self, carrier: str, spans: Spans | None, *, goes_further: bool = False) -> None:
        self.carrier = carrier
        self.spans = spans  # None where something arrived, and nothing shows which ranges
        self.goes_further = goes_further  # it reaches what no range can: a zoom, or a workbook opened by a program
        self.gone = False
        self.new: Spans = ()  # what the view lacked until this came
        self.last_lines = 0  # it also has so many lines at the end, whose numbers wait for the source's size
        self.if_copy_is_read: tuple[Source, Spans | None] | None = None  # of a result that became a preview


class Source:
    __slots__ = (
        "before_patches", "copy", "earlier", "masked", "name", "newest", "out_of_reach", "parts", "seen", "since",
        "stops_short", "total", "unit", "version", "was_overwritten",
    )  # fmt: skip

    def __init__(self, name: Name, unit: str, version: object = None) -> None:
        self.name, self.unit = name, unit
        self.version = version  # a size or a hash: a source that changes starts again
        self.total: int | None = None
        self.parts: list[Part] = []
        self.seen: Spans = ()
        self.masked: Spans = ()  # lines that arrived with something withheld on purpose
        self.before_patches: tuple[Source, ...] = ()  # the versions that only the model's own patches led on from
        self.was_overwritten = False  # by the model, which had only a part of it
        self.out_of_reach = False  # it has more than its ranges show, as a workbook has beyond its extracted text
        self.stops_short = False  # it is a copy, and lacks the original's end
        self.copy: Source | None = None  # a file that holds the same text
        self.since: float | None = None  # when it joined a live view
        self.earlier: Source | None = None  # the last version of which anything arrived
        self.newest: list[Source] | None = None  # once it has changed: one slot, which all its versions share

    @property
    def scale(self) -> int:
        return LINE if self.unit == LINES else 1

    @property
    def whole(self) -> bool:
        if self.total is not None and not self.out_of_reach:
            start, end = self.seen[0] if self.seen else (0, 0)
            if start <= 0 and end >= self.total * self.scale:
                return True
        return self.copy is not None and not self.copy.stops_short and self.copy.whole

    @property
    def seen_or_masked(self) -> Spans:
        return union([*self.seen, *self.masked])

    @property
    def is_placed(self) -> bool:
        return all(part.spans is not None for part in self.parts if not part.gone)

    def add(self, part: Part) -> None:
        self.parts.append(part)
        if not self.seen:
            part.new = self.seen = part.spans or ()
        elif part.spans:
            part.new = without(part.spans, self.seen)
            self.seen = union([*self.seen, *part.new])

    def measure(self, total: int) -> None:
        was_unknown, self.total = self.total is None, total
        if was_unknown and self.parts:
            self.place_last_lines()

    def place_last_lines(self) -> None:
        for part in self.parts:
            if part.last_lines and self.total is not None and not self.stops_short:
                count, part.last_lines = min(part.last_lines, self.total), 0
                start, end = lines(self.total - count + 1, count)
                part.spans = union([*(part.spans or ()), (max(start - 1, 0), end)])  # and the end of the line before
                self.recount()

    def leads_to(self, other: "Source") -> bool:
        return self is other or (self.copy is not None and self.copy.leads_to(other))

    def recount(self) -> None:
        self.seen = union(span for part in self.parts if not part.gone for span in part.spans or ())


class Gap(NamedTuple):
    """What a source had and the view lacked, at the moment of a finding."""

    source: Source
    parts: int  # how many the source had by then
    bounds: Spans | None = None  # where only some of what is missing is this gap

    def shrank(self) -> bool:
        source = self.source
        if source.newest and (newest := source.newest[0]) is not source:
            return newest.whole or (newest.unit == source.unit == LINES and bool(without(newest.seen, source.seen)))
        return source.whole or any(self._narrows(source.parts[at]) for at in range(self.parts, len(source.parts)))

    def _narrows(self, part: Part) -> bool:
        if part.gone or part.goes_further:
            return not part.gone
        return bool(part.new if self.bounds is None else within(part.new, self.bounds))


class Extent(NamedTuple):
    """How much of a source the model has, in whole units. Ranges are `(first, last)`, counted from 1."""

    seen: int | None  # None where the ranges cannot be shown
    total: int | None
    unit: str
    missing: list[tuple[int, int]]
    gone: int  # units that it had, and that a compaction or the like took
    in_part: list[int]  # lines that arrived cut short, or with something masked
    certain: bool  # False if more may have arrived than `seen`


def extent_of(source: Source) -> Extent:
    """Once the model has turned to a saved copy, that copy's lines tell the story."""
    if (copy := source.copy) and copy.total is not None and len(copy.parts) > 1 and not copy.stops_short:
        source = copy
    present = [part for part in source.parts if not part.gone]
    previews = [part.if_copy_is_read for part in present if part.if_copy_is_read]
    restored = [spans for preview, spans in previews if preview.whole]
    spans = union([*source.seen, *(span for each in restored for span in each or ())])
    bounds = [(0, source.total)] if source.total is not None else None
    seen = whole_units(spans, source.scale)
    seen = within(seen, bounds) if bounds else seen
    had = whole_units(union(span for part in source.parts for span in part.spans or ()), source.scale)
    had = within(had, bounds) if bounds else had
    missing = without(bounds or [(0, max((end for _, end in had), default=0))], seen)
    copy_in_part = any(not each.whole and each.copy and len(each.copy.parts) > 1 for each, _ in previews)
    unplaced = copy_in_part or any(part.spans is None or part.last_lines for part in present)
    certain = not unplaced or bool(bounds and not missing)
    return Extent(
        seen=size_of(seen) if certain or seen else None,
        total=source.total,
        unit=source.unit,
        missing=[(start + 1, end) for start, end in missing] if certain else [],
        gone=size_of(without(had, seen)),
        in_part=sorted({at // source.scale + 1 for span in spans for at in span if at % source.scale}),
        certain=certain,
    )
