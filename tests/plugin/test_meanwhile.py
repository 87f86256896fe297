"""A request is examined while the provider answers, and that changes no finding."""

import copy
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from offcuts.conformance.judging.replay import CaseMachine
from offcuts.detectors.engine.observer import Observer
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.host.channels import JUDGED_HOOKS
from offcuts.plugin import meanwhile, outgoing
from offcuts.plugin.frozen_parts import MESSAGE_LISTS, FrozenParts
from offcuts.plugin.meanwhile import Meanwhile
from offcuts.plugin.outgoing import Outgoing
from offcuts.plugin.sessions.states import States
from support import OLDEST, REPACKAGED, Context, NewerContext, recordings_of, result_of, turn_hooks

LS = "terminal", {"command": "ls"}, "a.txt"
WITH_AND_WITHOUT_MIDDLEWARE = pytest.mark.parametrize(
    ("context", "build"), [(NewerContext, REPACKAGED), (Context, "0.16.0")]
)


@pytest.fixture
def no_thread(monkeypatch):
    """As if it always came too late."""
    monkeypatch.setattr(Meanwhile, "_serve", lambda self: None)


def comes_true(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.002)
    return condition()


def empty_in_place(messages):
    """More than Hermes does to a request that it will try again."""
    for message in (each for each in messages if isinstance(each.get("content"), list)):
        for part in message["content"]:
            for inner in (part.get("image_url"), part):
                if isinstance(inner, dict):
                    inner.clear()
        message["content"] = "[removed]"


def findings_of(hooks, case, *, has_middleware=None):
    """With None, each request is examined at once, as the judge does it."""
    turns = []
    observer = Observer(all_rules().values(), CaseMachine(case), turns.append)
    requests = Outgoing(SimpleNamespace(has_middleware=has_middleware), observer, States())
    for hook, payload in copy.deepcopy(hooks):
        if hook != "pre_api_request" or has_middleware is None:
            turn = observer.feed(hook, payload) if hook in JUDGED_HOOKS else None
            if turn and hook == "pre_llm_call":
                requests.begin(turn)
        elif turn := observer.turn_of(payload):
            requests.announce(turn, shown := copy.deepcopy(payload))  # a recording's hooks share their messages
            for key in () if has_middleware else MESSAGE_LISTS:
                empty_in_place(shown.get(key, []))
    observer.close_all()
    assert observer.dispatcher.errors == {}
    return [(finding.as_json(), finding.followed_up) for turn in turns for finding in turn.findings]


@pytest.mark.usefixtures("no_thread")
@pytest.mark.parametrize("build", [OLDEST, "0.14.0", "0.16.0", REPACKAGED])
@pytest.mark.parametrize("topic", ["images", "model", "context"])
def test_the_findings_are_the_same(topic, build, monkeypatch):
    monkeypatch.setattr(outgoing, "promise_stored_prompt", lambda *_: None)  # the recordings have it
    cases = [
        (run["hooks"], scenario.cases[key])
        for rule_id, scenario in all_scenarios().items()
        if all_rules()[rule_id].topic == topic
        for key, run in recordings_of(rule_id)[build].cases.items()
        if run.get("hooks")
    ]
    at_once = [findings_of(hooks, case) for hooks, case in cases]
    assert any(at_once)
    assert [findings_of(hooks, case, has_middleware=build == REPACKAGED) for hooks, case in cases] == at_once


def test_each_try_of_a_request_keeps_its_own_image():
    image, parts = {"url": "large"}, FrozenParts()
    message = {"role": "user", "content": [{"type": "image_url", "image_url": image}]}
    tries = []
    for number, then in [(1, "large"), (2, "smaller"), (2, "smallest"), (2, "smallest"), (3, "gone")]:
        request = {"api_call_count": number, "request_messages": [message]}
        tries.append((parts.reader_of(request), request))
        image["url"] = then
    urls = [read(request)["request_messages"][0]["content"][0]["image_url"]["url"] for read, request in tries]
    assert urls == ["large", "large", "smaller", "smallest", "smallest"]


@pytest.mark.parametrize("kept", [0, 1, 2], ids=["all compacted", "one replaced", "only added to"])
def test_each_image_of_the_conversation_is_kept_however_that_has_changed(kept):
    def picture(url):
        return {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}

    parts, history = FrozenParts(), [picture("a"), picture("b")]
    parts.reader_of({"api_call_count": 1, "conversation_history": list(history)})
    request = {"api_call_count": 2, "conversation_history": [*history[:kept], picture("c"), picture("d")]}
    read, as_it_was = parts.reader_of(request), copy.deepcopy(request)
    empty_in_place(request["conversation_history"])
    assert read(request) == as_it_was


def test_text_that_a_retry_strips_before_the_examination_is_still_missed(load_plugin, no_thread):
    """Under an ASCII locale the first try fails at once, and Hermes takes all other characters out of the history."""
    ctx = load_plugin(Context(), "0.16.0")
    *opening, (hook, request), _, _ = turn_hooks(("terminal", {"command": "ls"}, "報告書.txt ok\n" * 400))
    ctx.play([*opening, (hook, request)])
    row = request["conversation_history"][-1]
    row["content"] = row["content"].encode("ascii", "ignore").decode()
    ctx.play([(hook, request)])
    turn = ctx.registration.runtime.observer.by_id["turn"]
    turn.take_request()
    assert [finding.rule for finding in turn.findings] == ["unexplained-loss"]


def test_a_failed_request_is_examined_before_hermes_can_change_it(load_plugin, no_thread):
    ctx = load_plugin(build=REPACKAGED)
    ctx.play(turn_hooks(LS)[:-2])
    observer = ctx.registration.runtime.observer
    turn = observer.open_turn(observer.conversation("session"))

    def provider(request):
        assert turn.rows == []
        raise ConnectionError

    with pytest.raises(ConnectionError):
        ctx.middleware(request={"messages": []}, next_call=provider, session_id="session")
    assert [row.text for row in turn.rows] == ["a.txt"]


@pytest.mark.parametrize(("turn_id", "prompts"), [("turn", 1), ("", 1), ("a background review", 0)])
def test_only_the_turns_own_request_shows_its_prompt(turn_id, prompts, load_plugin, no_thread):
    ctx = load_plugin(build=REPACKAGED)
    ctx.play(turn_hooks()[:1])
    turn = ctx.registration.runtime.observer.by_id["turn"]
    waiting = ctx.middleware({"system": "Be brief."}, lambda _: len(turn.unexamined), "session", turn_id)
    assert (waiting, len(turn.unexamined)) == (prompts, 0)


@WITH_AND_WITHOUT_MIDDLEWARE
@pytest.mark.parametrize("ending", ["a hook", "the exit"])
def test_a_request_that_nobody_has_examined_is_not_lost(ending, context, build, load_plugin, no_thread):
    ctx = load_plugin(context(), build)
    *opening, _, end = turn_hooks(LS)
    ctx.play(opening)
    open_turns = ctx.registration.runtime.observer.by_id
    turn = open_turns["turn"]
    assert turn.rows == []
    ctx.play([end]) if ending == "a hook" else ctx.registration.finish()
    assert ([row.text for row in turn.rows], open_turns) == (["a.txt"], {})


@WITH_AND_WITHOUT_MIDDLEWARE
def test_a_request_is_examined_while_the_provider_answers(context, build, load_plugin):
    ctx = load_plugin(context(), build)
    ctx.play(turn_hooks(LS)[:-2])
    turn = ctx.registration.runtime.observer.by_id["turn"]

    def provider(_):
        return comes_true(lambda: turn.rows)

    assert ctx.middleware({}, provider, "session", "turn") if context is NewerContext else provider({})


@WITH_AND_WITHOUT_MIDDLEWARE
def test_sessions_side_by_side_have_each_request_examined_once_and_in_order(context, build, load_plugin, monkeypatch):
    monkeypatch.setattr(meanwhile, "HEAD_START_SECONDS", 0)
    ctx, outputs = load_plugin(context(), build), [f"output {number}" for number in range(40)]

    def run(number):
        name, calls = f"session {number}", [("terminal", {"command": "ls"}, output) for output in outputs]
        opening, *hooks = turn_hooks(*calls, session=name, turn=name, platform="subagent" if number % 2 else "tui")
        ctx.play([opening], settle=False)
        turn = ctx.registration.runtime.observer.by_id[name]
        for hook, payload in hooks:
            ctx.play([(hook, payload)], settle=False)
            if hook == "pre_api_request" and context is NewerContext:
                ctx.middleware({}, lambda _: time.sleep(0.0002), name, name)
        return [row.text for row in turn.rows], turn.findings, turn.unexamined

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(run, range(16))) == [(outputs, [], [])] * 16
    finally:
        sys.setswitchinterval(usual)
    assert ctx.registration.runtime.observer.dispatcher.errors == {}


@WITH_AND_WITHOUT_MIDDLEWARE
def test_a_turn_is_watched_where_no_thread_can_be_started(context, build, load_plugin, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    ctx = load_plugin(context(), build)
    monkeypatch.setattr(threading.Thread, "start", refuse)
    opening, *rest = turn_hooks(LS)
    ctx.play([opening])
    turn = ctx.registration.runtime.observer.by_id["turn"]
    ctx.play(rest)
    assert [row.text for row in turn.rows] == ["a.txt"]
    assert ctx.registration.runtime.outgoing._meanwhile._jobs.empty()


@pytest.mark.parametrize("then", ["a result", "the exit"])
def test_a_fault_in_a_late_examination_loses_nothing_else(then, load_plugin, no_thread):
    ctx = load_plugin(Context(), "0.16.0")
    opening, result, *_ = turn_hooks(result_of("long-line-clamp", "8,000 chars"))
    ctx.play([opening] if then == "a result" else [opening, result])
    runtime = ctx.registration.runtime
    turn = runtime.observer.by_id["turn"]
    turn.unexamined.append(("pre_api_request", int, "no payload"))
    ctx.play([result] if then == "a result" else [])
    ctx.registration.finish()
    assert [hit.rule for hit in runtime.states.of_session(turn.conversation).hits] == ["long-line-clamp"]
    assert runtime.observer.dispatcher.errors == {"pre_api_request": 1}


def test_a_finding_stays_with_the_session_that_sent_its_request(load_plugin, no_thread):
    ctx = load_plugin(Context(), "0.16.0")
    opening, _, _, (hook, request), *_ = turn_hooks(result_of("long-line-clamp", "8,000 chars"))
    ctx.play([opening, (hook, request), (hook, request | {"session_id": "after a compaction"})])
    turn = ctx.registration.runtime.observer.by_id["turn"]
    turn.take_request()
    assert (turn.session_id, [finding.session_id for finding in turn.findings]) == ("after a compaction", ["session"])
