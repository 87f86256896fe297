"""Hermes 0.23 and an isolated plugin host, against stand-ins that follow the documentation. No real 0.23 was run."""

import sys
from types import SimpleNamespace

import pytest

from offcuts.detectors.engine.observer import Observer
from offcuts.host.channels import HOOKS_AT_LOADING, LATE_HOOKS
from offcuts.plugin.store.ledger import Ledger
from support import BOUND, REPACKAGED, DaemonContext, result_of, turn_hooks

PAGE = result_of("web-head-tail", "60,000 chars")
LINE = result_of("long-line-clamp", "8,000 chars")
SEARCH = result_of("search-page-cap", "120 matches")
FAILURES = [
    *({"error": name} for name in ("no_conversation", "gateway_unavailable", "adapter_unavailable", "send_failed")),
    {"error": RuntimeError("PluginHostUnsupported")},
    {"delivered": False},
]


@pytest.fixture
def daemon(load_plugin, monkeypatch):
    def load(*arguments, **options):
        ctx = load_plugin(DaemonContext(*arguments, **options), REPACKAGED)
        ctx.limits("cards on")
        return ctx

    monkeypatch.setitem(
        sys.modules, "hermes_cli.plugins", SimpleNamespace(VALID_HOOKS={*HOOKS_AT_LOADING, *LATE_HOOKS})
    )
    token = BOUND.set("session")
    yield load
    BOUND.reset(token)


def outcomes(home, session="session"):
    return [hit.outcome for hit in Ledger(home).hits([session])]


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize(("surface", "outcome"), [("cli", "unconfirmed"), ("discord", "shown")])
@pytest.mark.parametrize("error", [None, "on_event_loop"])
def test_a_card_is_posted_once_and_counts_as_shown_only_in_a_chat(surface, outcome, error, daemon, home, capsys):
    ctx = daemon(surface, error)
    assert ctx.play(turn_hooks(PAGE))[0] == ctx.play(turn_hooks(PAGE, turn="second"))[0] == "Done."
    assert (len(ctx.posts), outcomes(home)[0], capsys.readouterr().err) == (1, outcome, "")
    assert "14,879 of 60,000" in ctx.posts[0]
    assert ("`example[.]test`" in ctx.posts[0]) == (surface == "discord")


@pytest.mark.parametrize("surface", ["tui", "desktop"])
def test_a_window_gets_the_whole_card_in_the_reply_and_else_one_row(surface, daemon, home):
    ctx = daemon(surface)
    assert "14,879 of 60,000" in ctx.play(turn_hooks(PAGE))[0]
    assert (ctx.posts, outcomes(home)) == ([], ["shown"])
    ctx.play([hook for hook in turn_hooks(LINE, turn="interrupted") if hook[0] != "post_llm_call"])
    assert ctx.posts == ["Offcuts · 1 limit hit this turn · details: /limits"]
    assert outcomes(home)[1] == "unconfirmed"


def test_a_single_query_may_be_quiet_so_its_card_is_not_counted(daemon, home):
    ctx = daemon("cli", source="oneshot")
    assert (ctx.play(turn_hooks(PAGE))[0], ctx.posts, outcomes(home)) == ("Done.", [], ["due"])


@pytest.mark.parametrize("failure", FAILURES, ids=str)
@pytest.mark.parametrize("surface", ["cli", "discord"])
def test_a_post_that_failed_is_not_counted_and_comes_next_turn(surface, failure, daemon, home):
    ctx = daemon(surface, **failure)
    assert (ctx.play(turn_hooks(PAGE))[0], outcomes(home)) == ("Done.", ["due"])
    ctx.error, ctx.delivered = None, True
    reply = ctx.play(turn_hooks(turn="second"))[0]
    assert "1 limit hit last turn" in (ctx.posts[1] if surface == "cli" else reply)
    assert outcomes(home) != ["due"]


def test_a_timeout_is_never_posted_again(daemon, home):
    ctx = daemon("discord", "timeout")
    ctx.play(turn_hooks(PAGE)), ctx.play(turn_hooks(PAGE, turn="second"))
    assert (len(ctx.posts), outcomes(home)[0]) == (1, "unconfirmed")


@pytest.mark.parametrize(("error", "outcome"), [(None, "shown"), ("send_failed", "due")])
def test_the_turn_ends_before_a_slow_post_which_is_counted_when_it_ends(error, outcome, daemon, home):
    ctx = daemon("discord", error)
    ctx.may_land.clear()
    ctx.play(turn_hooks(PAGE), settle=False)
    assert "may not have been seen" in flat(ctx.limits(session_id="session", platform="discord"))
    ctx.may_land.set()
    ctx.registration.runtime.finish(10)
    assert outcomes(home) == [outcome]


@pytest.mark.parametrize("by_another_plugin", [False, True])
def test_no_post_breaks_a_silence(by_another_plugin, daemon):
    ctx, answers = daemon("discord"), iter(["NO_REPLY"] * by_another_plugin)
    ctx.register_hook("transform_llm_output", lambda **_: next(answers, None))
    assert (ctx.play(turn_hooks(PAGE), "Done." if by_another_plugin else "NO_REPLY")[0], ctx.posts) == ("NO_REPLY", [])
    ctx.play(turn_hooks(turn="second"))
    assert len(ctx.posts) == 1


def test_a_chat_is_posted_to_only_when_switched_on(daemon):
    ctx = daemon("discord")
    ctx.limits("cards auto")
    assert (ctx.play(turn_hooks(PAGE))[0], ctx.posts) == ("Done.", [])


def test_a_slash_command_is_about_the_session_that_hermes_names(daemon):
    ctx = daemon()
    ctx.play(turn_hooks(PAGE, session="mine")), ctx.play(turn_hooks(LINE, session="theirs"))
    assert "web_extract" in ctx.limits("last", session_id="mine", platform="local", source=object())
    assert "none is shown" in flat(ctx.limits("last"))


@pytest.mark.parametrize("named", [{"session_id": "mine", "session_key": "key"}, {"session_key": "key"}, {}], ids=str)
def test_the_platform_local_is_the_owner(named, daemon):
    ctx = daemon()
    assert "No check is running" in ctx.limits("verify stop", platform="local", **named)
    assert "runs only from" in ctx.limits("verify stop", platform="telegram", **named)


def test_a_fork_is_not_the_users_turn(daemon, home):
    ctx = daemon()
    ctx.origin = "side_question"
    assert (ctx.play(turn_hooks(PAGE))[0], outcomes(home)) == ("Done.", [])


def test_the_newest_hooks_come_with_the_first_turn_and_only_where_they_are_known(daemon, monkeypatch):
    ctx = daemon()
    assert list(ctx.hooks) == list(HOOKS_AT_LOADING)
    ctx.play(turn_hooks()), ctx.play(turn_hooks(turn="second"))
    assert [len(ctx.hooks[hook]) for hook in LATE_HOOKS] == [1] * len(LATE_HOOKS)
    monkeypatch.setitem(sys.modules, "hermes_cli.plugins", SimpleNamespace(VALID_HOOKS=set(HOOKS_AT_LOADING)))
    (older := daemon()).play(turn_hooks())
    assert list(older.hooks) == list(HOOKS_AT_LOADING)


def test_a_compaction_reaches_the_observer(daemon, monkeypatch):
    ctx, fed = daemon(), []
    ctx.play(turn_hooks()[:1])
    monkeypatch.setattr(Observer, "feed", lambda self, hook, payload: fed.append((hook, payload)))
    ctx.hooks["post_compaction"](session_id="session", kind="summarize")
    assert fed == [("post_compaction", {"session_id": "session", "kind": "summarize"})]


@pytest.mark.parametrize(("reason", "left"), [("delete", 1), ("archive", 3)])
def test_a_deleted_session_leaves_the_ledger_and_an_archived_one_stays(reason, left, daemon, home):
    ctx = daemon()
    for session in ("session", "child", "other"):
        ctx.play(turn_hooks(PAGE, session=session))
    ctx.play([["on_session_delete", {"session_id": "session", "reason": reason, "deleted_ids": ["child"]}]])
    assert Ledger(home).size() == left
    assert ("1 hit" in ctx.limits(session_id="session", platform="local")) == (reason == "archive")


@pytest.mark.parametrize("surface", ["cli", "tui"])
def test_an_isolated_host_logs_changes_nothing_and_says_so(surface, daemon, home, monkeypatch, capsys):
    monkeypatch.setenv("HERMES_PLUGIN_HOST_PROCESS", "1")
    ctx = daemon(surface)
    assert ctx.play(turn_hooks(SEARCH)) == ("Done.", {})
    assert (capsys.readouterr().err, ctx.posts, ctx.middleware, ctx.shell) == ("", [], None, {})
    assert outcomes(home) == ["due"]
    for words in ("", "self-test"):
        assert "gives no card and no note" in flat(ctx.limits(words, session_id="session", platform="local"))
