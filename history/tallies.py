"""What one session adds to a report. It is plain data, so that another process can count it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..detectors.findings import Finding, share
from ..detectors.policy import MOST_BULLETS, Circumstances, Outcome, cause_of, decide, worst_first
from .playback import Playback
from .stored import StoredSession

STEPS = 1_000  # shares are kept as a histogram, so that memory does not grow with the history
MOST_CALLS = 8


class RuleTally(NamedTuple):
    possible: int
    followed_up: int
    shares: Sequence[int | None]  # for each hit, how much got through, in steps
    calls: Sequence[Sequence[str]]  # the first few: id, tool and amount. A page is passed on, so it has no names


class Tally(NamedTuple):
    id: str
    started_at: float
    turns: int  # those that called a tool
    results: int
    cards: int
    rules: Mapping[str, RuleTally]


def tally_of(session: StoredSession, playback: Playback, only_rule: str = "") -> Tally:
    turns = results = cards = 0
    possible, followed_up = Counter[str](), Counter[str]()
    shares: dict[str, list[int | None]] = {}
    calls: dict[str, list[Sequence[str]]] = {}
    carded: set[str] = set()
    for turn in playback.turns(session):
        results += len(turn.rows)
        turns += bool(turn.rows)
        if findings := [finding for finding in turn.findings if only_rule in ("", finding.rule)]:
            causes_before = len(carded)
            for rule, outcome in _decided(findings, playback, carded):
                followed_up[rule] += outcome is Outcome.FOLLOWED_UP
            cards += len(carded) > causes_before
        for finding in findings:
            rule, cut = finding.rule, finding.cut
            possible[rule] += not cut.certain
            step = STEPS * cut.seen // cut.total if cut.seen is not None and cut.total else None
            shares.setdefault(rule, []).append(step)
            if len(shares[rule]) <= MOST_CALLS:
                calls.setdefault(rule, []).append([finding.call_id, finding.tool, share(cut)])
    rules = {rule: RuleTally(possible[rule], followed_up[rule], shares[rule], calls[rule]) for rule in shares}
    return Tally(session.id, session.started_at, turns, results, cards, rules)


def _decided(findings: list[Finding], playback: Playback, carded: set[str]) -> Iterator[tuple[str, Outcome]]:
    """Adds to `carded` the causes that this turn's card would have had."""
    due: set[str] = set()
    for finding in worst_first(findings):
        cause = cause_of(finding)
        circumstances = Circumstances(finding.followed_up, cause_had_a_card=cause in carded)
        outcome = decide(playback.dispatcher.rules[finding.rule], finding.cut, circumstances)
        if outcome is Outcome.DUE and len(due) < MOST_BULLETS:
            due.add(cause)
        yield finding.rule, outcome
    carded |= due
