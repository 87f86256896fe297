"""Sets of positions, as sorted and separate half-open spans."""

from collections.abc import Iterable, Sequence

Span = tuple[int, int]
Spans = Sequence[Span]

# In a source that is counted in lines, a position is `line * LINE + column`, so that part of a line can be told.
LINE = 1 << 40


def lines(first: int, count: int) -> Span:
    """`first` is counted from 1."""
    return (first - 1) * LINE, (first - 1 + count) * LINE


def end_of(text: str) -> int:
    """The position just after this text, if a source that is counted in lines begins with it."""
    return text.count("\n") * LINE + len(text) - text.rfind("\n") - 1


def union(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    return merged


def without(spans: Spans, taken: Spans) -> list[Span]:
    left, at = [], 0
    for start, end in spans:
        while at < len(taken) and taken[at][0] < end:
            if start < taken[at][0]:
                left.append((start, taken[at][0]))
            start = max(start, taken[at][1])
            if start >= end:
                break
            at += 1
        if start < end:
            left.append((start, end))
    return left


def within(spans: Spans, bounds: Spans) -> list[Span]:
    return without(spans, without(spans, bounds))


def whole_units(spans: Spans, scale: int) -> list[Span]:
    """The units that the spans cover from end to end, counted from 0."""
    return union((-(-start // scale), end // scale) for start, end in spans)


def size_of(spans: Spans) -> int:
    return sum(end - start for start, end in spans)
