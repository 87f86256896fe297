"""Real recordings, reworded as 0.23 was read to word them. These samples are written from reading, and are no evidence."""

import json

import pytest

from offcuts.conformance.replay import replay
from offcuts.detectors.machine import Machine
from offcuts.detectors.registry import all_rules
from support import REPACKAGED, findings_in, recorded

ADVICE = "the full result is already on disk."
LONGER_ADVICE = "the archive is kept while this session's transcript references it. One more sentence."


def stories(findings):
    return [(finding.rule, finding.cut.certain, finding.cut.seen, finding.cut.total) for finding in findings]


def reworded(rule_id, name, old, new):
    text = json.dumps(recorded(rule_id, name, REPACKAGED)[0]["hooks"])
    old, new = (json.dumps(words)[1:-1] for words in (old, new))
    assert old in text
    return stories(replay(json.loads(text.replace(old, new)), all_rules().values(), Machine()).findings)


@pytest.mark.parametrize(
    ("rule_id", "name", "old", "new"),
    [
        ("result-spill", "saved: 400,000 chars", ADVICE, LONGER_ADVICE),
        ("turn-budget", "200,001 chars", ADVICE, LONGER_ADVICE),
        ("web-head-tail", "without a saved copy: a long page", "or use browser_navigate", "or open it in the browser"),
    ],
)
def test_other_advice_changes_nothing(rule_id, name, old, new):
    assert reworded(rule_id, name, old, new) == stories(findings_in(rule_id, name, REPACKAGED)) != []


def test_a_preview_that_also_shows_the_end_counts_both_parts():
    with_tail = "\n[... 398,059 chars elided ...]\n" + "x" * 500 + "\n</persisted-output>"
    found = reworded("result-spill", "saved: 400,000 chars", "\n...\n</persisted-output>", with_tail)
    assert found == [("result-spill", True, 1_441 + 500, 400_000)]
