"""Finds the passage that a turn was about, by the model's reply as well as the user's message.

A user seldom asks in a source's own words, but a reply has them. They are those of a passage that the model saw or,
where it answers from memory or by a guess, like those of the passage that it lacks.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from ...base.paths import file_name
from .inspection import Inspection
from .matching import Matcher, Matches, is_only_missing
from .question import ADDRESS, Question, ends_of
from .relevance import Mention
from .signs import Signs, speak_for_the_gap
from .word_index import PHRASE_WEIGHT, WordIndex, terms_in

MOST_CHARS = 1_200  # of the message, and of the reply
LINES_OF_A_PASSAGE, LINES_APART, LINES_BEFORE_A_SECTION = 15, 30, 3
LEAST_CITED_LINE = 20  # a smaller number in a reply is seldom a line's
# These were tuned on tests/questions/tuning.txt.
LEAST_OWN_WEIGHT, LEAST_SHARE = 3.0, 0.06
CODE, NAME = re.compile(r"`([^`]+)`"), re.compile(r"\w+")
NUMBER = re.compile(r"[0-9]{1,9}(?:,[0-9]{3}){0,2}")
ADMISSION = re.compile(
    r"(?i)from memory|general knowledge"
    r"|\bI(?:['\u2019]ve| have| had| did| could| can| was)? ?(?:n['\u2019]?t|not|only) "
    r"(?:\w{1,12} )?(?:read|see|seen|saw|shown|got)\b|\b(?:was|is|got) (?:truncated|omitted|cut off)"
    r"|(?:truncated|omitted) (?:part|middle|section|portion)|\bmy read\b"
    r"|\b(?:part|portion|section|lines|what|where) (?:that )?I (?:read|saw)\b"
)


class Candidate(NamedTuple):
    """The missing passage that best fits a turn."""

    source: int  # its place among the sources
    line: int  # 0 if no word fits, or if another result fits better
    signs: Signs
    is_admitted: bool


def mentions_after(
    reply: str, message: str, question: Question, sources: Sequence[Inspection], other_results: Sequence[WordIndex]
) -> list[list[Mention]]:
    """For each source, which must have its `words`. Where the reply matches nothing well, the message alone decides."""
    before = [each.relevance.mentions for each in sources]
    if question.only_fetches or not (candidate := candidate_in(reply, message, sources, other_results)):
        return before
    at, line, signs, is_admitted = candidate
    after = [each.relevance.mentions if each.relevance.is_exact else [] for each in sources]
    is_about_it = speak_for_the_gap(signs, is_admitted=is_admitted, is_from_earlier=sources[at].is_from_earlier)
    if line and is_about_it and not after[at]:
        agreeing = [each for each in before[at] if abs(each.line - line) <= LINES_APART]
        after[at] = agreeing or [_mention_at(line, sources[at], ends_of(reply, MOST_CHARS))]
    return after


def candidate_in(
    reply: str, message: str, sources: Sequence[Inspection], other_results: Sequence[WordIndex]
) -> Candidate | None:
    reply = ends_of(reply, MOST_CHARS)
    names, indexes = [file_name(each.path) for each in sources], [each.words for each in sources if each.words]
    asked, said = _terms_of(ends_of(message, MOST_CHARS), names), _terms_of(reply, names)
    if not asked or sum(said[each] for each in said.keys() - asked.keys()) < LEAST_OWN_WEIGHT:
        return None
    numbers = {int(each.replace(",", "")) for each in NUMBER.findall(reply)}
    matcher = Matcher(said.keys() | asked.keys(), indexes, other_results)
    matches, admitted = matcher.matches_of(said | asked), _admitted_in(reply, numbers, sources)
    at = max(admitted or range(len(sources)), key=lambda at: matches[at].missing.score)
    source, found = sources[at], matches[at]
    if not admitted and max(found.missing.score, found.rival) <= LEAST_SHARE * found.possible:
        return None
    code = " ".join(CODE.findall(reply))
    coded = {term: weight for term, weight in _terms_of(code, names).items() if term in said}
    by_the_message, by_the_code = matcher.matches_of(asked)[at], matcher.matches_of(coded)[at]
    echoed = [term for term in asked.keys() & said.keys() if asked[term] == PHRASE_WEIGHT]
    only_missing = sum(is_only_missing(term, indexes[at]) for term in echoed)
    # A line that the reply cites counts only where its words bear that out, since a model can make one up.
    cited = (each - found.seen.line for each in numbers - _around_the_cut(source) if each > LEAST_CITED_LINE)
    signs = Signs(
        lead=_lead_in(found),
        fit=math.log1p(found.missing.score),
        lead_by_the_message=_lead_in(by_the_message),
        named_by_the_message=bool(source.relevance.mentions),
        echoed_phrases=only_missing / (len(echoed) + 1 / PHRASE_WEIGHT),
        names_a_missing_section=not source.missing_names.isdisjoint(NAME.findall(code)),
        cites_the_seen_passage=any(0 <= each <= LINES_OF_A_PASSAGE for each in cited),
        code_in_a_missing_passage=by_the_code.missing.score / (by_the_code.possible + 1),
        code_in_a_seen_passage=by_the_code.rival / (by_the_code.possible + 1),
        code_in_no_source=by_the_code.unknown / (by_the_code.possible + 1),
    )
    return Candidate(at, _line_of(found, by_the_message, is_admitted=bool(admitted)), signs, bool(admitted))


def _terms_of(text: str, names: Sequence[str]) -> dict[int, float]:
    """A source's name only says which one is meant."""
    terms, of_names = terms_in(ADDRESS.sub(" ", text)), terms_in(" ".join(names))
    return {term: weight for term, weight in terms.items() if term not in of_names}


def _admitted_in(reply: str, numbers: set[int], sources: Sequence[Inspection]) -> Sequence[int]:
    """The sources of which the model says that it has a part. To name the line of the cut says so in any language."""
    named = [at for at, source in enumerate(sources) if not numbers.isdisjoint(_around_the_cut(source))]
    return named or (range(len(sources)) if ADMISSION.search(reply) else ())


def _around_the_cut(source: Inspection) -> set[int]:
    first_missing = source.line_ranges[0][0]
    return {first_missing - 1, first_missing} if first_missing > LEAST_CITED_LINE else set()


def _lead_in(found: Matches) -> float:
    return (found.missing.score - found.rival) / (found.missing.score + found.rival + 1)


def _line_of(by_both: Matches, by_the_message: Matches, *, is_admitted: bool) -> int:
    if not is_admitted:
        return by_both.missing.line if by_both.missing.score > by_both.elsewhere else 0
    is_asked = by_the_message.missing.score > LEAST_SHARE * by_the_message.possible
    return (by_the_message if is_asked and by_both.missing.score <= by_both.rival else by_both).missing.line


def _mention_at(line: int, source: Inspection, reply: str) -> Mention:
    """By a section that the reply names, or else by the one that the passage is in. Its other text may be a secret."""
    sections, at = source.sections, bisect_left(source.sections, line, key=lambda each: each.line)
    within = list(takewhile(lambda each: each.line <= line + LINES_OF_A_PASSAGE, sections[at:]))
    at_its_start = next((each for each in within if each.line <= line + LINES_BEFORE_A_SECTION), None)
    if named := next((each for each in within if each.name in NAME.findall(reply)), at_its_start):
        return Mention(named.name, named.line, is_by_the_reply=True)
    first_missing = max((first for first, _ in source.line_ranges if first <= line), default=line)
    return Mention(
        sections[at - 1].name if at and sections[at - 1].line >= first_missing else "", line, is_by_the_reply=True
    )
