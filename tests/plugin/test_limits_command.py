"""/limits and `hermes limits`."""

import argparse
import contextvars
import re
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from offcuts.detectors.engine.dispatch import Dispatcher
from offcuts.detectors.registry import all_rules
from offcuts.detectors.rule import on_result
from offcuts.host.channels import HOOKS_AT_LOADING
from offcuts.plugin.cards.card_sender import CardSender
from support import NewerContext, result_of, turn_hooks, write_state_db

PAGE = result_of("web-head-tail", "60,000 chars")
LINE = result_of("long-line-clamp", "8,000 chars")
SEARCH = result_of("search-page-cap", "120 matches")
WHOLE = result_of("read-page", "default page: 20 lines")
KEY = contextvars.ContextVar("HERMES_SESSION_KEY")


@pytest.fixture
def ctx(load_plugin):
    loaded = load_plugin()
    loaded.play(turn_hooks(PAGE, LINE, SEARCH, WHOLE))
    return loaded


def flat(text):
    return " ".join(text.split())


def without_totals(text):
    """So that a new rule changes no snapshot."""
    return re.sub(r"(?s)Offcuts is watching for \d+.*", "(what is watching)", text)


@pytest.mark.parametrize(
    "words",
    ["", "last", "help", "saw data.json", "saw https://example.test/article", "saw example.test", "saw log.txt",
     "saw other.txt", "saw", "explain web_extract.head_tail_truncation", "explain", "explain web-haed-tail", "selftest",
     "read-page", "zzz", "cards", "cards on", "cards loud", "notes off", "strict on", "mute read-page", "unmute all", "why"],
)  # fmt: skip
def test_the_words_of_each_answer(words, ctx, snapshot):
    answer = ctx.limits(words)
    assert max(len(line) for line in answer.partition("paste:")[0].split("\n")) < 80
    assert without_totals(answer) == snapshot


def test_silence_is_no_all_clear(load_plugin):
    assert re.search(
        r"no hit in this session Offcuts is watching for \d+ kinds of cut. It can miss", flat(load_plugin().limits())
    )


def test_every_topic_lists_its_limits(ctx):
    topics = re.findall(r"^  (\w+) ", ctx.limits("topics"), re.MULTILINE)
    listed = " ".join(ctx.limits(topic) for topic in topics)
    assert all(f"• {rule_id} (" in listed for rule_id in all_rules())


def test_saw_works_from_the_ledger_alone(ctx, load_plugin, monkeypatch):
    monkeypatch.setenv("HERMES_SESSION_ID", "session")
    assert "2,000 of 8,000 bytes" in flat(load_plugin().limits("saw some/folder/data.json"))


def test_the_cli_follows_new_and_resume_but_not_a_review(ctx, home, monkeypatch):
    write_state_db(home, {"session": [], "resumed": [], "subagent": []}, subagent={"parent_session_id": "session"})
    for named, hits in [("review", "3 hits"), ("subagent", "3 hits"), ("resumed", "no hit")]:
        monkeypatch.setenv("HERMES_SESSION_ID", named)
        assert hits in ctx.limits()
    monkeypatch.setenv("HERMES_SESSION_ID", "new")
    ctx.hooks["on_session_finalize"](session_id="session")
    assert "no hit" in ctx.limits()


def test_the_self_test(ctx):
    text = flat(ctx.limits("self-test"))
    assert "the same source as the recorded build 0.19.0" in text
    assert "transform_tool_result ×4" in text
    assert f"{len(all_rules())} of {len(all_rules())} detectors were right" in text
    assert all(rule_id in text for rule_id in all_rules())


def test_a_rule_that_raises_three_times_is_disabled_and_fails_its_sample(load_plugin, monkeypatch, capsys):
    broken = replace(all_rules()["read-page"], checks=[on_result(lambda result: 1 / 0, "read_file")])
    monkeypatch.setitem(all_rules(), "read-page", broken)
    ctx = load_plugin()
    ctx.play(turn_hooks(WHOLE, WHOLE, WHOLE, WHOLE, LINE))
    assert "data.json" in capsys.readouterr().err
    text = flat(ctx.limits("self-test"))
    assert "read-page ×3" in text
    assert "disabled (1), it raised 3 times in this process: read-page" in text
    assert "read-page: it raised ZeroDivisionError" in text


@pytest.mark.parametrize(("owner", "method"), [(Dispatcher, "detect"), (CardSender, "with_reply")])
def test_a_fault_of_the_plugin_never_reaches_hermes(owner, method, load_plugin, monkeypatch):
    ctx = load_plugin()
    ctx.faults_expected = True
    monkeypatch.setattr(owner, method, lambda *arguments, **options: 1 / 0)
    assert ctx.play(turn_hooks(PAGE, platform="tui")) == ("Done.", {})
    assert ctx.registration.connection.faults


@pytest.mark.parametrize("junk", [None, 7, "text", [None], {"a": object()}])
def test_hooks_take_any_payload(junk, load_plugin):
    ctx = load_plugin()
    names = [
        "args",
        "result",
        "conversation_history",
        "request_messages",
        "user_message",
        "tool_name",
        "tool_call_id",
        "usage",
        "error",
    ]
    for hook in HOOKS_AT_LOADING:
        ctx.hooks[hook](session_id="session", **dict.fromkeys(names, junk))
    assert ctx.registration.runtime.observer.dispatcher.errors == {}


def test_in_a_gateway_nobody_sees_another_session(load_plugin, monkeypatch):
    def as_user(key, action):
        return contextvars.copy_context().run(lambda: (KEY.set(key), action())[1])

    ctx = load_plugin()
    as_user("alice", lambda: ctx.play(turn_hooks(PAGE, session="a", platform="telegram")))
    as_user("bob", lambda: ctx.play(turn_hooks(LINE, session="b", platform="telegram")))
    monkeypatch.setenv("HERMES_SESSION_ID", "b")
    monkeypatch.setenv("HERMES_SESSION_KEY", "bob")
    assert "example[.]test" in as_user("alice", lambda: ctx.limits("last"))
    for words in ("", "last", "saw data.json", "why", "skills"):
        assert "8,000" not in as_user("alice", lambda words=words: ctx.limits(words))
        assert "none is shown" in flat(as_user("carol", lambda words=words: ctx.limits(words)))
        assert "none is shown" in flat(ctx.limits(words))
    monkeypatch.setitem(sys.modules, "gateway.run", SimpleNamespace())
    assert "none is shown" in flat(load_plugin().limits())  # a gateway that has only just started


def test_where_another_plugin_owns_limits_the_card_points_to_offcuts(load_plugin, capsys, monkeypatch):
    ctx, commands = NewerContext(), {"limits": {"plugin": "other", "handler": print}}
    monkeypatch.setitem(sys.modules, "hermes_cli.plugins", SimpleNamespace(get_plugin_commands=lambda: commands))
    load_plugin(ctx).play(turn_hooks(PAGE))
    assert list(ctx.commands) == ["offcuts"]
    assert capsys.readouterr().err.endswith("details: /offcuts\n")


@pytest.mark.parametrize(
    ("words", "status", "shown"),
    [
        ("", 0, "3 hits"),
        ("cards on", 0, "cards on"),
        ("explain read-page --json", 0, '"detected": true'),
        ("zzz", 2, "zzz"),
    ],
)
def test_in_the_shell(words, status, shown, ctx, load_plugin, capsys):
    set_up, run = load_plugin().shell["limits"]
    set_up(parser := argparse.ArgumentParser())
    capsys.readouterr()
    with pytest.raises(SystemExit) as exit_:
        run(parser.parse_args(words.split()))
    assert (exit_.value.code, shown in "".join(capsys.readouterr())) == (status, True)
