"""Finds the passage that a turn was about, by the model's reply as well as the user's message.

A user seldom asks in a source's own words, but a reply has them. They are those of a passage that the model saw or,
where it answers from memory or by a guess, like those of the passage that it lacks.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import takewhile

from ...base.paths import file_name
from .inspection import Inspection
from .matching import Match, Matches, matches_of
from .question import ADDRESS, Question, ends_of
from .relevance import Mention, lead_of
from .word_index import WordIndex, terms_in

MOST_CHARS = 1_200  # of the message, and of the reply
LINES_OF_A_PASSAGE, LINES_APART = 15, 30
LEAST_CUT_LINE = 20  # a smaller number in a reply is seldom a line's
# These were tuned on tests/questions/tuning.txt.
LEAST_OWN_WEIGHT, LEAST_SHARE, LEAST_LEAD = 3.0, 0.06, 0.05
OF_THE_MESSAGE_ALONE, OF_A_MISSING_NAME, OF_A_CITATION = 0.2, 0.3, 0.3
LEAD_IF_ADMITTED = -0.45
CODE, NAME = re.compile(r"`([^`]+)`"), re.compile(r"\w+")
NUMBER = re.compile(r"[0-9]{1,9}(?:,[0-9]{3}){0,2}")
ADMISSION = re.compile(
    r"(?i)from memory|general knowledge"
    r"|\bI(?:['\u2019]ve| have| had| did| could| can| was)? ?(?:n['\u2019]?t|not|only) "
    r"(?:\w{1,12} )?(?:read|see|seen|saw|shown|got)\b|\b(?:was|is|got) (?:truncated|omitted|cut off)"
    r"|(?:truncated|omitted) (?:part|middle|section|portion)|\bmy read\b"
    r"|\b(?:part|portion|section|lines|what|where) (?:that )?I (?:read|saw)\b"
)


def mentions_after(
    reply: str, message: str, question: Question, sources: Sequence[Inspection], other_results: Sequence[WordIndex]
) -> list[list[Mention]]:
    """For each source, which must have its `words`. Where the reply matches nothing well, the message alone decides."""
    before, reply = [each.relevance.mentions for each in sources], ends_of(reply, MOST_CHARS)
    names, indexes = [file_name(each.path) for each in sources], [each.words for each in sources if each.words]
    asked, said = _terms_of(ends_of(message, MOST_CHARS), names), _terms_of(reply, names)
    if question.only_fetches or not asked or sum(said[each] for each in said.keys() - asked.keys()) < LEAST_OWN_WEIGHT:
        return before
    numbers = {int(each.replace(",", "")) for each in NUMBER.findall(reply)}
    matches, admitted = matches_of(said | asked, indexes, other_results), _admitted_in(reply, numbers, sources)
    at = max(admitted or range(len(sources)), key=lambda at: matches[at].missing.score)
    found, lead = matches[at], _lead_in(sources[at], matches[at], reply, numbers)
    if admitted:
        best = _if_admitted(found, matches_of(asked, indexes, other_results)[at]) if lead > LEAD_IF_ADMITTED else None
    elif max(found.missing.score, found.rival) > LEAST_SHARE * found.possible:
        best = found.missing if lead > LEAST_LEAD and found.missing.score > found.elsewhere else None
    else:
        return before
    after = [each.relevance.mentions if each.relevance.is_exact else [] for each in sources]
    if best and best.line and not after[at]:
        agreeing = [each for each in before[at] if abs(each.line - best.line) <= LINES_APART]
        after[at] = agreeing or [_mention_at(best.line, sources[at], reply)]
    return after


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
    return {first_missing - 1, first_missing} if first_missing > LEAST_CUT_LINE else set()


def _lead_in(source: Inspection, found: Matches, reply: str, numbers: set[int]) -> float:
    """A line that the reply cites counts only where its words bear that out, since a model can make one up."""
    is_cited = any(0 <= each - found.seen.line <= LINES_OF_A_PASSAGE for each in numbers - _around_the_cut(source))
    names_a_missing_one = not source.missing_names.isdisjoint(NAME.findall(" ".join(CODE.findall(reply))))
    lead = lead_of(found.missing.score, found.rival) + OF_THE_MESSAGE_ALONE * source.relevance.lead
    return lead + OF_A_MISSING_NAME * names_a_missing_one - OF_A_CITATION * is_cited


def _if_admitted(of_both: Matches, of_the_message: Matches) -> Match | None:
    """Such a reply mostly tells what the model did see. It is still no reason for a card if the gap has no answer."""
    is_recalled = of_both.missing.score > LEAST_SHARE * of_both.possible
    is_asked = of_the_message.missing.score > LEAST_SHARE * of_the_message.possible
    if is_asked and not (is_recalled and of_both.missing.score > of_both.rival):
        return of_the_message.missing
    return of_both.missing if is_recalled else None


def _mention_at(line: int, source: Inspection, reply: str) -> Mention:
    """By a section that the reply names, or else by the one above the line. Its other text may be a secret."""
    sections, at = source.sections, bisect_right(source.sections, line, key=lambda each: each.line)
    within = takewhile(lambda each: each.line <= line + LINES_OF_A_PASSAGE, sections[at:])
    if named := next((each for each in within if each.name in NAME.findall(reply)), None):
        return Mention(named.name, named.line, is_by_the_reply=True)
    first_missing = max((first for first, _ in source.line_ranges if first <= line), default=line)
    return Mention(
        sections[at - 1].name if at and sections[at - 1].line >= first_missing else "", line, is_by_the_reply=True
    )
