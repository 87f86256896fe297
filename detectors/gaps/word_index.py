"""Where each word of a text stands, so that a reply can be matched with it at once. It keeps hashes, and no text."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from .common_words import COMMON, GRAMMAR
from .missing_text import MissingText
from .question import PART, RUN, UNSPACED, is_an_identifier, stem_of

# These were tuned on tests/questions/tuning.txt.
STRETCH = 200  # characters, up to the end of their line. A passage is two stretches, and overlaps the next.
COMMON_WEIGHT, UNSPACED_WEIGHT, PHRASE_WEIGHT = 0.4, 0.6, 0.3
COMMON_STEMS = frozenset(map(stem_of, COMMON))
WORD_OR_RUN = re.compile(rf"[^\W{UNSPACED}]{{1,80}}|[{UNSPACED}]{{1,80}}")

Term = tuple[int, float]  # a hash, and how much a match says


class WordIndex(NamedTuple):
    passages_with: dict[int, tuple[int, ...]]  # by a term's hash. Most share one tuple, so an index is quick to free.
    lines: list[int]  # on which each passage begins
    is_missing: list[bool]  # of each passage


def index_of_source(missing: MissingText) -> WordIndex:
    index, text, line = WordIndex({}, [], []), missing.text, 1
    edges = [0, *(edge for span in missing.missing for edge in span), len(text)]
    for number, (start, end) in enumerate(pairwise(edges)):
        _add(index, text[start:end], line, is_missing=number % 2 == 1)
        line += text.count("\n", start, end)
    return index


def index_of_seen(text: str) -> WordIndex:
    _add(index := WordIndex({}, [], []), text, 1, is_missing=False)
    return index


def terms_in(text: str) -> dict[int, float]:
    """Stems, identifiers and pairs of words. In a script without spaces, two characters stand for a word."""
    words = WORD_OR_RUN.findall(text)
    terms = dict.fromkeys(map(hash, pairwise(map(str.lower, words))), PHRASE_WEIGHT)
    for word in words:
        terms.update(_terms_of(word))
    return terms


@lru_cache(maxsize=4_096)
def _terms_of(word: str) -> tuple[Term, ...]:
    if RUN.match(word):
        return *_pieces(word, 2, UNSPACED_WEIGHT), *_pieces(word, 4, PHRASE_WEIGHT)
    stems = (stem_of(part) for part in map(str.lower, PART.findall(word)) if len(part) > 1 and part not in GRAMMAR)
    as_spelt = [(hash((word.lower(),)), 1.0)] if is_an_identifier(word) else []
    return *as_spelt, *((hash(stem), COMMON_WEIGHT if stem in COMMON_STEMS else 1.0) for stem in stems)


def _pieces(run: str, length: int, weight: float) -> Iterable[Term]:
    return ((hash(run[at : at + length]), weight) for at in range(len(run) - length + 1))


def _add(index: WordIndex, text: str, line: int, *, is_missing: bool) -> None:
    stretches = list(_stretches_of(text))
    terms = [*map(terms_in, stretches), {}]
    for at, stretch in enumerate(stretches):
        this_one = (len(index.lines),)
        for term in terms[at].keys() | terms[at + 1].keys():
            index.passages_with[term] = index.passages_with.get(term, ()) + this_one
        index.lines.append(line)
        index.is_missing.append(is_missing)
        line += stretch.count("\n")


def _stretches_of(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find("\n", start + STRETCH, start + 2 * STRETCH) + 1 or start + STRETCH
        yield text[start:end]
        start = end
