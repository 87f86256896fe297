"""`decide` is a pure function of a rule, its numbers and the circumstances."""

import pytest

from offcuts.detectors.findings import Cut
from offcuts.detectors.policy import Circumstances, Outcome, decide
from offcuts.detectors.registry import all_rules
from offcuts.plugin.limits.asking import OUTCOMES

RULE = all_rules()["terminal-head-tail"]
MOST_LOST, LITTLE_LOST = Cut(10, 100, "chars"), Cut(90, 100, "chars")
# Each row takes away the reason that won in the row before.
REASONS = [
    ({"followed_up": True}, Outcome.FOLLOWED_UP),
    ({"in_a_stray_subagent": True}, Outcome.IN_A_SUBAGENT),
    ({"proved_here": False}, Outcome.UNPROVED),
    ({"muted": True}, Outcome.MUTED),
    ({"cards_here": False}, Outcome.CARDS_OFF),
    ({"cause_had_a_card": True}, Outcome.SAME_CAUSE),
    ({"in_a_scheduled_job": True}, Outcome.FOR_THE_OWNER),
    ({}, Outcome.DUE),
]


@pytest.mark.parametrize("first", range(len(REASONS)))
def test_the_first_reason_wins(first):
    facts = {key: value for each, _ in REASONS[first:] for key, value in each.items()}
    assert decide(RULE, MOST_LOST, Circumstances(**facts)) is REASONS[first][1]


def test_a_cut_that_its_rule_calls_small_is_minor():
    assert decide(RULE, LITTLE_LOST, Circumstances(muted=True)) is Outcome.MINOR


@pytest.mark.parametrize(("strict", "outcome"), [(False, Outcome.DUE), (True, Outcome.UNCHECKED)])
def test_a_rule_that_was_proved_on_another_build_speaks_unless_strict_is_on(strict, outcome):
    assert decide(RULE, MOST_LOST, Circumstances(proved_here=False, proved_elsewhere=True, strict=strict)) is outcome


def test_every_outcome_has_words():
    assert OUTCOMES.keys() == set(Outcome)
