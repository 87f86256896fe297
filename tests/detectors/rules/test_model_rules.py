"""What the matrix does not judge about the rules for model calls: repeats, cards, causes and odd payloads."""

import functools
from types import SimpleNamespace

import pytest

from offcuts.conformance.judging.replay import CaseMachine, replay
from offcuts.detectors.parsing.causes import cause_of
from offcuts.detectors.registry import all_rules
from offcuts.detectors.rules.shared.failures import FIXES
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import load_recordings

IDS = (
    "hidden-retries", "reply-failed", "model-fallback", "empty-reply-retried", "reply-cut-off",
    "incomplete-reply-ladder", "tool-markup-stripped", "compaction-threshold-floor", "window-pin-ignored",
    "codex-window-cap",
)  # fmt: skip
RULES = {rule_id: all_rules()[rule_id] for rule_id in IDS}
NEWEST = "0.22.2.post1"
BACKUP_ANSWERS = ("reply-failed", "the cause: a dead key, and a backup that answers")
BACKUP_FAILS = ("reply-failed", "the cause: no credit, and a backup that hangs up")
STAYS = ("model-fallback", "a backup answers: no credit")
MARKUP = ("tool-markup-stripped", "a call written as text: a call")
recordings = functools.cache(load_recordings)


def hooks_of(source, version="0.19.0"):
    return recordings(source[0])[version].cases[source[1]]["hooks"]


def findings(source, hooks):
    played = replay(hooks, RULES.values(), CaseMachine(all_scenarios()[source[0]].cases[source[1]]))
    assert played.errors == {}
    return played.findings


def stories(source, hooks):
    return [(found.rule, found.cut.kind, found.cut.seen, found.cut.certain) for found in findings(source, hooks)]


def cards(source, hooks):
    return [found.cut.unit for found in findings(source, hooks) if RULES[found.rule].deserves_card(found.cut)]


def up_to_first(name, hooks):
    return hooks[: 1 + [hook for hook, _ in hooks].index(name)]


def changed(hooks, name, **changes):
    return [[hook, payload | changes if hook == name else payload] for hook, payload in hooks]


@pytest.mark.parametrize("rule_id", IDS)
def test_each_loss_is_found_once_and_told_without_the_providers_words(rule_id):
    rule = RULES[rule_id]
    for version, recording in recordings(rule_id).items():
        for key, case in recording.cases.items():
            cuts = [found.cut for found in findings((rule_id, key), case["hooks"]) if found.rule == rule_id]
            assert len(cuts) <= sum(truth["lost"] for truth in case["truth"]), f"{key} on {version}"
            errors = [payload["error"]["message"] for hook, payload in case["hooks"] if hook == "api_request_error"]
            for cut in cuts:
                assert "None" not in rule.tell(cut)
                assert not any(message in repr(cut) for message in errors)


@pytest.mark.parametrize("rule_id", ["hidden-retries", "reply-failed", "model-fallback"])
def test_the_cause_is_named_wherever_the_build_gives_the_error(rule_id):
    """The matrix also accepts a bare count, for the builds without that hook."""
    for recording in recordings(rule_id).values():
        for key, case in recording.cases.items():
            has_error = any(
                "error" in payload for hook, payload in case["hooks"] if hook in ("api_request_error", "log")
            )
            for found in findings((rule_id, key), case["hooks"]):
                assert (found.cut.kind != "unknown cause") == has_error
                assert RULES[found.rule].fix_for(found.cut) == FIXES[found.cut.kind]


def test_an_error_that_will_be_retried_is_no_failed_reply():
    source = ("reply-failed", "the cause: a rate limit that lasts")
    assert stories(source, up_to_first("api_request_error", hooks_of(source))) == []
    assert stories(source, hooks_of(source)) == [("reply-failed", "rate limit", 2, True)]


def test_a_failure_is_only_possible_while_a_backup_is_left_and_is_withdrawn_when_it_answers():
    hooks = hooks_of(BACKUP_ANSWERS)
    so_far = up_to_first("api_request_error", hooks)
    assert stories(BACKUP_ANSWERS, so_far) == [("reply-failed", "dead key", 1, False)]
    assert cards(BACKUP_ANSWERS, so_far) == []
    assert stories(BACKUP_ANSWERS, hooks) == [("model-fallback", "dead key", 1, True)]


def test_a_failure_is_withdrawn_when_the_same_model_answers_after_all():
    source = ("hidden-retries", "chat: an answer in the end")
    hooks = changed(hooks_of(source), "api_request_error", retryable=False)
    assert stories(source, up_to_first("api_request_error", hooks)) == [("reply-failed", "rate limit", 1, True)]
    assert stories(source, hooks) == [("hidden-retries", "rate limit", 2, True)]


def test_a_lost_connection_to_the_main_model_is_final_only_in_the_second_round():
    """Written from reading: Hermes waits for seconds between the rounds, so no scenario runs them."""
    *opening, _, _, request, error = hooks_of(BACKUP_FAILS)
    assert [story[3] for story in stories(BACKUP_FAILS, [*opening, request, error])] == [False]
    assert [story[3] for story in stories(BACKUP_FAILS, [*opening, request, error, request, error])] == [True]


def test_each_cause_of_a_failed_reply_is_told_in_order():
    assert [RULES[found.rule].tell(found.cut) for found in findings(BACKUP_FAILS, hooks_of(BACKUP_FAILS))] == [
        "the reply failed: no credit (HTTP 402)",
        "the reply failed: refused or lost connection",
    ]


def test_a_backup_that_stays_is_logged_each_turn_and_carded_only_at_first():
    hooks = hooks_of(STAYS)
    hooks = hooks + hooks[[hook for hook, _ in hooks].index("on_session_end") + 1 :]
    assert [seen for _, _, seen, _ in stories(STAYS, hooks)] == [1, 1, 2]
    assert cards(STAYS, hooks) == ["switches: no credit (HTTP 402)", "later turns: no credit (HTTP 402)"]


@pytest.mark.parametrize(
    "source",
    [
        ("compaction-threshold-floor", "a share of the window: half the window"),
        ("window-pin-ignored", "another model: chosen at the start"),
        ("codex-window-cap", "a custom Responses route: a Codex model"),
    ],
)
def test_a_setting_is_reported_once_a_session(source):
    assert [story[0] for story in stories(source, hooks_of(source, NEWEST) * 2)].count(source[0]) == 1


@pytest.mark.parametrize(
    ("status", "reason", "exception", "message", "kind"),
    [
        (429, "billing", "RateLimitError", "You exceeded your current quota", "no credit"),
        (403, "auth", "PermissionDeniedError", "", "access denied"),
        (404, "unknown", "NotFoundError", "404 page not found", "wrong address"),
        (400, "format_error", "BadRequestError", "No models loaded.", "model not loaded"),
        (400, "context_overflow", "BadRequestError", "", "request too large"),
        (400, "format_error", "BadRequestError", "", "request rejected"),
        (502, "server_error", "InternalServerError", "", "server fault"),
        (None, "timeout", "ConnectTimeout", "", "timeout"),
        (None, "a reason of a later build", "Error", "", "unknown cause"),
    ],
)
def test_causes_written_from_reading_and_no_evidence(status, reason, exception, message, kind):
    error = {"type": exception, "message": message}
    assert cause_of({"status_code": status, "reason": reason, "error": error}) == (kind, status)


@pytest.mark.parametrize("odd", [None, "text", -1, 1.5, [], [None], {"prompt_tokens": []}], ids=repr)
def test_no_odd_argument_makes_a_rule_raise(odd):
    for rule_id in IDS:
        for key, case in recordings(rule_id)[NEWEST].cases.items():
            hooks = case["hooks"]
            if any(truth["lost"] for truth in case["truth"]):
                for argument in {argument for _, payload in hooks for argument in payload}:
                    findings((rule_id, key), [[hook, payload | {argument: odd}] for hook, payload in hooks])


def test_the_text_of_a_reply_rules_out_markup():
    hooks = changed(hooks_of(MARKUP), "post_api_request", assistant_message=SimpleNamespace(content="No tags."))
    assert stories(MARKUP, hooks_of(MARKUP)) == [("tool-markup-stripped", "", 0, True)]
    assert stories(MARKUP, hooks) == []
