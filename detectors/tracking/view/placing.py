"""Finds where in a file some text stands, by comparing the two. No marker and no command is read."""

import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .spans import LINE, Span, Spans, lines, union, without

# What grep -n, cat -n and their like put in front of a line.
LINE_NUMBER = re.compile(r"(?:[^\s:]{1,300}[:-])? *([0-9]{1,9})[:\t|-]")
SHORTEST_TEXT, SHORTEST_FRAGMENT = 8, 60
MOST_MISSES = 3  # in a row, each of which costs a search of the whole file
COST_OF_A_LINE, COST_OF_A_WORD = 3_000, 30  # in characters searched; the second for each character split into words
WORD = re.compile(r"\w{3,40}")
SAMPLE, FEWEST_NEW_WORDS = 30, 3


class Allowance:
    """How many characters a turn may search. Only a live turn also goes by time, so a replay always gives the same."""

    def __init__(self, chars: int) -> None:
        self.left = chars
        self.until: float | None = None  # in a live turn, the processor time at which it ends anyway

    def spend(self, chars: int) -> None:
        self.left = 0 if self.until and time.thread_time() > self.until else self.left - chars


class Placed(NamedTuple):
    spans: Spans
    is_all: bool  # False if more of the file may be there: in rows that repeat, are too short, or were not searched for


def place(carried: str, text: str, allowance: Allowance) -> Placed:
    """The ranges of `text` that `carried` repeats."""
    search = _Search(text, allowance)
    found: list[Span] = []
    for span in search.stretches(carried):
        if found and 0 <= span[0] - found[-1][1] < SHORTEST_TEXT and not text[found[-1][1] : span[0]].strip():
            span = found.pop()[0], span[1]  # only blank lines lie between them
        found.append(span)
    allowance.left -= max((end for _, end in found), default=0)
    return Placed(union(_positions(union(found), text)), not (search.in_doubt or (found and search.passed_over)))


def has_words_beyond(carried: str, text: str, seen: Spans, allowance: Allowance) -> bool:
    """Whether it is made of the file's words, several of which first stand outside the ranges that were `seen`."""
    allowance.left -= COST_OF_A_WORD * len(carried)
    words = list(dict.fromkeys(WORD.findall(carried))) if allowance.left > 0 else []
    search, sample = _Search(text, allowance), words[:: len(words) // SAMPLE + 1]
    places: list[Span] = []
    for tried, word in enumerate(sample, 1):
        if (at := search.find(word, 0)) >= 0:
            places.append((at, at + 1))
        if tried - len(places) > len(sample) // 5 or allowance.left <= 0:
            return False
    return len(without(union(_positions(union(places), text)), seen)) >= FEWEST_NEW_WORDS


class _Search:
    def __init__(self, text: str, allowance: Allowance) -> None:
        self._text, self._allowance = text, allowance
        self._counted, self._line = 0, 1  # the number of the line at that offset
        self.in_doubt = self.passed_over = False

    def find(self, needle: str, start: int, end: int | None = None) -> int:
        at = self._text.find(needle, start, end)
        self._allowance.spend(((end or len(self._text)) if at < 0 else at) - start + COST_OF_A_LINE)
        return at

    def stretches(self, carried: str) -> Iterator[Span]:
        text, block = self._text, carried.strip()
        if len(block) >= SHORTEST_FRAGMENT and self._allowance.left > 0 and (at := self.find(block, 0)) >= 0:
            self.in_doubt = self.find(block, at + 1) >= 0
            if not self.in_doubt:
                yield _to_line_ends(text, at, at + len(block))
            return
        cursor = misses = 0
        for row in carried.split("\n"):
            number = LINE_NUMBER.match(row)
            needle = row[number.end() if number else 0 :].strip()
            follows = bool(cursor) and text[cursor : cursor + len(row) + 200].lstrip().startswith(needle)
            if not needle or (len(needle) < SHORTEST_TEXT and not follows):
                self.passed_over |= bool(needle)
                continue
            if self._allowance.left <= 0 or misses >= MOST_MISSES:
                self.in_doubt |= self._allowance.left <= 0
                self.passed_over = True
                return
            if number and int(number[1]) < self._line:  # rows may come in any order
                cursor, follows, self._counted, self._line = 0, False, 0, 1
            if (at := self.find(needle, cursor)) < 0 and cursor:
                at, cursor = self.find(needle, 0, cursor + len(needle)), 0
            if at < 0:
                misses += 1
                continue
            if number and text.endswith(number[0], 0, at):  # the number is the line's own
                needle, at = row.rstrip(), at - number.end()
            elif number and (numbered := self._in_line(int(number[1]), needle, at)) >= 0:
                at, follows = numbered, True
            start, end = _to_line_ends(text, at, at + len(needle))
            is_a_line = text[start - 1 : start] in ("", "\n") and (end == len(text) or text[end - 1] == "\n")
            if not is_a_line and len(needle) < SHORTEST_FRAGMENT:
                self.passed_over, misses = True, misses + 1
            elif not follows and (self.find(needle, at + 1) >= 0 or (cursor and self.find(needle, 0, cursor) >= 0)):
                self.in_doubt = True
            else:
                cursor, misses = end, 0
                yield start, end

    def _in_line(self, number: int, needle: str, at: int) -> int:
        """Where that line has the needle, which also stands `at`. Negative if it does not."""
        counted, line = self._counted, self._line
        while at >= counted and line <= number and self._allowance.left > 0:
            line, self._allowance.left = line + self._text.count("\n", counted, at), self._allowance.left - at + counted
            if line == number:
                self._counted, self._line = at, line
                return at
            counted, at = at, self.find(needle, at + 1) if line < number else -1
        return -1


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
