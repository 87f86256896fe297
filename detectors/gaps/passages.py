"""Finds the passage of a source that best matches a question in ordinary words, on each side of a cut."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from .landmarks import Outline, name_in
from .missing_text import MissingText
from .question import PART, UNSPACED, stem_of

MOST_PLACES = 1_500  # of all terms together; the commonest terms are left out
LONGEST_PIECE = 400  # of a line
REACH, MOST_NEIGHBOURS = 600, 4  # in characters, and in lines that have a term
BLOCK = 600  # characters, within which a term counts once towards being common
# These were tuned on tests/questions/tuning.txt.
NEARBY, IN_A_LANDMARK, IN_A_COMPOUND = 0.9, 2.5, 0.4
SHORTEST_IN_A_COMPOUND = 4
IS_UNSPACED = re.compile(f"[{UNSPACED}]")


@dataclass
class Line:
    """One that has a term, or a piece of a long one."""

    start: int
    section: tuple[int, int]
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
    if not outline:  # as in a log or a table, each line is then its own section too
        yield from (Passage(2 * _score_of(line.terms), line, line.terms) for line in lines)
        return
    usual_size = len(lowered) / (len(outline.seen) + len(outline.in_the_gap) + 1)
    for (start, end), grouped in groupby(lines, lambda line: line.section):
        section = list(grouped)
        of_the_section = _section_score(section, (end - start) / usual_size)
        for at, line in enumerate(section):
            found = _around(line, section[max(at - MOST_NEIGHBOURS, 0) : at + MOST_NEIGHBOURS + 1])
            yield Passage(_score_of(found) + _name_score(line, terms) + of_the_section, line, found)


def _score_of(terms: Mapping[str, tuple[float, int]]) -> float:
    return sum(weight for weight, _ in terms.values())


def _around(line: Line, neighbours: list[Line]) -> dict[str, tuple[float, int]]:
    found = dict(line.terms)
    for other in neighbours:
        nearness = NEARBY * (1 - abs(other.start - line.start) / REACH)
        for term, (weight, position) in other.terms.items():
            if weight * nearness > found.get(term, (0, 0))[0]:
                found[term] = weight * nearness, position
    return found


def _section_score(section: list[Line], relative_size: float) -> float:
    """As BM25 has it: each repeat of a term adds less, and less still in a long section."""
    weights = defaultdict(list)
    for line in section:
        for term, (weight, _) in line.terms.items():
            weights[term].append(weight)
    return sum(max(each) * 2.2 * len(each) / (len(each) + 0.6 + 0.6 * relative_size) for each in weights.values())


def _name_score(line: Line, terms: Mapping[str, float]) -> float:
    """A heading or a definition counts by how much of its name the question has."""
    if not line.landmark:
        return 0
    parts = [stem_of(part) for part in PART.findall(name_in(line.landmark))]
    in_the_name = sum(weight for weight, position in line.terms.values() if position < line.landmark.end())
    return IN_A_LANDMARK * in_the_name * (sum(part in terms for part in parts) + 0.5) / (len(parts) + 0.5)


def _lines_with(terms: Mapping[str, float], lowered: str, missing: MissingText, outline: Outline | None) -> list[Line]:
    edges = [edge for span in missing.missing for edge in span]
    landmarks = {each.start(): each for each in (*outline.seen, *outline.in_the_gap)} if outline else {}
    borders, blocks = sorted({0, *edges, *landmarks, len(lowered)}), len(lowered) / BLOCK + 1
    lines: dict[int, Line] = {}

    def line_at(position: int) -> Line:
        after = bisect_right(borders, position)
        section = borders[after - 1], borders[after]
        after_a_break = lowered.rfind("\n", max(position - LONGEST_PIECE, 0), position) + 1
        start = max(after_a_break or position - position % LONGEST_PIECE, section[0])
        return lines.setdefault(start, Line(start, section, bisect_right(edges, start) % 2 == 1, landmarks.get(start)))

    allowance = MOST_PLACES
    for count, term in sorted((lowered.count(term), term) for term in terms):
        if (allowance := allowance - count) < 0:
            break
        places = dict(_places_of(term, lowered, missing.text)) if count else {}
        spread = len({place // BLOCK for place in places})
        for place, likeness in places.items():
            line, weight = line_at(place), terms[term] * likeness * math.log(1 + blocks / spread, 1 + blocks)
            line.terms[term] = max(line.terms.get(term, (0, 0)), (weight, place))
    return [lines[start] for start in sorted(lines)]


def _places_of(term: str, lowered: str, text: str) -> Iterator[tuple[int, float]]:
    """Each with how sure it is that the word is meant: `link` is less so in `hardlink` than in `hard_links`."""
    at = -1
    while (at := lowered.find(term, at + 1)) >= 0:
        before, after = text[at - 1 : at], text[at + len(term) : at + len(term) + 1]
        if IS_UNSPACED.match(term):
            yield at, 1
        elif not term.isalpha():
            if not (before.isdigit() or after.isdigit()):
                yield at, 1
        elif part := PART.match(text, at, at + LONGEST_PIECE):
            begins = not before.isalpha() or IS_UNSPACED.match(before) or (before.islower() and text[at].isupper())
            if begins and term in (stem_of(part[0]), part[0].lower()):
                yield at, 1
            elif len(term) >= SHORTEST_IN_A_COMPOUND:
                yield at, IN_A_COMPOUND
