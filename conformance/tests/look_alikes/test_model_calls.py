"""Retries, failures and settings, in the orders that the scenarios do not reach."""

from types import SimpleNamespace

import pytest

from forgery import (
    ANSWER,
    CERTAIN,
    NOTHING,
    USER,
    cuts,
    end,
    error,
    reply,
    request,
    returned,
    said,
    start,
    step,
    verdicts,
)

WRAP_UP = "You've reached the maximum number of tool-calling iterations allowed."


def attempt(model="main", provider="custom", call=1):
    return request(model=model, provider=provider, api_call_count=call)


@pytest.mark.parametrize(("chars", "expected"), [(0, CERTAIN), (40, NOTHING)])
def test_a_request_after_a_reply_without_calls(chars, expected):
    hooks = [reply(assistant_content_chars=chars, assistant_tool_call_count=0), request()]
    assert verdicts("empty-reply-retried", hooks) == expected


@pytest.mark.parametrize(
    ("hooks", "expected"),
    [
        ([attempt(), error(), attempt(), error(), attempt("backup"), reply()], CERTAIN),
        ([attempt(), error(), attempt("backup"), reply()], NOTHING),
        ([attempt(), reply(model="main", provider="custom", api_call_count=1), attempt(), reply()], NOTHING),
    ],
    ids=["twice before a backup", "once before a backup", "answered twice"],
)
def test_hidden_retries(hooks, expected):
    assert verdicts("hidden-retries", hooks) == expected


def test_the_same_model_from_another_provider_is_a_backup():
    assert verdicts("model-fallback", [attempt(), error(), attempt(provider="other"), reply()]) == CERTAIN


LOST, FAULT = {"error": {"type": "APIConnectionError"}}, {"status_code": 500}


@pytest.mark.parametrize(
    ("attempts", "failure", "config", "certain"),
    [
        ([attempt()], FAULT, {}, True),
        ([attempt()], LOST, {}, False),
        ([attempt(provider="openrouter")], LOST, {}, True),
        ([attempt()], FAULT, {"agent": {"auto_recovery_cycles": 1}}, False),
        ([attempt(), attempt("backup")], FAULT, {"agent": {"auto_recovery_cycles": 1}}, False),
        ([attempt()], FAULT, {"fallback_model": {"model": "backup"}}, False),
    ],
    ids=["real", "a new client follows", "not for an aggregator", "a recovery follows", "the backup's own", "a backup is left"],
)  # fmt: skip
def test_a_failure_is_final_only_if_hermes_has_nothing_left_to_try(attempts, failure, config, certain):
    hooks = [hook for each in attempts for hook in (each, error(retry_count=0, max_retries=1, **failure))]
    assert [cut.certain for cut in cuts("reply-failed", hooks, config=config)] == [certain]


@pytest.mark.parametrize(
    ("between", "last", "expected"),
    [
        ([], "[System: Your previous response was truncated]", CERTAIN),
        ([reply(finish_reason="length")], "[System: Your previous response was truncated]", CERTAIN),
        ([], "Another request.", NOTHING),
    ],
)
def test_a_request_after_a_call_that_had_no_outcome(between, last, expected):
    assert verdicts("reply-cut-off", [attempt(), *between, request(said(last), api_call_count=2)]) == expected


@pytest.mark.parametrize(
    ("written", "answer", "stored", "expected"),
    [
        ("Hi <tool_call>x</tool_call>", "Hi", "Hi", CERTAIN),
        ("Hi <tool_call>x</tool_call>", "Hi </tool_call>", "Hi </tool_call>", NOTHING),
        ("Hi <tool_call>x</tool_call>", "A plugin's longer version of the answer.", "Hi", CERTAIN),
    ],
    ids=["real", "it is still there", "a plugin changed the answer"],
)
def test_stripped_markup(written, answer, stored, expected):
    replied = reply(assistant_message=SimpleNamespace(content=written), assistant_content_chars=len(written))
    assert (
        verdicts("tool-markup-stripped", [replied, end(said(stored, "assistant"), assistant_response=answer)])
        == expected
    )


def test_dropped_duplicates_are_named_by_their_tool():
    hooks = [
        reply(assistant_tool_call_count=3),
        returned("terminal", "ok"),
        end(*step("call", "terminal", "ok"), ANSWER),
    ]
    assert [(cut.tool, cut.seen, cut.total) for cut in cuts("duplicate-calls-dropped", hooks)] == [("terminal", 1, 3)]


@pytest.mark.parametrize(
    ("last", "payload", "rule_id"),
    [
        (said(WRAP_UP), {}, "turn-iteration-cap"),
        (said(WRAP_UP), {"platform": "subagent"}, "subagent-iteration-cap"),
        (said(WRAP_UP), {"task_id": "sa-1"}, "subagent-iteration-cap"),
        (said(WRAP_UP), {"user_message": WRAP_UP}, None),
        (said(WRAP_UP, "tool"), {}, None),
    ],
)
def test_a_request_to_wrap_up(last, payload, rule_id):
    for each in ("turn-iteration-cap", "subagent-iteration-cap"):
        assert verdicts(each, [end(last, ANSWER, **payload)]) == (CERTAIN if each == rule_id else NOTHING)


@pytest.mark.parametrize(
    ("change", "expected"), [({}, CERTAIN), ({"api_mode": "chat_completions"}, NOTHING), ({"model": "other"}, NOTHING)]
)
def test_a_window_of_the_size_that_codex_has(change, expected):
    payload = {"context_length": 272_000, "api_mode": "codex_responses", "model": "gpt-5"} | change
    assert verdicts("codex-window-cap", [reply(**payload)]) == expected


@pytest.mark.parametrize(
    ("rows", "compression", "config", "expected"),
    [
        (8, {}, {}, CERTAIN),
        (4, {}, {}, NOTHING),
        (8, {"threshold": -0.3}, {}, NOTHING),
        (8, {"model_thresholds": {"main": 0.9}}, {}, NOTHING),
        (8, {}, {"context": {"engine": "lcm"}}, NOTHING),
    ],
    ids=["real", "nothing to summarise", "no share", "the model's own threshold", "another engine"],
)
def test_a_turn_that_goes_on_past_the_threshold(rows, compression, config, expected):
    replied = reply(assistant_tool_call_count=1, usage={"prompt_tokens": 50_000}, context_length=100_000)
    hooks = [start(), request(*[USER] * rows), replied, request(*[USER] * rows, ANSWER)]
    config |= {"compression": {"threshold": 0.3} | compression}
    assert verdicts("compaction-threshold-floor", hooks, config=config) == expected


def test_an_ignored_output_cap_is_said_once_in_a_session():
    hooks = [request(max_tokens=None), request(max_tokens=None)]
    assert verdicts("output-cap-setting-ignored", hooks, config={"model": {"max_tokens": 1_000}}) == CERTAIN
