"""Finds the passages that best match some words, among all that the model has and all that it lacks."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import compress
from typing import NamedTuple

from .word_index import WordIndex

MOST_PLACES = 5_000  # of all terms together; the commonest terms are left out
RARITY, OF_ANOTHER_RESULT = 1.5, 1.4


class Match(NamedTuple):
    score: float = 0
    line: int = 0


class Matches(NamedTuple):
    """The best passages of one source."""

    seen: Match
    missing: Match
    rival: float  # the best score of all that the model has, in any source or result
    elsewhere: float  # the best of the other results alone
    possible: float  # the score of a passage that had every word
    unknown: float  # the part of that which no source or result has


class Matcher:
    """Looks some terms up once, and then scores any of them. Rare terms say more than common ones."""

    def __init__(self, terms: Set[int], sources: Sequence[WordIndex], others: Sequence[WordIndex]) -> None:
        self._indexes, self._sources = [*sources, *others], len(sources)
        self._places = [
            {term: places for term in terms if (places := look_up(term))}
            for look_up in (each.passages_with.get for each in self._indexes)
        ]
        counts: dict[int, int] = defaultdict(int)
        for found in self._places:
            for term, places in found.items():
                counts[term] += len(places)
        passages, allowance = sum(len(each.lines) for each in self._indexes) + 1, MOST_PLACES
        by_count = {
            count: math.log(1 + passages / max(count, 2), 1 + passages / 2) ** RARITY for count in {*counts.values()}
        }
        self._rarity = {term: by_count[count] for term, count in counts.items()}
        self._scored = {
            term for term in sorted(counts, key=counts.__getitem__) if (allowance := allowance - counts[term]) >= 0
        }

    def matches_of(self, terms: Mapping[int, float]) -> list[Matches]:
        """One for each source."""
        known = {term: terms[term] * self._rarity[term] for term in terms.keys() & self._rarity.keys()}
        unknown = sum(map(terms.__getitem__, terms.keys() - known.keys()))
        weights = [(term, weight) for term, weight in known.items() if term in self._scored]
        found = [_best_in(index, places, weights) for index, places in zip(self._indexes, self._places, strict=True)]
        found, others = found[: self._sources], found[self._sources :]
        # A search or a command may have brought just the lines that were needed, without the passage around them.
        elsewhere = OF_ANOTHER_RESULT * max((seen.score for seen, _ in others), default=0)
        rival, possible = max(elsewhere, *(seen.score for seen, _ in found)), sum(known.values()) + unknown
        return [Matches(seen, missing, rival, elsewhere, possible, unknown) for seen, missing in found]


def is_only_missing(term: int, index: WordIndex) -> bool:
    return term in index.passages_with and all(index.is_missing[each] for each in index.passages_with[term])


def _best_in(
    index: WordIndex, places: Mapping[int, Sequence[int]], weights: Sequence[tuple[int, float]]
) -> tuple[Match, Match]:
    """Of those that the model has, and of those that it lacks. Of two that are as good, the later one."""
    scores = [0.0] * len(index.lines)
    for term, weight in weights:
        for passage in places.get(term, ()):
            scores[passage] += weight
    best = [Match(), Match()]
    for passage in compress(range(len(scores)), scores):
        if scores[passage] >= best[side := index.is_missing[passage]][0]:
            best[side] = Match(scores[passage], index.lines[passage])
    return best[False], best[True]
