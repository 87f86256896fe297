"""A request is examined while the provider answers, and that changes no finding."""

import threading

import pytest

from offcuts.conformance.judging.replay import CaseMachine
from offcuts.detectors.engine.observer import Observer
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.host.channels import JUDGED_HOOKS
from offcuts.plugin.meanwhile import Meanwhile
from support import REPACKAGED, recordings_of, turn_hooks


def findings_of(hooks, case, *, later):
    turns = []
    observer = Observer(all_rules().values(), CaseMachine(case), turns.append)
    for hook, payload in hooks:
        if hook in JUDGED_HOOKS:
            observer.feed(hook, payload, later=later)
    observer.close_all()
    return [(finding.as_json(), finding.followed_up) for turn in turns for finding in turn.findings]


@pytest.mark.parametrize(
    "rule_id", ["compaction-stub", "image-eviction", "model-fallback", "reply-failed", "turn-budget"]
)
def test_the_findings_are_the_same(rule_id):
    cases = [
        (run["hooks"], all_scenarios()[rule_id].cases[key])
        for key, run in recordings_of(rule_id)[REPACKAGED].cases.items()
    ]
    at_once = [findings_of(hooks, case, later=False) for hooks, case in cases]
    assert any(at_once)
    assert [findings_of(hooks, case, later=True) for hooks, case in cases] == at_once


def test_a_failed_request_is_examined_before_hermes_can_change_it(load_plugin, monkeypatch):
    monkeypatch.setattr(Meanwhile, "starter_of", lambda self, work: lambda: None)
    ctx = load_plugin(build=REPACKAGED)
    ctx.play(turn_hooks(("terminal", {"command": "ls"}, "a.txt"))[:-2])
    observer = ctx.registration.runtime.observer
    turn = observer.open_turn(observer.conversation("session"))

    def provider(request):
        assert turn.rows == []
        raise ConnectionError

    with pytest.raises(ConnectionError):
        ctx.middleware(request={"messages": []}, next_call=provider, session_id="session")
    assert [row.text for row in turn.rows] == ["a.txt"]


@pytest.mark.parametrize(("turn_id", "prompts"), [("turn", 1), ("", 1), ("a background review", 0)])
def test_only_the_turns_own_request_shows_its_prompt(turn_id, prompts, load_plugin, monkeypatch):
    monkeypatch.setattr(Meanwhile, "starter_of", lambda self, work: lambda: None)
    ctx = load_plugin(build=REPACKAGED)
    ctx.play(turn_hooks()[:1])
    turn = ctx.registration.runtime.outgoing.routes["turn"].turn
    waiting = ctx.middleware({"system": "Be brief."}, lambda _: len(turn.unexamined), "session", turn_id)
    assert (waiting, len(turn.unexamined)) == (prompts, 0)


def test_a_request_that_never_reaches_the_middleware_is_examined_at_the_next_hook(load_plugin):
    ctx = load_plugin(build=REPACKAGED)
    *opening, _, end = turn_hooks(("terminal", {"command": "ls"}, "a.txt"))
    ctx.play(opening)
    routes = ctx.registration.runtime.outgoing.routes
    turn = routes["turn"].turn
    assert turn.rows == []
    ctx.play([end])
    assert ([row.text for row in turn.rows], routes) == (["a.txt"], {})


def test_the_work_is_done_without_the_caller():
    done = threading.Event()
    Meanwhile().starter_of(done.set)()
    assert done.wait(30)
