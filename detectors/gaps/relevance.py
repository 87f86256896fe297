"""Finds the words of a question that only the missing part holds."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...base.paths import file_name
from .landmarks import Outline, name_in
from .missing_text import MissingText
from .question import Question, stem_of

MOST_TRIES = 200  # of one word, to find it standing by itself
MOST_COMPARED = 2_000  # landmarks
LONGEST_RUN, SHORTEST_PHRASE = 24, 7
ACRONYM, ENDING = re.compile("[A-Z]+"), re.compile("^[a-z]*")
MERE_NAMING = re.compile(
    r"(?m)^(?:from \S{1,200} import \([^)]{0,4000}\)|(?:from|import|use) [\w{*][^\n]{0,300}"
    r"| {0,12}[-*] \[[^\n]{1,200}\]\(#.*)"
)
VERB = re.compile("^_*(?:(?:do|get|is|make)_)?")
NAME_PART = re.compile("[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
LETTER = re.compile(r"[A-Za-z0-9]")


class Mention(NamedTuple):
    word: str  # as the source spells it
    line: int
    heading: str = ""  # how the part about it begins, where the seen part merely names the word


def only_in_the_gap(
    question: Question, missing: MissingText, outline: Outline | None, *, exact_only: bool = False
) -> list[Mention]:
    """Identifiers and quotations decide, if the source has any of them. Other words count only if most agree."""
    search = _Search(missing, outline)
    exact = {word: search.as_spelt(word.lower()) for word in question.exact if word.lower() not in search.name}
    mentions = list(filter(None, (search.mention_of(word, whole=True) for word in exact.values() if word)))
    # An acronym that the model has seen, such as URL, is seldom what a question is about.
    if mentions or exact_only or any(spelt and not ACRONYM.fullmatch(word) for word, spelt in exact.items()):
        return mentions
    if mentions := search.headings_in(question.text) or search.described_by(question):
        return mentions
    phrases = (part for phrase in question.phrases for part in _parts_of(phrase, search.text, SHORTEST_PHRASE))
    if mentions := list(filter(None, (search.mention_of(phrase, whole=False) for phrase in phrases))):
        return mentions
    words = [stem for stem in map(stem_of, question.words) if stem not in search.name]
    words += [part for run in question.runs for part in _parts_of(run, search.text, _shortest_word_of(run))]
    weight = 0.0
    for word in dict.fromkeys([*words, *filter(None, exact.values())]):
        size = 1 if word.isascii() else len(word) ** 2 / 9  # of a run, a longer part says more
        if mention := search.mention_of(word, whole=False):
            mentions.append(mention)
            weight += 2 * size
        elif search.was_seen(word):
            weight -= size * (3 if search.openings(word, in_the_gap=False) else 1)
    return mentions if weight >= 0 else []


class _Search:
    def __init__(self, missing: MissingText, outline: Outline | None) -> None:
        self._missing, self._outline = missing, outline
        self.name, self.text = file_name(missing.path).lower(), _lowered(missing.text)
        self._seen = _lowered(missing.seen_text())
        self._explained = MERE_NAMING.sub("", self._seen)

    def as_spelt(self, word: str) -> str:
        """Empty if the source lacks it. `Client.retry` is also known by its last part."""
        choices = (word, word.rpartition(".")[2])
        return next((each for each in choices if len(each) >= 2 and _find(each, self.text, whole=True) >= 0), "")

    def was_seen(self, word: str, *, whole: bool = False) -> bool:
        return _find(word, self._seen, whole=whole) >= 0

    def mention_of(self, word: str, *, whole: bool) -> Mention | None:
        """An import, a table of contents or a call only names what is explained or defined further on."""
        missing, is_named = self._missing, self.was_seen(word, whole=whole)
        openings = self.openings(word, in_the_gap=True, whole=whole)
        if openings and not self.openings(word, in_the_gap=False, whole=whole):
            at, name = openings[0].start(), name_in(openings[0])
        elif not is_named or _find(word, self._explained, whole=whole) < 0:
            found = (_find(word, self.text, start, end, whole=whole) for start, end in missing.missing)
            if (at := next((each for each in found if each >= 0), -1)) < 0:
                return None
            ending = "" if whole else ENDING.findall(self.text[at + len(word) : at + len(word) + 12])[0]
            name = missing.text[at : at + len(word + ending)]
        else:
            return None
        return Mention(name, missing.line_at(at), missing.text[at : at + 60].split("\n")[0] if is_named else "")

    def headings_in(self, message: str) -> list[Mention]:
        """Those of several words, which only the gap has."""
        if not self._outline or self._outline.kind != "heading":
            return []
        names = dict.fromkeys(name_in(each).lower() for each in self._outline.in_the_gap)
        named = (name for name in names if " " in name and _find(name, message, whole=True) >= 0)
        return list(filter(None, (self.mention_of(name, whole=True) for name in named)))

    def described_by(self, question: Question) -> list[Mention]:
        """A landmark in the gap whose name the message spells out, such as `from_dict` in "make one from a dict"."""
        if not (outline := self._outline) or not question.words:
            return []
        said = {stem_of(word) for word in NAME_PART.findall(question.text)}
        telling = {stem for stem in map(stem_of, question.words) if stem not in self.name}

        def shared_with(landmark: re.Match[str]) -> set[str]:
            parts = {stem_of(part.lower()) for part in NAME_PART.findall(VERB.sub("", name_in(landmark)))}
            shared = parts & said
            return shared if shared & telling and (shared == parts or len(shared) >= 2) else set()

        answered = set().union(*map(shared_with, outline.seen[:MOST_COMPARED]))
        open_ones = (each for each in outline.in_the_gap[:MOST_COMPARED] if shared_with(each) & telling - answered)
        if not (best := max(open_ones, key=lambda each: len(shared_with(each)), default=None)):
            return []
        name, at = name_in(best), best.start()
        opening = self._missing.text[at : at + 60].split("\n")[0] if self.was_seen(name.lower(), whole=True) else ""
        return [Mention(name, self._missing.line_at(at), opening)]

    def openings(self, word: str, *, in_the_gap: bool, whole: bool = False) -> list[re.Match[str]]:
        """The headings that have this word, or the definitions of it."""
        if not (outline := self._outline):
            return []
        candidates = (each for each in (outline.in_the_gap if in_the_gap else outline.seen) if word in each[0].lower())
        named = ((each, name_in(each).lower()) for each in candidates)
        if outline.kind == "definition":
            return [each for each, name in named if word in _called(name)]
        return [each for each, name in named if _find(word, name, whole=whole) >= 0]


def _called(definition: str) -> tuple[str, ...]:
    """`do_round` is about rounding."""
    bare = VERB.sub("", definition)
    return definition, stem_of(definition), bare, stem_of(bare)


def _lowered(text: str) -> str:
    """With every character in its place."""
    return text.replace("İ", "I").lower()


def _shortest_word_of(run: str) -> int:
    """Two characters out of a longer run are too often there by chance, and in Thai even three."""
    return 4 if run < "\u1000" else 2 if len(run) <= 4 else 3


def _parts_of(run: str, text: str, least: int) -> Iterator[str]:
    """The longest parts that the source has."""
    at, run = 0, run[:LONGEST_RUN]
    while at + least <= len(run):
        size = least
        while at + size <= len(run) and run[at : at + size] in text:
            size += 1
        if size > least:
            yield run[at : at + size - 1]
        at += size - 1 if size > least else 1


def _find(word: str, text: str, start: int = 0, end: int | None = None, *, whole: bool) -> int:
    """A stem must begin a word, and a `whole` one must end it too."""
    for _ in range(MOST_TRIES):
        if (at := text.find(word, start, end)) < 0:
            break
        begins = not (at and LETTER.match(word) and LETTER.match(text, at - 1))
        if begins and not (whole and LETTER.match(word[-1]) and LETTER.match(text, at + len(word))):
            return at
        start = at + 1
    return -1
