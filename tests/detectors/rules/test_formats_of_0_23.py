"""Real recordings, reworded as 0.23 was read to word them. These samples are written from reading, and are no evidence."""

import json

import pytest

from offcuts.conformance.judging.replay import replay
from offcuts.detectors.parsing.causes import cause_of
from offcuts.detectors.registry import all_rules
from offcuts.detectors.rules.shared.failures import FIXES
from offcuts.detectors.tracking.view.sources import extent_of
from offcuts.fixture_gen.inputs.dye import Text
from offcuts.host.machine import Machine
from support import REPACKAGED, findings_in, recorded, result_of, turn_hooks, turn_of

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


METADATA = '<tool-result-metadata>\n{\n "exit_code": 0,\n "text_field": "output"\n}\n</tool-result-metadata>\n\n'
OUTPUT = Text(120_000).text()
WARNING = "[SKILL RULES INCOMPLETE: read the saved file before you act.]"


def spilled(preview, before="", after=""):
    row = (
        f"{before}<persisted-output>\nThis tool result was too large ({len(METADATA + OUTPUT):,} characters, 117.3 KB).\n"
        f"Full output saved to: /home/cache/spillover/a.txt\nAdvice.\n\nPreview (first {len(preview)} chars):\n"
        f"{preview}\n...\n</persisted-output>{after}"
    )
    hooks = [each for each in turn_hooks(("terminal", {"command": "make"}, row)) if "tool" not in each[0]]
    return stories(replay(hooks, all_rules().values(), Machine()).findings)


def test_a_preview_counts_its_two_ends_and_neither_its_metadata_nor_its_elision():
    preview = f"{METADATA}{OUTPUT[:960]}\n[... 118,640 chars elided ...]\n{OUTPUT[-400:]}"
    assert spilled(preview) == [("result-spill", True, 1_360, 120_000)]
    assert spilled(METADATA + OUTPUT[:1_200]) == [("result-spill", True, 1_200, 120_000)]


@pytest.mark.parametrize(
    "place", [{"before": f"{WARNING}\n\n"}, {"after": f"\n{WARNING}"}, {"after": f"\n\n{WARNING}"}]
)
def test_a_spilled_skill_may_carry_a_warning(place):
    assert spilled(METADATA + OUTPUT[:1_200], **place) == [("result-spill", True, 1_200, 120_000)]


@pytest.mark.parametrize(
    ("status", "reason", "message", "cause"),
    [
        (403, "upstream_blocked", "Attention required", "blocked before the provider"),
        (429, "long_context_tier", "Extra usage is required", "long context not in the plan"),
        (400, "model_entitlement", "Not supported with this account", "model not in the plan"),
        (403, "data_policy_denied", "No endpoint", "data policy"),
        (403, "auth", "This model requires moderation. Your input was flagged for harassment", "content filter"),
        (403, "auth", "Forbidden", "access denied"),
    ],
)
def test_a_failure_is_named_by_more_than_its_status(status, reason, message, cause):
    assert cause_of({"status_code": status, "reason": reason, "error": {"message": message}}).kind == cause
    assert cause in FIXES


def test_a_search_may_list_the_paths_that_it_skipped():
    tool, arguments, raw = result_of("search-page-cap", "120 matches")
    with_paths = json.loads(raw) | {"skipped_paths": ["locked"]}
    assert stories(turn_of((tool, arguments, with_paths)).findings) == [("search-page-cap", False, 50, None)]


def compacted(*more, **payload):
    """A turn that reads a file, a compaction after it, and whatever follows."""
    hooks = turn_hooks(result_of("read-page", "default page: 20 lines"))
    return replay([*hooks, ["post_compaction", {"session_id": "session"} | payload], *more], [], Machine())


def test_a_compaction_on_the_providers_side_leaves_the_view_in_doubt():
    for kind, certain in (("summarize", True), ("provider_native", False)):
        (source,) = compacted(kind=kind).turns[0].conversation.view
        assert extent_of(source).certain is certain


def test_a_session_is_followed_to_the_id_that_a_compaction_gives_it():
    played = compacted(*turn_hooks(session="next", turn="later"), session_id="next", old_session_id="session")
    assert played.turns[0].conversation is played.turns[1].conversation
