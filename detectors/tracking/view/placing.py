"""Finds where in a file some text stands, by comparing the two. No marker and no command is read."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator

from .spans import LINE, Span, Spans, lines, union

# What grep -n, cat -n and their like put in front of a line.
LINE_NUMBER = re.compile(r"(?:[^\s:]{1,300}[:-])? *[0-9]{1,9}[:\t|-]")
SHORTEST_TEXT, SHORTEST_FRAGMENT = 8, 60
MOST_MISSES = 3  # in a row, each of which costs a search of the whole file
COST_OF_A_LINE = 3_000  # in characters searched


class Allowance:
    """How many characters a turn may search. It is counted in work, not time, so that a replay gives the same."""

    def __init__(self, chars: int) -> None:
        self.left = chars


def place(carried: str, text: str, allowance: Allowance) -> Spans | None:
    """The ranges of `text` that `carried` repeats. None if the allowance ran out before any was found."""
    found: list[Span] = []
    for span in _stretches(carried, text, allowance):
        if found and 0 <= span[0] - found[-1][1] < SHORTEST_TEXT and not text[found[-1][1] : span[0]].strip():
            span = found.pop()[0], span[1]  # only blank lines lie between them
        found.append(span)
    if not found:
        return None if allowance.left <= 0 else []
    allowance.left -= max(end for _, end in found)
    return union(_positions(union(found), text))


def _stretches(carried: str, text: str, allowance: Allowance) -> Iterator[Span]:
    def find(needle: str, start: int) -> int:
        at = text.find(needle, start)
        allowance.left -= (len(text) if at < 0 else at) - start + COST_OF_A_LINE
        return at

    block = carried.strip()
    if len(block) >= SHORTEST_FRAGMENT and allowance.left > 0 and (at := find(block, 0)) >= 0:
        yield _to_line_ends(text, at, at + len(block))
        return
    cursor = misses = 0
    for row in carried.split("\n"):
        number = LINE_NUMBER.match(row)
        needle = row[number.end() if number else 0 :].strip()
        follows = cursor and text[cursor : cursor + len(row) + 200].lstrip().startswith(needle)
        if not needle or (len(needle) < SHORTEST_TEXT and not follows):
            continue
        if allowance.left <= 0 or misses >= MOST_MISSES:
            return
        at = find(needle, cursor)
        if number and at >= 0 and text.endswith(row[: number.end()], 0, at):  # the number is the line's own
            needle, at = row.rstrip(), at - number.end()
        start, end = _to_line_ends(text, at, at + len(needle)) if at >= 0 else (0, 0)
        is_a_line = at >= 0 and text[start - 1 : start] in ("", "\n") and (end == len(text) or text[end - 1] == "\n")
        if is_a_line or (at >= 0 and len(needle) >= SHORTEST_FRAGMENT):
            cursor, misses = end, 0
            yield start, end
        else:
            misses += 1


def _to_line_ends(text: str, start: int, end: int) -> Span:
    """Takes in the white space that a tool trims, and the line's ending."""
    opening = text.rfind("\n", max(start - 200, 0), start) + 1
    if start - opening <= 200 and not text[opening:start].strip():
        start = opening
    after = text[end : end + 200]
    if not after.strip() and end + len(after) == len(text):
        return start, len(text)
    rest, ending, _ = after.partition("\n")
    return start, end + len(rest) + 1 if ending and not rest.strip() else end


def _positions(spans: Spans, text: str) -> Iterator[Span]:
    line = counted = opening = 0

    def position(offset: int) -> int:
        nonlocal line, counted, opening
        line += text.count("\n", counted, offset)
        opening = text.rfind("\n", counted, offset) + 1 or opening
        counted = offset
        return (line + 1) * LINE if opening < offset == len(text) else line * LINE + offset - opening

    for start, end in spans:
        yield position(start), position(end)


def lines_held(rows: list[str], held: set[int]) -> Spans:
    """The lines of a file whose hashes are `held`. A line that repeats counts only next to one that does not."""
    counts, spans, start, distinct = Counter(rows), [], 0, False
    for number, row in enumerate([*rows, None]):
        if row is not None and (not row or hash(row) in held):
            distinct |= bool(row) and counts[row] == 1
            continue
        if distinct or (row is None and not start and rows):
            spans.append(lines(start + 1, number - start))
        start, distinct = number + 1, False
    return spans


def opening_in(text: str, preview: str) -> str:
    """As much of the start of `text` as the preview of a result holds, plainly or inside JSON."""
    text = text[: len(preview)]
    escaped = _shared_start(json.dumps(text, ensure_ascii=False)[1:-1], preview)
    # The preview can end inside an escape.
    for end in range(len(escaped), max(len(escaped) - 6, -1), -1):
        try:
            return max(_shared_start(text, preview), str(json.loads(f'"{escaped[:end]}"')), key=len)
        except ValueError:
            continue
    return ""


def _shared_start(text: str, preview: str) -> str:
    at = preview.find(text[:16])
    return os.path.commonprefix([text, preview[at:]]) if at >= 0 else ""  # noqa: RUF071
