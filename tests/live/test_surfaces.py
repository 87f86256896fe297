"""The card through Hermes's own programs: the `hermes` command and the TUI's backend."""

import json

import pytest

from offcuts.conformance.testing import Ask, Reply, Text, call

FILES = {"data.json": Text(8_000, per_line=0)}
READ = call("read_file", path="data.json")


def hermes_command(*argv):
    return Ask("", {"argv": list(argv)})


def test_quiet_output_is_the_answer_alone_and_the_offered_command_fixes_it(chat):
    query = hermes_command("chat", "-Q", "-t", "file", "-q", "Go on.")
    fix = hermes_command("config", "set", "tool_output.max_line_length", "9000")
    session = chat(query, READ, hermes_command("limits", "last"), hermes_command("limits", "zzz"), fix, query, READ,
                   files=FILES, driver="hermes_command")  # fmt: skip
    first, last, mistyped, _, second = session.shown
    assert first["stdout"].strip().splitlines()[-1] == "Done."
    assert "Offcuts" not in first["stdout"]
    assert "`hermes config set tool_output.max_line_length 9000`" in " ".join(first["stderr"].split())
    assert (last["status"], "2,000 of 8,000 bytes" in last["stdout"], mistyped["status"]) == (0, True, 2)
    assert "Offcuts ·" not in second["stderr"]
    assert FILES["data.json"].text() in session.rows["call_2"]


def test_a_streamed_answer_gets_its_card(chat):
    session = chat(hermes_command("chat", "-t", "file", "-q", "Go on."), READ, files=FILES, driver="hermes_command",
                   config={"display.streaming": True})  # fmt: skip
    assert (session.shown[0]["stdout"] + session.shown[0]["stderr"]).count("Offcuts · 1 limit hit") == 1


def test_the_tui_gets_the_card_and_the_model_does_not(chat, hermes):
    if hermes.build.version == "0.22.2.post1":
        pytest.skip("this repackaging's TUI backend dies with a NameError, with or without plugins")
    session = chat(Ask(), READ, Ask("/limits"), Ask(), Reply("Bye."), files=FILES, driver="tui")
    first, summary, second = (shown["reply"] for shown in session.shown)
    assert first.startswith("Done.\n\nOffcuts · 1 limit hit this turn")
    assert ("1 hit in this session" in summary, second) == (True, "Bye.")
    assert "Offcuts ·" not in json.dumps(session.requests, ensure_ascii=False)


def test_a_gateway_shows_cards_once_switched_on_and_each_person_only_their_own(chat):
    def says(user, text="Go on."):
        return Ask(text, {"user": user})

    script = [says("ann"), READ, says("ann", "/limits cards on"), says("bob"), call("read_file", path="/sandbox/work/more.json"),
              says("ann", "/limits"), says("eve", "/limits"), says("bob"), Reply("Bye.")]  # fmt: skip
    config = {"terminal.cwd": "/sandbox/work", "platform_toolsets.telegram": ["file"], "display.tool_progress": "off"}
    session = chat(
        *script, files=FILES | {"more.json": FILES["data.json"]}, driver="chat_gateway", config=config, fresh=True
    )
    first, _, second, hers, strangers, last = (shown["reply"] for shown in session.shown)
    assert (first, second.startswith("Done.\n\nOffcuts · 1 limit hit"), last) == ("Done.", True, "Bye.")
    assert ("data.json" in hers, "more.json" in hers, "none is shown" in " ".join(strangers.split())) == (
        True,
        False,
        True,
    )
    assert "Offcuts ·" not in json.dumps(session.requests, ensure_ascii=False)
