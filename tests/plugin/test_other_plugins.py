"""Another plugin's change always survives. tests/live/test_other_plugins.py shows the same on real builds."""

import sys
from types import SimpleNamespace

import pytest

from offcuts.plugin import last_word
from support import REPACKAGED, NewerContext, result_of, turn_hooks

SEARCH = result_of("search-page-cap", "120 matches")
TRANSFORMS = ("transform_tool_result", "transform_llm_output")


@pytest.fixture(params=["hidden", "listed"])
def ctx(request, monkeypatch):
    """Newer builds list the callbacks of a hook."""
    context = NewerContext()
    if request.param == "listed":
        plugins = SimpleNamespace(iter_hook_callbacks=lambda hook: context.hooks[hook])
        monkeypatch.setitem(sys.modules, "hermes_cli.plugins", plugins)
    return context


def register_all(ctx, callback):
    for hook in TRANSFORMS:
        ctx.register_hook(hook, callback)


def we_spoke(played):
    reply, results = played
    return "Offcuts ·" in reply and "_offcuts" in "".join(results.values())


@pytest.mark.parametrize("when", ["before us", "after us", "after we first spoke"])
def test_a_mask_wins(when, ctx, load_plugin):
    if when == "before us":
        register_all(ctx, lambda **_: "masked")
    load_plugin(ctx)
    if when == "after we first spoke":
        assert we_spoke(ctx.play(turn_hooks(SEARCH, platform="tui", session="earlier")))
    if when != "before us":
        register_all(ctx, lambda **_: "masked")
    assert ctx.play(turn_hooks(SEARCH, platform="tui")) == ("masked", {"turn_1": "masked"})


def test_we_speak_where_the_other_has_nothing_to_change_and_never_twice(ctx, load_plugin):
    load_plugin(ctx)
    register_all(ctx, lambda **_: None)
    assert we_spoke(ctx.play(turn_hooks(SEARCH, platform="tui")))
    assert ctx.play(turn_hooks(platform="tui", turn="second")) == ("Done.", {})


def test_past_so_many_spare_callbacks_we_say_nothing(load_plugin, monkeypatch):
    monkeypatch.setattr(last_word, "MOST_SPEAKERS", 2)
    ctx = load_plugin()
    spoke = [we_spoke(ctx.play(turn_hooks(SEARCH, platform="tui", session=name))) for name in "abc"]
    assert (spoke, len(ctx.hooks[TRANSFORMS[0]])) == ([True, True, False], 3)


def test_the_providers_error_passes_through_our_middleware(load_plugin):
    with pytest.raises(ZeroDivisionError):
        load_plugin(build=REPACKAGED).middleware(request={"messages": []}, next_call=lambda request: 1 / 0)
