"""The `hermes` fixture, with plugins of the kinds that other people write."""

import json

import pytest

from offcuts.base.errors import OffcutsError
from offcuts.conformance.testing import Ask, PluginError, PluginWarning, Reply, call
from support import write_plugin

MANY_SIDED = """
import asyncio, json, os

async def greet(words):
    await asyncio.sleep(0)
    return f"{os.environ['GREETING']}, {words}"

def after(tool_name, **_):
    if tool_name == "search_files":
        raise KeyError("matches")

def register(ctx):
    ctx.register_command("greet", greet)
    ctx.register_hook("post_tool_call", after)
    for hook in ("pre_llm_call", "on_session_reset"):
        ctx.register_hook(hook, lambda **_: None)
    schema = {"name": "double", "description": "Doubles.", "parameters": {"type": "object", "properties": {}}}
    ctx.register_tool(name="double", toolset="sums", schema=schema, handler=lambda given, **_: json.dumps(2 * given["n"]))
"""


@pytest.fixture(scope="module")
def run(hermes, tmp_path_factory):
    folder = write_plugin(tmp_path_factory.mktemp("many"), MANY_SIDED)
    return lambda *script, **options: hermes.run(script, plugins=[folder], env={"GREETING": "Hello"}, **options)


def test_a_plugin_that_does_not_load_fails_the_test(hermes, tmp_path):
    with pytest.raises(PluginError, match=r"sample did not load: ModuleNotFoundError: .*'absent' \(__init__\.py:2\)"):
        hermes.run([Reply("Hello.")], plugins=[write_plugin(tmp_path, "\nimport absent\n")])


def test_a_hooks_error_warns_is_listed_and_fails_under_strict(run):
    search, error = (
        call("search_files", pattern="x"),
        "the hook post_tool_call raised KeyError: 'matches' (__init__.py:10)",
    )
    with pytest.warns(PluginWarning, match="KeyError"):
        assert run(search).errors == [error]
    with pytest.raises(PluginError, match="KeyError"):
        run(search, strict=True)
    assert run(Reply("Hello."), strict=True).errors == []


def test_its_own_tool_an_async_command_and_the_log_of_hooks(run):
    session = run(Ask("/greet you"), Ask(), call("double", n=21), plugin_tools=True)
    assert (session.shown[0]["reply"], session.rows["call_1"]) == ("Hello, you", "42")
    assert [(each.kind, each.name) for each in session.callbacks] == [
        ("command", "greet"), ("hook", "pre_llm_call"), ("tool", "double"), ("hook", "post_tool_call"),
    ]  # fmt: skip
    assert dict(session.hooks)["post_tool_call"]["args"] == {"n": 21}


@pytest.mark.parametrize("surface", ["library", "cli"])
def test_approvals_are_answered_in_order(surface, run):
    commands = [f"bash -c 'echo {word}'" for word in ("first", "second")]
    session = run(*(call("terminal", command=each) for each in commands), approvals=["deny", "once"], surface=surface)
    assert session.shown[0]["approvals"] == commands
    assert [json.loads(row)["output"] for row in session.rows.values()] == ["", "second"]


def test_new_and_resume(run):
    session = run(
        Ask("One."), Reply("A."), Ask("/new"), Ask("Two."), Reply("B."), Ask("/resume"), Ask("Three."), Reply("C.")
    )
    said = [[each["content"] for each in body["messages"] if each["role"] == "user"] for body in session.requests]
    assert said == [["One."], ["Two."], ["One.", "Three."]]
    assert "on_session_reset" in [each.name for each in session.callbacks]


@pytest.mark.parametrize(("surface", "platform"), [("gateway", "telegram"), ("scheduled", "cron")])
def test_other_surfaces(surface, platform, run):
    session = run(Ask("Report."), Reply("All is well."), surface=surface)
    assert (session.shown[0]["reply"], dict(session.hooks)["pre_llm_call"]["platform"]) == ("All is well.", platform)


def test_an_unknown_slash_command_is_named(run):
    with pytest.raises(OffcutsError, match="as scripted: no plugin has the command /gret"):
        run(Ask("/gret you"))
