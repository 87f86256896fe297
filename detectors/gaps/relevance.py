"""Finds the words of a question that only the missing part holds."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...base.paths import file_name
from .landmarks import Outline, name_in
from .missing_text import MissingText
from .question import Question, stem_of

MOST_TRIES = 200  # of one word, to find it standing by itself
LONGEST_RUN = 16
LETTER = re.compile(r"[A-Za-z0-9]")


class Mention(NamedTuple):
    word: str  # as the source spells it
    line: int
    heading: str = ""  # the line that opens the part about it, where the seen part merely mentions the word


def only_in_the_gap(
    question: Question, missing: MissingText, outline: Outline | None, *, exact_only: bool = False
) -> list[Mention]:
    """Identifiers and quotations decide, if the source has any of them. Other words count only if most agree."""
    name, lowered = file_name(missing.path).lower(), _lowered(missing.text)
    seen = _lowered(missing.seen_text())
    exact = [each for word in question.exact if word.lower() not in name for each in _as_spelt(word.lower(), lowered)]
    stems = [] if exact or exact_only else [stem for stem in map(stem_of, question.words) if stem not in name]
    parts = [] if exact or exact_only else [part for run in question.runs for part in _parts_of(run, lowered)]
    mentions, in_the_seen_part = [], 0
    for word in dict.fromkeys([*exact, *stems, *parts]):
        if _find(word, seen, 0, len(seen), whole=bool(exact)) >= 0:
            opening = _opening_of_its_part(word, outline, whole=bool(exact)) if outline else None
            mentions += (
                [Mention(name_in(opening), missing.line_at(opening.start()), opening[0].split("\n")[0])]
                if opening
                else []
            )
            in_the_seen_part += not opening
        elif (at := _first_in(word, lowered, missing, whole=bool(exact))) >= 0:
            rest = re.match("[a-z]{0,12}", lowered[at + len(word) : at + len(word) + 12]) if word in stems else None
            mentions.append(Mention(missing.text[at : at + len(word + (rest[0] if rest else ""))], missing.line_at(at)))
    return mentions if exact or 2 * len(mentions) >= in_the_seen_part else []


def _opening_of_its_part(word: str, outline: Outline, *, whole: bool) -> re.Match[str] | None:
    """A table of contents or a call names what is explained or defined further on."""

    def is_about_it(found: re.Match[str]) -> bool:
        if word not in found[0].lower():
            return False
        name = name_in(found).lower()
        is_its_name = word in (name, stem_of(name))
        return is_its_name if outline.kind == "definition" else _find(word, name, 0, len(name), whole=whole) >= 0

    return None if any(map(is_about_it, outline.seen)) else next(filter(is_about_it, outline.in_the_gap), None)


def _lowered(text: str) -> str:
    """With every character in its place."""
    return text.replace("İ", "I").lower()


def _as_spelt(word: str, text: str) -> list[str]:
    """`Client.retry` is also known by its last part."""
    choices = (word, word.rpartition(".")[2])
    return [each for each in choices if len(each) >= 2 and _find(each, text, 0, len(text), whole=True) >= 0][:1]


def _parts_of(run: str, text: str) -> Iterator[str]:
    """The longest parts that the source has. Two characters out of a longer run are too often there by chance."""
    at, run = 0, run[:LONGEST_RUN]
    least = 4 if run < "\u1000" else 2 if len(run) <= 4 else 3
    while at + least <= len(run):
        size = least
        while at + size <= len(run) and run[at : at + size] in text:
            size += 1
        if size > least:
            yield run[at : at + size - 1]
        at += size - 1 if size > least else 1


def _first_in(word: str, text: str, missing: MissingText, *, whole: bool) -> int:
    found = (_find(word, text, start, end, whole=whole) for start, end in missing.missing)
    return next((at for at in found if at >= 0), -1)


def _find(word: str, text: str, start: int, end: int, *, whole: bool) -> int:
    """A stem must begin a word, and a `whole` one must end it too."""
    for _ in range(MOST_TRIES):
        if (at := text.find(word, start, end)) < 0:
            break
        begins = not (at and LETTER.match(word) and LETTER.match(text, at - 1))
        if begins and not (whole and LETTER.match(word[-1]) and LETTER.match(text, at + len(word))):
            return at
        start = at + 1
    return -1
