"""When a card is due, what it says, and how it reaches the user."""

import pytest

from support import OLDEST, REPACKAGED, Context, recorded, result_of, turn_hooks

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
    assert "no card: the turn did not seem to need it" in " ".join(ctx.limits().split())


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
    assert "its rule is absent on this Hermes" in " ".join(ctx.limits().split())


def test_names_are_cleaned_before_they_are_shown(load_plugin, card_of):
    name = "a\x1b[31m\u202e\n[link](x)<b>@everyone`.json"
    ctx = load_plugin()
    shown = card_of(ctx, (LINE[0], {"path": f"/secret/lib/folder/{name}"}, LINE[2]))
    assert not set(shown.partition("Fix")[0].replace("[1]", "")) & set("\x1b\u202e[]<>@`")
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
        ctx = load_plugin(build=REPACKAGED)
        reply, _ = ctx.play(turn_hooks(PAGE, platform="tui"))
        assert reply.startswith("Done.\n\nOffcuts · 1 limit hit this turn\n• [1] web_extract")
        assert capsys.readouterr().err == ""
        for key, content, clean in [
            ("messages", reply, "Done."),
            ("messages", [{"type": "text", "text": reply}], [{"type": "text", "text": "Done."}]),
            ("input", [{"type": "output_text", "text": reply}], [{"type": "output_text", "text": "Done."}]),
        ]:
            pasted = {"role": "user", "content": content}
            request = {key: [{"role": "assistant", "content": content}, pasted]}
            assert ctx.send(request) == {key: [{"role": "assistant", "content": clean}, pasted]}
            assert request[key][0]["content"] == content
        assert ctx.send(plain := {"messages": [{"role": "assistant", "content": "Done."}]}) is plain

    def test_a_stored_card_is_found_again_when_a_compaction_moves_it(self, load_plugin):
        ctx = load_plugin(build=REPACKAGED)
        carded, clean = (
            {"role": "assistant", "content": text} for text in (ctx.play(turn_hooks(PAGE, platform="tui"))[0], "Done.")
        )
        user = {"role": "user", "content": "Go on."}
        for before in ([user] * 3, [user] * 3, [user], [user, clean, user, user]):
            assert ctx.send({"messages": [*before, carded, user]}, turn_id="next") == {
                "messages": [*before, clean, user]
            }

    def test_a_card_that_another_plugin_displaced_is_not_counted_and_comes_next_turn(self, load_plugin):
        ctx = load_plugin()
        answers = iter(["Masked."])
        ctx.register_hook("transform_llm_output", lambda **_: next(answers, None))
        assert ctx.play(turn_hooks(PAGE, platform="tui"))[0] == "Masked."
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


SILENCES = ["NO_REPLY", " no reply\n", "[SILENT]", "silent", "*NO_REPLY*", ".NO_REPLY", "【静默】", "沉默。", "(empty)", "…",
            "[SILENT] Nothing new.", "Checked all three.\n[SILENT]", "_(no response)_", "🔇", "I will say NO_REPLY"]  # fmt: skip


@pytest.mark.parametrize("silence", SILENCES)
@pytest.mark.parametrize("platform", ["telegram", "tui"])
def test_a_card_waits_for_as_long_as_the_model_stays_silent(silence, platform, load_plugin):
    ctx = load_plugin()
    ctx.limits("cards on")
    assert ctx.play(turn_hooks(PAGE, platform=platform), silence)[0] == silence
    assert ctx.play(turn_hooks(platform=platform, turn="second"), silence)[0] == silence
    assert "1 limit hit earlier" in ctx.play(turn_hooks(platform=platform, turn="third"), "It ran silently.")[0]
    assert ctx.play(turn_hooks(platform=platform, turn="fourth"))[0] == "Done."


def test_a_waiting_card_outlasts_a_restart(load_plugin):
    load_plugin().play(turn_hooks(PAGE, platform="tui"), "NO_REPLY")
    ctx, (begin, *rest) = load_plugin(), turn_hooks(platform="tui", turn="second")
    ctx.play([begin])
    runtime = ctx.registration.runtime
    runtime.states.of_session(runtime.observer.conversation("session")).recalled.result()
    assert "14,879 of 60,000" in ctx.play(rest)[0]
    assert "shown on a card" in " ".join(ctx.limits().split())


def test_looking_at_a_running_turn_changes_nothing(load_plugin, capsys):
    ctx, hooks = load_plugin(), turn_hooks(PAGE, LINE)
    ctx.play(hooks[:-2])
    assert ctx.limits() == ctx.limits()
    ctx.play(hooks[-2:-1])
    assert " ".join(ctx.limits().split()).count("shown on a card") == 2
    ctx.play(hooks[-1:])
    assert (capsys.readouterr().err.count("•"), "2 hits" in ctx.limits()) == (2, True)


def test_the_oldest_build_finds_a_spill_too_late_for_the_reply_and_tells_it_next_turn(load_plugin):
    ctx = load_plugin(Context(), OLDEST)
    hooks = recorded("result-spill", "saved: 400,000 chars", OLDEST)[0]["hooks"]
    assert ctx.play([[hook, payload | {"platform": "tui"}] for hook, payload in hooks])[0] == "Done."
    assert "hit last turn" in ctx.play(turn_hooks(platform="tui"))[0]
