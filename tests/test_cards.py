"""When a card is due, what it says, and how it reaches the user."""

import contextvars
import threading
import time
from types import SimpleNamespace

import pytest

from offcuts.plugin import delivery
from offcuts.plugin.ledger import Ledger
from support import OLDEST, Context, NewerContext, recorded, result_of, turn_hooks

PAGE = result_of("web-head-tail", "60,000 chars")
SEARCH = result_of("search-page-cap", "120 matches")
LINE = result_of("long-line-clamp", "8,000 chars")
OUTPUT = result_of("terminal-head-tail", "200,000 chars")
URLS = result_of("web-url-cap", "6 URLs")


@pytest.fixture
def card_of(capsys):
    def play(ctx, *calls, **ids):
        assert ctx.play(turn_hooks(*calls, **ids))[0] == "Done."
        printed = capsys.readouterr()
        assert printed.out == ""
        return printed.err.strip()

    return play


@pytest.mark.parametrize("calls", [[PAGE], [SEARCH], [LINE], [OUTPUT], [URLS, SEARCH, PAGE, LINE, OUTPUT]])
def test_the_words_of_a_card(calls, load_plugin, card_of, snapshot):
    card = card_of(load_plugin(), *calls)
    assert card.count("•") == min(len(calls), 3)
    assert max(map(len, card.split("\n"))) < 80
    assert card == snapshot


def test_a_card_has_the_numbers_and_only_a_fix_that_was_proved(load_plugin, card_of):
    card = " ".join(card_of(load_plugin(), PAGE).split())
    assert "14,879 of 60,000 chars (25%)" in card
    assert "hermes config set web.extract_char_limit 61000" in card
    # Raised this far, the result would be spilled instead.
    assert "config set" not in card_of(load_plugin(), OUTPUT, session="other")


def test_one_cause_gets_one_card_a_session_even_in_a_new_process(load_plugin, card_of):
    ctx = load_plugin()
    assert card_of(ctx, PAGE, PAGE).count("•") == 1
    assert card_of(ctx, PAGE, turn="second") == ""
    assert card_of(load_plugin(), PAGE, turn="resumed") == ""
    assert card_of(ctx, PAGE, session="another") != ""


def test_a_small_loss_is_logged_without_a_card(load_plugin, card_of):
    ctx = load_plugin()
    assert card_of(ctx, result_of("terminal-head-tail", "50,001 chars")) == ""
    assert "no card: minor" in " ".join(ctx.limits().split())


@pytest.mark.parametrize("switch", ["cards off", "mute web_extract.head_tail_truncation"])
def test_switches_silence_the_card_and_keep_the_log(switch, load_plugin, card_of):
    ctx = load_plugin()
    ctx.limits(switch)
    assert card_of(ctx, PAGE) == ""
    assert "1 hit" in ctx.limits()


def test_an_unknown_build_gets_a_marked_card_unless_strict(load_plugin, card_of):
    ctx = load_plugin(build="0.23.1", fingerprint="unseen")
    assert "Unchecked on this build; verified on 0.22.2.post1 (repackaged)" in " ".join(card_of(ctx, PAGE).split())
    ctx.limits("strict on")
    assert "data.json" not in card_of(ctx, LINE, turn="second")


def test_an_unknown_build_is_announced_once_even_across_processes(load_plugin, card_of):
    assert card_of(load_plugin()) == ""
    ctx = load_plugin(fingerprint="unseen")
    assert "/limits verify" in " ".join(card_of(ctx).split())
    assert card_of(ctx, turn="second") == card_of(load_plugin(fingerprint="unseen")) == ""
    assert "unchecked" in card_of(load_plugin(fingerprint="updated"))


def test_a_rule_that_is_absent_here_logs_and_says_nothing(load_plugin, card_of):
    ctx = load_plugin(build=OLDEST)
    assert card_of(ctx, PAGE) == ""
    assert "the rule is absent here" in " ".join(ctx.limits().split())


def test_names_are_cleaned_before_they_are_shown(load_plugin, card_of):
    name = "a\x1b[31m\u202e\n[link](x)<b>@everyone`.json"
    ctx = load_plugin()
    shown = card_of(ctx, (LINE[0], {"path": f"/secret/folder/{name}"}, LINE[2]))
    assert not set(shown.partition("Fix")[0]) & set("\x1b\u202e[]<>@`")
    assert "secret" not in shown
    assert not set(ctx.limits("last")) & set("\x1b\u202e")


def test_a_turn_that_dies_is_closed_by_the_next(load_plugin, capsys):
    ctx = load_plugin()
    ctx.play(turn_hooks(PAGE)[:-2])
    assert capsys.readouterr().err == ""
    assert "1 hit" in ctx.limits()
    ctx.play(turn_hooks(LINE, turn="second"))
    assert [card.count("•") for card in capsys.readouterr().err.split("Offcuts ·")[1:]] == [1, 1]
    assert "2 hits" in ctx.limits()


class TestAppending:
    def test_the_tui_gets_it_in_the_reply_and_the_model_never_does(self, load_plugin, capsys):
        ctx = load_plugin()
        reply, _ = ctx.play(turn_hooks(PAGE, platform="tui"))
        assert reply.startswith("Done.\n\nOffcuts · 1 limit hit this turn\n• web_extract")
        assert capsys.readouterr().err == ""
        for key, content, clean in [
            ("messages", reply, "Done."),
            ("messages", [{"type": "text", "text": reply}], [{"type": "text", "text": "Done."}]),
            ("input", [{"type": "output_text", "text": reply}], [{"type": "output_text", "text": "Done."}]),
        ]:
            pasted = {"role": "user", "content": content}
            request = {key: [{"role": "assistant", "content": content}, pasted]}
            assert ctx.middleware(request=request) == {
                "request": {key: [{"role": "assistant", "content": clean}, pasted]}
            }
            assert request[key][0]["content"] == content
        assert ctx.middleware(request={"messages": [{"role": "assistant", "content": "Done."}]}) is None

    def test_a_card_that_another_plugin_displaced_is_not_counted_and_comes_next_turn(self, load_plugin):
        ctx = load_plugin()
        ctx.play(turn_hooks(PAGE, platform="tui"), displaced=["transform_llm_output"])
        assert "no card delivered" in " ".join(ctx.limits().split())
        assert "1 limit hit last turn" in ctx.play(turn_hooks(platform="tui", turn="second"))[0]
        assert "shown on a card" in " ".join(ctx.limits().split())
        assert ctx.play(turn_hooks(platform="tui", turn="third"))[0] == "Done."

    def test_a_gateway_gets_one_only_when_switched_on_and_a_program_never(self, load_plugin):
        ctx = load_plugin()
        assert ctx.play(turn_hooks(PAGE, platform="telegram"))[0] == "Done."
        ctx.limits("cards on")
        assert "Offcuts" in ctx.play(turn_hooks(PAGE, platform="telegram", turn="second"))[0]
        for platform in ("cron", "api_server", "subagent", ""):
            assert ctx.play(turn_hooks(PAGE, platform=platform, session=platform or "library"))[0] == "Done."


BOUND = contextvars.ContextVar("session", default="")


class DaemonContext(NewerContext):
    """Hermes 0.23's calls, written from its documentation. They were never run for real, and this is no evidence."""

    def __init__(self, surface="tui", error=None, delivered=True, delay=0):
        super().__init__()
        self.surface, self.error, self.delivered, self.delay, self.posts = surface, error, delivered, delay, []

    def session_surface(self):
        return self.surface

    def post_message(self, text):
        self.posts.append(text)
        time.sleep(self.delay)
        if isinstance(self.error, Exception):
            raise self.error
        return self.handle(self.error if BOUND.get() else "no_conversation")

    async def apost_message(self, text):
        return self.handle(None)

    def handle(self, error):
        return SimpleNamespace(
            ok=not error, error=error, pending=False, result={} if error else {"delivered": self.delivered}
        )


class TestPosting:
    @pytest.fixture(autouse=True)
    def in_a_session(self):
        token = BOUND.set("session")
        yield
        BOUND.reset(token)

    @staticmethod
    def outcomes(home):
        return [hit.outcome for hit in Ledger(home).hits(["session"])]

    @pytest.mark.parametrize("surface", ["cli", "tui", "desktop"])
    @pytest.mark.parametrize("error", [None, "on_event_loop"])
    def test_it_is_posted_once_and_neither_printed_nor_appended(self, surface, error, load_plugin, card_of, home):
        ctx = load_plugin(DaemonContext(surface, error))
        assert card_of(ctx, PAGE) == card_of(ctx, PAGE, turn="second") == ""
        assert len(ctx.posts) == 1
        assert self.outcomes(home)[0] == "shown"

    FAILURES = [
        *({"error": name} for name in ("no_conversation", "gateway_unavailable", "adapter_unavailable", "send_failed")),
        {"error": RuntimeError("PluginHostUnsupported")},
        {"delivered": False},
    ]

    @pytest.mark.parametrize("failure", FAILURES, ids=str)
    def test_after_a_failure_the_tui_gets_it_in_the_reply(self, failure, load_plugin, home):
        ctx = load_plugin(DaemonContext(**failure))
        assert "Offcuts ·" in ctx.play(turn_hooks(PAGE))[0]
        assert (len(ctx.posts), self.outcomes(home)) == (1, ["shown"])

    @pytest.mark.parametrize("failure", FAILURES, ids=str)
    def test_after_a_failure_in_the_cli_it_is_not_counted_and_is_tried_again(self, failure, load_plugin, card_of, home):
        ctx = load_plugin(DaemonContext("cli", **failure))
        assert card_of(ctx, PAGE) == ""
        assert self.outcomes(home) == ["not delivered"]
        ctx.error, ctx.delivered = None, True
        card_of(ctx, turn="second")
        assert (len(ctx.posts), self.outcomes(home)) == (2, ["shown"])

    def test_a_timeout_is_never_posted_again(self, load_plugin, card_of, home):
        ctx = load_plugin(DaemonContext(error="timeout"))
        card_of(ctx, PAGE), card_of(ctx, PAGE, turn="second")
        assert (len(ctx.posts), self.outcomes(home)[0]) == (1, "posted, not confirmed")

    def test_a_slow_post_does_not_hold_the_turn_and_is_counted_when_it_lands(
        self, load_plugin, card_of, home, monkeypatch
    ):
        monkeypatch.setattr(delivery, "POST_SECONDS", 0.01)
        card_of(load_plugin(DaemonContext(delay=2)), PAGE)
        assert self.outcomes(home) == ["posted, not confirmed"]
        for thread in threading.enumerate():
            if thread.name == "offcuts":
                thread.join()
        assert self.outcomes(home) == ["shown"]

    def test_a_chat_is_posted_to_only_when_switched_on(self, load_plugin, card_of):
        ctx = load_plugin(DaemonContext("discord"))
        card_of(ctx, PAGE)
        assert ctx.posts == []

    def test_a_slash_command_is_about_the_session_that_hermes_names(self, load_plugin, card_of):
        ctx = load_plugin(DaemonContext())
        card_of(ctx, PAGE, session="mine"), card_of(ctx, LINE, session="theirs")
        assert "web_extract" in ctx.limits("last", session_id="mine", platform="tui", source=object())
        assert "none is shown" in " ".join(ctx.limits("last").split())


def test_the_oldest_build_finds_a_spill_too_late_for_the_reply_and_tells_it_next_turn(load_plugin):
    ctx = load_plugin(Context(), OLDEST)
    hooks = recorded("result-spill", "saved: 400,000 chars", OLDEST)[0]["hooks"]
    assert ctx.play([[hook, payload | {"platform": "tui"}] for hook, payload in hooks])[0] == "Done."
    assert "hit last turn" in ctx.play(turn_hooks(platform="tui"))[0]
