"""Totals over history: how often each limit bit, how much got through, and which turns would have had a card."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .tallies import STEPS, RuleTally, Tally

MOST_SESSIONS = 5
DAY = 86_400


class Affected(NamedTuple):
    """A session in which one limit bit."""

    hits: int
    id: str
    calls: Sequence[Sequence[str]]


@dataclass
class RuleTotals:
    hits: int = 0
    possible: int = 0
    followed_up: int = 0
    shares: Counter[int] = field(default_factory=Counter)
    days: Counter[int] = field(default_factory=Counter)  # hits, by the day on which their session began
    worst_sessions: list[Affected] = field(default_factory=list)

    def add(self, tally: RuleTally, session: Tally) -> None:
        hits = len(tally.shares)
        self.hits += hits
        self.possible += tally.possible
        self.followed_up += tally.followed_up
        self.shares.update(step for step in tally.shares if step is not None)
        self.days.update({int(session.started_at // DAY): hits} if session.started_at else {})
        affected = Affected(hits, session.id, tally.calls)
        self.worst_sessions = heapq.nlargest(MOST_SESSIONS, [*self.worst_sessions, affected])

    @property
    def median_share(self) -> float | None:
        count, below, middle = self.shares.total(), 0, []
        for step, times in sorted(self.shares.items()):
            middle += [step for rank in ((count - 1) // 2, count // 2) if below <= rank < below + times]
            below += times
        return sum(middle) / 2 / STEPS if middle else None


@dataclass
class Report:
    sessions: int = 0
    turns: int = 0  # those that called a tool
    results: int = 0
    carded_turns: int = 0
    rules: dict[str, RuleTotals] = field(default_factory=dict)
    worst_sessions: list[tuple[int, int, str]] = field(default_factory=list)  # hits, cards, id


def make_report(tallies: Iterable[Tally]) -> Report:
    report = Report()
    for tally in tallies:
        report.sessions += 1
        report.turns += tally.turns
        report.results += tally.results
        report.carded_turns += tally.cards
        for rule_id, of_the_rule in tally.rules.items():
            report.rules.setdefault(rule_id, RuleTotals()).add(of_the_rule, tally)
        if hits := sum(len(each.shares) for each in tally.rules.values()):
            session = hits, tally.cards, tally.id
            report.worst_sessions = heapq.nlargest(MOST_SESSIONS, [*report.worst_sessions, session])
    report.rules = dict(sorted(report.rules.items(), key=lambda item: (-item[1].hits, item[0])))
    return report
