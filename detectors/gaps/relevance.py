"""Finds what a question is about, where only the missing part holds it."""

import re
from typing import NamedTuple

from ...base.paths import file_name
from .landmarks import CODE, Outline, name_in
from .missing_text import MissingText
from .passages import IS_UNSPACED, Passage, passages_in
from .question import COMMON_WEIGHT, Question, is_an_identifier

MOST_TRIES = 200  # of one word, to find it standing by itself
# These were tuned on tests/questions/tuning.txt.
LEAST_SCORE, IN_THE_FILES_NAME = 1.0, 0.3
REST_OF_A_WORD = re.compile(r"[^\W\d_A-Z]{0,12}")
MERE_NAMING = re.compile(
    r"(?m)^(?:from \S{1,200} import \([^)]{0,4000}\)|(?:from|import|use) [\w{*][^\n]{0,300}"
    r"| {0,12}[-*] \[[^\n]{1,200}\]\(#.*)"
)
NEXT_CHARS, MOST_SPREAD, MOST_OF_THEM = 300, 3_000, 0.8
WORD = re.compile(r"\w+")
LETTER = re.compile(r"[A-Za-z0-9]")


class Section(NamedTuple):
    """Enough of one to tell whether another result holds it, and not just its first line, as a search does."""

    opening: str
    next_words: frozenset[int]  # hashes

    def is_in(self, text: str) -> bool:
        after = text.partition(self.opening)[2][:MOST_SPREAD]
        return bool(after) and len(self.next_words & _hashed_words(after)) >= MOST_OF_THEM * len(self.next_words)


class Mention(NamedTuple):
    word: str  # as the source spells it
    line: int
    heading: str = ""  # how the part about it begins, where the seen part merely names the word
    is_a_passage: bool = False  # the seen part has each of its words, but nowhere so close together
    is_by_the_reply: bool = False  # `word` then names the section, if there is one
    section: Section | None = None  # which begins there


class Relevance(NamedTuple):
    mentions: list[Mention]
    is_exact: bool = False


def only_in_the_gap(
    question: Question, missing: MissingText, outline: Outline | None, *, is_from_earlier: bool = False
) -> Relevance:
    """An identifier or a quotation that is missing decides. In the turn of the read, so may the best passage."""
    search = _Search(missing, outline)
    sought = [*map(str.lower, question.exact), *search.names_among(question.words)]
    exact = {word: search.as_spelt(word) for word in sought if word not in search.name}
    mentions = list(filter(None, map(search.mention_of, dict.fromkeys(filter(None, exact.values())))))
    if is_from_earlier and search.name not in question.words:
        mentions = [each for each in mentions if not search.merely_uses(each)]
    if mentions or is_from_earlier or question.only_fetches:
        return Relevance(mentions, is_exact=True)
    terms = {
        spelt: weight * (IN_THE_FILES_NAME if term in search.name else 1)
        for term, weight in question.terms.items()
        if (spelt := exact.get(term, term))
    }
    passages = list(passages_in(terms, search.text, missing, outline))
    seen = max((each.score for each in passages if not each.line.is_missing), default=0)
    best = max((each for each in passages if each.line.is_missing), key=lambda each: each.score, default=None)
    mention = search.mention_in(best, terms) if best and best.score > max(seen, LEAST_SCORE) else None
    return Relevance([mention] if mention else [])


class _Search:
    def __init__(self, missing: MissingText, outline: Outline | None) -> None:
        self._missing, self._outline = missing, outline
        self.name, self.text = file_name(missing.path).lower(), _lowered(missing.text)
        self._seen = _lowered(missing.seen_text())
        self._is_code = bool(CODE.fullmatch(self.name))
        self._explained = MERE_NAMING.sub("", self._seen)

    def names_among(self, words: frozenset[str]) -> list[str]:
        """Identifiers that are defined in the gap, and that the user typed in lower case."""
        names = map(name_in, self._outline.in_the_gap) if self._is_code and self._outline else ()
        return [name.lower() for name in names if name.lower() in words and is_an_identifier(name)]

    def merely_uses(self, mention: Mention) -> bool:
        """Code uses many a name that is not its own, such as `KeyError`."""
        assigning = re.compile(
            rf"(?m)^[ \t]{{0,16}}(?:\w{{1,12}}[ .]){{0,3}}{re.escape(mention.word)} ?(?:=(?!=)|: ?\S)"
        )
        is_a_name = bool(WORD.fullmatch(mention.word.replace(".", "")))
        return (
            self._is_code
            and is_a_name
            and not mention.section
            and not any(map(assigning.search, self._missing.pieces()))
        )

    def as_spelt(self, word: str) -> str:
        """Empty if the source lacks it. `Client.retry` is also known by its last part, and is that if it is defined."""
        last = word.rpartition(".")[2]
        is_defined = self._openings(last, in_the_gap=True) or self._openings(last, in_the_gap=False)
        is_a_heading = self._openings(word, in_the_gap=True) or self._openings(word, in_the_gap=False)
        choices = (last,) if is_defined and last.isidentifier() and not is_a_heading else (word, last)
        return next((each for each in choices if len(each) >= 2 and _find(each, self.text) >= 0), "")

    def mention_of(self, word: str) -> Mention | None:
        """An import, a table of contents or a call only names what is explained or defined further on."""
        missing, is_named = self._missing, _find(word, self._seen) >= 0
        seen = self._openings(word, in_the_gap=False)
        bare = [each for each in seen if self._is_cut_after(each)]
        section, openings = None, [*bare, *self._openings(word, in_the_gap=True)]
        if openings and len(seen) == len(bare):
            at, name = openings[0].start(), name_in(openings[0])
            section = self._section_at(at)
        elif not is_named or _find(word, self._explained) < 0:
            found = (_find(word, self.text, start, end) for start, end in missing.missing)
            if (at := next((each for each in found if each >= 0), -1)) < 0:
                return None
            name = missing.text[at : at + len(word)]
        else:
            return None
        return Mention(name, missing.line_at(at), self._opening_at(at) if is_named else "", section=section)

    def mention_in(self, passage: Passage, weights: dict[str, float]) -> Mention | None:
        """By its heading or definition, or else by a word of the user's. Its other text may be a secret."""
        line, missing = passage.line, self._missing
        if line.landmark:
            name = name_in(line.landmark)
            opening = self._opening_at(line.start) if _find(name.lower(), self._seen) >= 0 else ""
            has_a_namesake = bool(self._openings(name.lower(), in_the_gap=False))
            return Mention(
                name, missing.line_at(line.start), opening, has_a_namesake, section=self._section_at(line.start)
            )
        by_weight = sorted(passage.terms, key=passage.terms.__getitem__, reverse=True)
        words = [self._word_at(term, passage) for term in by_weight if weights[term] > COMMON_WEIGHT]
        for word, at in words:
            if word.lower() not in self._seen:
                return Mention(word, missing.line_at(at))
        if not words or len(by_weight) < 2:
            return None
        return Mention(words[0][0], missing.line_at(line.start), self._opening_at(line.start), is_a_passage=True)

    def _word_at(self, term: str, passage: Passage) -> tuple[str, int]:
        text, start = self._missing.text, passage.terms[term][1]
        end = start + len(term)
        if not IS_UNSPACED.match(term):
            return text[start:end] + REST_OF_A_WORD.findall(text[end : end + 12])[0], start
        while start and self.text[start - 1 : start + 1] in passage.terms:
            start -= 1
        while end < len(text) and self.text[end - 1 : end + 1] in passage.terms:
            end += 1
        return text[start:end], start

    def _is_cut_after(self, opening: re.Match[str]) -> bool:
        """The model has only this line of its section, as from a search."""
        next_line = self.text.find("\n", opening.end()) + 1
        starts, ends = zip(*self._missing.missing, strict=True)
        return opening.start() in ends and next_line in starts

    def _section_at(self, at: int) -> Section:
        following = self._missing.text[at : at + NEXT_CHARS].partition("\n")[2]
        return Section(self._opening_at(at), _hashed_words(following.rpartition("\n")[0]))

    def _opening_at(self, at: int) -> str:
        return self._missing.text[at : at + 100].split("\n")[0].strip()

    def _openings(self, word: str, *, in_the_gap: bool) -> list[re.Match[str]]:
        """The headings that have this word, or the definitions of it."""
        if not (outline := self._outline):
            return []
        candidates = (each for each in (outline.in_the_gap if in_the_gap else outline.seen) if word in each[0].lower())
        named = ((each, name_in(each).lower()) for each in candidates)
        if outline.kind == "definition":
            return [each for each, name in named if word in (name, name.lstrip("_"))]
        return [each for each, name in named if _find(word, name) >= 0]


def _hashed_words(text: str) -> frozenset[int]:
    return frozenset(map(hash, WORD.findall(text)))


def _lowered(text: str) -> str:
    """With every character in its place."""
    return text.replace("İ", "I").lower()


def _find(word: str, text: str, start: int = 0, end: int | None = None) -> int:
    """Where it stands by itself, and not inside a longer word."""
    for _ in range(MOST_TRIES):
        if (at := text.find(word, start, end)) < 0:
            break
        begins = not (at and LETTER.match(word) and LETTER.match(text, at - 1))
        if begins and not (LETTER.match(word[-1]) and LETTER.match(text, at + len(word))):
            return at
        start = at + 1
    return -1
