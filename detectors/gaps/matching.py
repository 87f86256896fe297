"""Finds the passages that best match some words, among all that the model has and all that it lacks."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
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


def matches_of(terms: Mapping[int, float], sources: Sequence[WordIndex], others: Sequence[WordIndex]) -> list[Matches]:
    """Rare terms say more than common ones."""
    indexes = [*sources, *others]
    passages = sum(len(each.lines) for each in indexes) + 1
    counts = dict.fromkeys(terms, 0)
    for index in indexes:
        for term in terms.keys() & index.passages_with.keys():
            counts[term] += len(index.passages_with[term])
    weights, possible, allowance = {}, 0.0, MOST_PLACES
    for term in sorted(counts, key=counts.__getitem__):
        weight = terms[term] * math.log(1 + passages / max(counts[term], 2), 1 + passages / 2) ** RARITY
        possible, allowance = possible + weight, allowance - counts[term]
        if counts[term] and allowance >= 0:
            weights[term] = weight
    unknown = sum(terms[term] for term, count in counts.items() if not count)
    found = [_best_in(each, weights) for each in sources]
    # A search or a command may have brought just the lines that were needed, without the passage around them.
    elsewhere = OF_ANOTHER_RESULT * max((_best_in(each, weights)[0].score for each in others), default=0)
    rival = max(elsewhere, *(seen.score for seen, _ in found))
    return [Matches(seen, missing, rival, elsewhere, possible, unknown) for seen, missing in found]


def is_only_missing(term: int, index: WordIndex) -> bool:
    return term in index.passages_with and all(index.is_missing[each] for each in index.passages_with[term])


def _best_in(index: WordIndex, weights: Mapping[int, float]) -> tuple[Match, Match]:
    """Of those that the model has, and of those that it lacks."""
    scores: dict[int, float] = defaultdict(float)
    for term, weight in weights.items():
        for passage in index.passages_with.get(term, ()):
            scores[passage] += weight
    best = [Match(), Match()]
    for passage, score in scores.items():
        if score >= best[side := index.is_missing[passage]].score:
            best[side] = max(best[side], Match(score, index.lines[passage]))
    return best[False], best[True]
