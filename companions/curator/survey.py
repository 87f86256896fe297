"""One look at a profile's skills: the pairs, what is proved and judged of each, and the plans that follow."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .judging.contract import Judgment
from .skills.candidates import Candidates
from .skills.inventory import Inventory
from .skills.package import Skill, field_of
from .skills.proof import Proof, prove

LEAST_LIKENESS = 0.15  # below which a pair is not worth a reader's time
PROVED, JUDGED = "containment", "judgment"
Progress = Callable[[str], None]


@dataclass
class Pair:
    a: Skill
    b: Skill
    likeness: float = 1.0
    judgment: Judgment | None = None
    unjudged: str = ""  # why a judgment was wanted and not got
    _proofs: dict[str, Proof] = field(default_factory=dict)

    def other(self, skill: Skill) -> Skill:
        return self.b if skill is self.a else self.a

    def proof(self, part: Skill) -> Proof:
        if part.name not in self._proofs:
            self._proofs[part.name] = prove(part, self.other(part))
        return self._proofs[part.name]

    @property
    def is_proved(self) -> bool:
        return self.proof(self.a).holds or self.proof(self.b).holds


class Edge(NamedTuple):
    """That `part` could go, and `whole` stay."""

    part: Skill
    whole: Skill
    basis: str
    proof: Proof

    @property
    def blocker(self) -> str:
        platforms = field_of(self.whole.text, "platforms")
        reasons = {
            f"{self.part.name} is protected: {self.part.protected}": self.part.protected,
            f"{self.whole.name} is {self.whole.unavailable}": self.whole.unavailable,
            f"{self.whole.name} is for other platforms": platforms
            and platforms != field_of(self.part.text, "platforms"),
            "a file would be lost": self.proof.files,
            "some lines look like conflicts": self.proof.conflicts,
        }
        return next((reason for reason, applies in reasons.items() if applies), "")


class Plan(NamedTuple):
    keep: Skill
    edges: list[Edge]
    basis: str


class Survey:
    def __init__(self, inventory: Inventory, top_k: int, max_pairs: int, progress: Progress, only: str = "") -> None:
        self.inventory, skills = inventory, inventory.skills
        progress(f"Comparing {len(skills):,} skills")
        candidates, self._pairs = Candidates(skills), dict[tuple[str, str], Pair]()
        self._proved: list[Edge] = []
        for name, skill in skills.items():
            for pair in (self._pair(name, other) for other in candidates.containers(name)):
                self._proved += [Edge(skill, pair.other(skill), PROVED, pair.proof(skill))] * pair.proof(skill).holds
        near = [
            (-score, name, other)
            for name in skills
            for other, score in candidates.neighbours(name, top_k)
            if score >= LEAST_LIKENESS or name == only
        ]
        proved = {_key(edge.part.name, edge.whole.name) for edge in self._proved}
        likeness = {
            _key(name, other): -score for score, name, other in sorted(near, reverse=True) if only in ("", name, other)
        }
        unproved = sorted(
            (key for key in likeness if key not in proved), key=lambda key: (-round(likeness[key], 9), key)
        )
        self.near = [self._pair(*key) for key in unproved[:max_pairs]]
        self.left_out = len(unproved) - len(self.near)
        for pair in self.near:
            pair.likeness = likeness[pair.a.name, pair.b.name]
        self._only = only

    def _pair(self, one: str, other: str) -> Pair:
        key = _key(one, other)
        return self._pairs.setdefault(key, Pair(self.inventory.skills[key[0]], self.inventory.skills[key[1]]))

    @property
    def pairs(self) -> list[Pair]:
        """Of many copies, only the pairs that a plan or a blocker is about."""
        shown = [*(edge for plan in self.plans for edge in plan.edges), *self.blocked]
        keys = dict.fromkeys(_key(edge.part.name, edge.whole.name) for edge in shown if edge.basis == PROVED)
        return [*(self._pairs[key] for key in keys if self._only in ("", *key)), *self.near]

    @cached_property
    def edges(self) -> list[Edge]:
        """Not to be asked for before the judgments are in."""
        judged = (
            Edge(part, pair.other(part), JUDGED, pair.proof(part))
            for pair in self.near
            for side, part in (("a", pair.a), ("b", pair.b))
            if pair.judgment and pair.judgment.absorbs(side)
        )
        return [*self._proved, *judged]

    @cached_property
    def plans(self) -> list[Plan]:
        """Stars: no skill both goes and stays, and each that goes has an edge of its own to the one that stays."""
        keepers, gone, stars = set[str](), set[str](), dict[tuple[str, str], list[Edge]]()
        usable = [edge for edge in self.edges if not edge.blocker]
        proved = {(edge.part.name, edge.whole.name) for edge in usable if edge.basis == PROVED}
        within = {
            part
            for part, whole in proved
            if (whole, part) not in proved and not self._pair(part, whole).proof(self.inventory.skills[whole]).holds
        }
        for edge in sorted(
            usable, key=lambda edge: (edge.basis != PROVED, edge.whole.name in within, *_claim_to_stay(edge.whole))
        ):
            if edge.part.name not in keepers and gone.isdisjoint((edge.part.name, edge.whole.name)):
                keepers.add(edge.whole.name)
                gone.add(edge.part.name)
                stars.setdefault((edge.whole.name, edge.basis), []).append(edge)
        return [Plan(edges[0].whole, edges, basis) for (_, basis), edges in sorted(stars.items())]

    @property
    def blocked(self) -> list[Edge]:
        planned = {skill.name for plan in self.plans for skill in (plan.keep, *(edge.part for edge in plan.edges))}
        return list(_first_of_each_part(edge for edge in self.edges if edge.blocker and edge.part.name not in planned))


def _first_of_each_part(edges: Iterable[Edge]) -> Iterator[Edge]:
    seen = set()
    for edge in edges:
        if edge.part.name not in seen:
            seen.add(edge.part.name)
            yield edge


def _claim_to_stay(skill: Skill) -> tuple[bool, bool, int, str]:
    return not skill.protected, not skill.is_the_users, -skill.uses, skill.name


def _key(one: str, other: str) -> tuple[str, str]:
    return (one, other) if one < other else (other, one)
