"""Finds the passage of a source that best matches a question in ordinary words, on each side of a cut."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .landmarks import Outline
from .missing_text import MissingText
from .question import LONGEST_STEM, UNSPACED

MOST_PLACES = 1_500  # of all terms together; the commonest terms are left out
LONGEST_PIECE = 400  # of a line
REACH, MOST_NEIGHBOURS = 300, 4  # in characters, and in lines that have a term
BLOCK = 600  # characters, within which a term counts once towards being common
# These were tuned on tests/questions/tuning.txt.
IN_A_LANDMARK, NEARBY, IN_A_SHORT_LINE, RARITY = 2.5, 0.9, 0.5, 0.7
IS_UNSPACED = re.compile(f"[{UNSPACED}]")
AFTER_A_STEM = re.compile("(?:[a-z]?(?:ation|ment|ion|ing|er|able)s?|[a-z]{0,3})(?![a-z])")
AFTER_A_WORD = re.compile("s?(?![a-z0-9])")


@dataclass
class Line:
    """One that has a term, or a piece of a long one."""

    start: int
    end: int
    section: int
    is_missing: bool
    landmark: re.Match[str] | None
    terms: dict[str, tuple[float, int]] = field(default_factory=dict)  # each one's weight and position


class Passage(NamedTuple):
    score: float
    line: Line
    terms: dict[str, tuple[float, int]]  # also those of the lines around it


def passages_in(
    terms: Mapping[str, float], lowered: str, missing: MissingText, outline: Outline | None
) -> Iterator[Passage]:
    """Rare terms say more than common ones, and terms that stand together more than scattered ones."""
    lines = _lines_with(terms, lowered, missing, outline)
    for at, line in enumerate(lines):
        found = dict(line.terms)
        # Without an outline nothing says that neighbouring lines belong together, as in a log or a table.
        for other in lines[max(at - MOST_NEIGHBOURS, 0) : at + MOST_NEIGHBOURS + 1] if outline else ():
            if other.section == line.section:
                nearness = NEARBY * (1 - abs(other.start - line.start) / REACH)
                for term, (weight, position) in other.terms.items():
                    if weight * nearness > found.get(term, (0, 0))[0]:
                        found[term] = weight * nearness, position
        yield Passage(sum(weight for weight, _ in found.values()), line, found)


def _lines_with(terms: Mapping[str, float], lowered: str, missing: MissingText, outline: Outline | None) -> list[Line]:
    edges = [edge for span in missing.missing for edge in span]
    landmarks = {each.start(): each for each in (*outline.seen, *outline.in_the_gap)} if outline else {}
    borders, blocks = sorted({0, *edges, *landmarks, len(lowered)}), len(lowered) / BLOCK + 1
    lines: dict[int, Line] = {}

    def line_at(position: int) -> Line:
        section = bisect_right(borders, position)
        after_a_break = lowered.rfind("\n", max(position - LONGEST_PIECE, 0), position) + 1
        start = max(after_a_break or position - position % LONGEST_PIECE, borders[section - 1])
        if start not in lines:
            latest = min(start + LONGEST_PIECE, borders[section])
            end = latest if (end := lowered.find("\n", start, latest)) < 0 else end
            lines[start] = Line(start, end, section, bisect_right(edges, position) % 2 == 1, landmarks.get(start))
        return lines[start]

    allowance = MOST_PLACES
    for count, term in sorted((lowered.count(term), term) for term in terms):
        if (allowance := allowance - count) < 0:
            break
        places = list(_places_of(term, lowered, missing.text)) if count else []
        spread = len({place // BLOCK for place in places})
        for place in places:
            line = line_at(place)
            share = min(3 * len(term) / max(len(lowered[line.start : line.end].strip()), 1), 1)
            weight = terms[term] * math.log(1 + blocks / spread, 1 + blocks) ** RARITY * (1 + IN_A_SHORT_LINE * share)
            is_in_the_name = line.landmark and place < line.landmark.end()
            line.terms.setdefault(term, (weight * IN_A_LANDMARK if is_in_the_name else weight, place))
    return [lines[start] for start in sorted(lines)]


def _places_of(term: str, lowered: str, text: str) -> Iterator[int]:
    """A stem must begin a word or a part of a name. After a short one, only an ending may follow."""
    at, ending = -1, AFTER_A_WORD if len(term) < 3 or term[-1].isdigit() else AFTER_A_STEM
    may_go_on = len(term) == LONGEST_STEM and term.isalpha()
    while (at := lowered.find(term, at + 1)) >= 0:
        before = text[at - 1 : at]
        begins = not before.isalnum() or IS_UNSPACED.match(before) or (before.islower() and text[at].isupper())
        if IS_UNSPACED.match(term) or (begins and (may_go_on or ending.match(text, at + len(term)))):
            yield at
