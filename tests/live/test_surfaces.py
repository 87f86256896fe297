"""The card through Hermes's own programs: the `hermes` command and the TUI's backend."""

import contextlib
import json
import sqlite3

import pytest

from offcuts.conformance.testing import Ask, Reply, Text, call
from offcuts.evidence.standing import release_of
from offcuts.plugin.store.ledger import Ledger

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


@pytest.mark.parametrize("command", [("chat", "-Q", "-q"), ("-z",)], ids=" ".join)
def test_a_single_short_turn_is_checked_and_logged_and_keeps_its_sheet_under_strict(command, chat, evidence):
    strict = {"plugin-data/offcuts/settings.json": '{"format": 1, "strict": true}'}
    session = chat(hermes_command(*command, "Go on."), READ, files=FILES, driver="hermes_command", home=strict)
    assert all(f"as measured on Hermes {evidence.label}" in json.dumps(request) for request in session.requests)
    with contextlib.closing(sqlite3.connect(Ledger(session.home).path)) as ledger:
        ((outcome,),) = ledger.execute("SELECT outcome FROM hits")
    # Under -z, Hermes discards standard error.
    assert outcome == ("shown" if "Offcuts · 1 limit hit" in session.shown[0]["stderr"] else "due")
    assert (outcome == "shown" or command == ("-z",), "nchecked" in session.shown[0]["stderr"]) == (True, False)


def test_an_isolated_host_logs_and_says_why_no_card_came(chat, hermes):
    if release_of(hermes.build.version) < (0, 22):
        pytest.skip("this build has no isolated host")
    script = Ask("/limits"), Ask(), READ, Ask("/limits"), Ask(), Reply("Bye.")
    session = chat(*script, files=FILES, config={"plugins.isolation": "host"}, fresh=True)
    summary = " ".join(session.shown[2]["reply"].split())
    assert ("data.json" in summary, "no card delivered" in summary, "gives no card" in summary) == (True, True, True)
    assert "Tool limits, as measured" in json.dumps(session.requests[-1])
