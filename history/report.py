"""Totals over history: how often each limit bit, how much got through, and which turns would have had a card."""

import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..detectors.findings import Finding, share
from ..detectors.policy import MOST_BULLETS, Circumstances, Outcome, cause_of, decide, worst_first
from .playback import Playback
from .stored import StoredSession

MOST_SESSIONS, MOST_CALLS = 5, 8
DAY = 86_400
STEPS = 1_000  # shares are kept as a histogram, so that memory does not grow with the history


class Affected(NamedTuple):
    """A session in which one limit bit."""

    hits: int
    id: str
    calls: list[tuple[str, str, str]]  # the first few: id, tool and amount. A page is passed on, so it has no names


@dataclass
class RuleTotals:
    hits: int = 0
    possible: int = 0
    followed_up: int = 0
    shares: Counter[int] = field(default_factory=Counter)
    days: Counter[int] = field(default_factory=Counter)  # hits, by the day on which their session began
    worst_sessions: list[Affected] = field(default_factory=list)

    def add(self, finding: Finding, *, followed_up: bool) -> None:
        self.hits += 1
        self.possible += not finding.cut.certain
        self.followed_up += followed_up
        if finding.cut.seen is not None and finding.cut.total:
            self.shares[STEPS * finding.cut.seen // finding.cut.total] += 1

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


def make_report(sessions: Iterable[StoredSession], playback: Playback, only_rule: str = "") -> Report:
    report = Report()
    for session in sessions:
        cards, by_rule = 0, Counter[str]()
        calls: dict[str, list[tuple[str, str, str]]] = {}
        carded: set[str] = set()
        for turn in playback.turns(session):
            results = len(turn.rows)
            report.results += results
            report.turns += bool(results)
            if findings := [finding for finding in turn.findings if only_rule in ("", finding.rule)]:
                cards += _add_turn(report, playback, findings, carded)
                for finding in findings:
                    by_rule[finding.rule] += 1
                    if by_rule[finding.rule] <= MOST_CALLS:
                        calls.setdefault(finding.rule, []).append((finding.call_id, finding.tool, share(finding.cut)))
        report.sessions += 1
        report.carded_turns += cards
        for rule_id, count in by_rule.items():
            totals = report.rules[rule_id]
            totals.days.update({int(session.started_at // DAY): count} if session.started_at else {})
            affected = Affected(count, session.id, calls[rule_id])
            totals.worst_sessions = heapq.nlargest(MOST_SESSIONS, [*totals.worst_sessions, affected])
        if hits := by_rule.total():
            report.worst_sessions = heapq.nlargest(MOST_SESSIONS, [*report.worst_sessions, (hits, cards, session.id)])
    report.rules = dict(sorted(report.rules.items(), key=lambda item: (-item[1].hits, item[0])))
    return report


def _add_turn(report: Report, playback: Playback, findings: list[Finding], carded: set[str]) -> bool:
    """Returns whether the turn would have had a card."""
    due: set[str] = set()
    for finding in worst_first(findings):
        cause = cause_of(finding)
        circumstances = Circumstances(finding.followed_up, cause_had_a_card=cause in carded)
        outcome = decide(playback.dispatcher.rules[finding.rule], finding.cut, circumstances)
        report.rules.setdefault(finding.rule, RuleTotals()).add(finding, followed_up=outcome is Outcome.FOLLOWED_UP)
        if outcome is Outcome.DUE and len(due) < MOST_BULLETS:
            due.add(cause)
    carded |= due
    return bool(due)
