"""Which pairs are worth comparing. Each skill meets a bounded number of others, so the cost is not quadratic."""

import heapq
import math
import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice

from .package import MAIN, Skill, field_of, split_front_matter

TELLING_TERMS, SKILLS_A_TERM, RARE_WORDS, MOST_CONTAINERS = 150, 30, 24, 12
NAME_WEIGHT, MENTION_BONUS, LEAST_SHARE = 4, 0.1, 0.9
SEPARATORS = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
SYMBOL = re.compile(rb"\xe2..")  # U+2000 to U+2FFF: dashes, quotation marks, bullets and arrows
FORMATTING = re.compile(
    r"(?m)^[ \t]*(?:[`~]{3}.*|[0-9]+[.)] )|\A\s*(?:#.*|.*\n[=-]{3})"
)  # with a title, which may differ
NAME = re.compile(r"\b[a-z0-9]++(?:-[a-z0-9]++)++|(?<=`)[a-z0-9]++(?=`)")


def _words(text: str) -> list[bytes]:
    """As bytes, which split several times faster. A library can hold a hundred megabytes."""
    return SYMBOL.sub(b" ", text.encode(errors="replace")).lower().translate(SEPARATORS).split()


class Candidates:
    def __init__(self, skills: Mapping[str, Skill]) -> None:
        self._skills = skills
        self._bodies = {name: split_front_matter(skill.text)[1] for name, skill in skills.items()}
        self._own = {name: frozenset(_words(FORMATTING.sub("", body))) for name, body in self._bodies.items()}
        wanted, self._holders = set().union(*self._own.values()), dict[bytes, list[str]]()
        self._held: dict[str, set[bytes]] = {}
        # The largest first, since those are the ones to keep.
        for name in sorted(
            skills,
            key=lambda each: (
                -len(self._own[each]),
                not skills[each].protected,
                not skills[each].is_the_users,
                -skills[each].uses,
            ),
        ):
            self._held[name] = wanted.intersection(_words("\n".join(skills[name].prose.values())))
            for word in self._held[name]:
                self._holders.setdefault(word, []).append(name)
        spread = {word: len(holders) for word, holders in self._holders.items()}
        self._rarest = {
            name: sorted(sorted(words), key=lambda w: spread.get(w, 0)) for name, words in self._own.items()
        }
        self._vectors = self._weigh()
        postings: dict[bytes, list[tuple[float, str]]] = {}
        for name, vector in self._vectors.items():
            for term, weight in vector.items():
                postings.setdefault(term, []).append((weight, name))
        self._postings = {term: sorted(each, reverse=True)[:SKILLS_A_TERM] for term, each in postings.items()}
        self._mentions: dict[str, set[str]] = {name: set() for name in skills}
        for name, body in self._bodies.items():
            for other in skills.keys() & NAME.findall(body):
                self._mentions[name].add(other)
                self._mentions[other].add(name)

    def _weigh(self) -> dict[str, dict[bytes, float]]:
        counts = {
            name: Counter(
                _words(body) + _words(f"{name} {field_of(self._skills[name].text, 'description')}") * NAME_WEIGHT
            )
            for name, body in self._bodies.items()
        }
        spread, vectors = Counter(term for each in counts.values() for term in each), {}
        rarity = {term: math.log((1 + len(counts)) / holders) for term, holders in spread.items()}
        for name, terms in counts.items():
            weights = [((1 + math.log(count)) * rarity[term], term) for term, count in terms.items()]
            length = math.hypot(*(weight for weight, _ in weights)) or 1
            shared = (each for each in weights if spread[each[1]] > 1)
            vectors[name] = {term: weight / length for weight, term in sorted(shared, reverse=True)[:TELLING_TERMS]}
        return vectors

    def neighbours(self, name: str, count: int) -> list[tuple[str, float]]:
        """The most alike first. The likeness only orders pairs, and decides nothing."""
        scores = defaultdict(float, dict.fromkeys(self._mentions[name], MENTION_BONUS))
        for term, weight in self._vectors[name].items():
            for other_weight, other in self._postings[term]:
                scores[other] += weight * other_weight
        for other, share in self._nearly_holding(name):
            scores[other] = max(scores[other], share)
        scores.pop(name, None)
        return [(each, scores[each]) for each in heapq.nlargest(count, sorted(scores), key=scores.__getitem__)]

    def _nearly_holding(self, name: str) -> Iterator[tuple[str, float]]:
        shared = (holders for word in self._rarest[name] if len(holders := self._holders.get(word, ())) > 1)
        votes = Counter(other for holders in islice(shared, RARE_WORDS) for other in holders[:SKILLS_A_TERM])
        for other, _ in votes.most_common(4):
            if (share := len(self._own[name] & self._held[other]) / len(self._own[name])) >= LEAST_SHARE:
                yield other, share

    def containers(self, name: str) -> Iterator[str]:
        """Those that have each of its words and files, as any that contains it must."""
        paths, found = self._skills[name].files.keys() - {MAIN}, 0
        for other in self._holders.get(next(iter(self._rarest[name]), b""), ()):
            if other != name and self._own[name] <= self._held[other] and paths <= self._skills[other].files.keys():
                yield other
                if (found := found + 1) == MOST_CONTAINERS:
                    return
