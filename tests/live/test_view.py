"""What the plugin says that the model has, on a real Hermes: in a session, in the shell, and after a resume."""

import json
import re

from offcuts.conformance.testing import Ask, Dye, Lines, Reply, Text, call
from offcuts.fixture_gen.scenarios.shared.compaction import SMALL_TAIL, two_turns
from support import offcuts

BOOK = Lines(Dye(2_630), width=20)
READY = Ask("/limits")  # it waits for the loading


def flat(text):
    return " ".join(text.split())


def page(number):
    return call("read_file", path="book.txt", offset=1_000 * number + 1, limit=1_000)


def hermes_command(*argv):
    return Ask("", {"argv": list(argv)})


def test_a_script_that_prints_one_sentence_is_no_follow_up(chat):
    scripts = [call("execute_code", code=code) for code in ("print(open('log.txt').read())", "print('All is well.')")]
    session = chat(READY, Ask(), *scripts, files={"log.txt": Text(150_000)}, toolsets=("code_execution", "file"))
    assert re.search(r"execute_code.*the model saw [\d,]+ of 150,00\d", flat(session.shown[1]["stderr"]))


def test_two_cut_commands_get_two_cards_that_name_them(chat):
    files = {"tests.out": Text(120_000), "server.log": Text(130_000, "tan")}
    session = chat(READY, Ask(), call("terminal", command="cat tests.out"),
                   Ask(), call("terminal", command="cat server.log"), files=files)  # fmt: skip
    assert "terminal · cat tests.out:" in flat(session.shown[1]["stderr"])
    assert "terminal · cat server.log:" in flat(session.shown[2]["stderr"])


def test_pages_add_up(chat):
    saw = Ask("/limits saw book.txt")
    session = chat(READY, Ask(), page(0), page(2), saw, Ask(), page(1), saw, files={"book.txt": BOOK})
    assert "1,630 of 2,630 lines (62%). Missing: lines 1,001 to 2,000." in flat(session.shown[2]["reply"])
    assert session.shown[4]["reply"] == "book.txt: the model has all of it, 2,630 lines."


def test_what_a_compaction_took_is_gone(chat):
    files = {"book.txt": Lines(Dye(60), width=200), "note-1": "One.", "note-2": "Two."}
    session = chat(READY, *two_turns(call("read_file", path="book.txt")), Ask("/limits saw book.txt"),
                   files=files, config=SMALL_TAIL, toolsets=("file", "probe"))  # fmt: skip
    assert "red000059" not in json.dumps(session.requests[-1])
    assert "60 lines were read, and are gone" in flat(session.shown[-1]["reply"])


def test_the_shell_and_a_resumed_session_rebuild_the_view(chat):
    first = hermes_command("chat", "-Q", "-t", "file", "-q", "Go on.")
    resumed = hermes_command("chat", "-Q", "-t", "file", "--continue", "-q", "And the end.")
    saw = hermes_command("limits", "saw", "book.txt", "--json")
    session = chat(first, page(0), Reply("Read."), saw, resumed, page(2), saw,
                   files={"book.txt": BOOK}, driver="hermes_command")  # fmt: skip
    before, after = (json.loads(session.shown[at]["stdout"])["sources"] for at in (1, 3))
    assert [(each["seen"], each["total"], each["missing"]) for each in (*before, *after)] == [
        (1_000, 2_630, [[1_001, 2_630]]),
        (1_630, 2_630, [[1_001, 2_000]]),
    ]
    assert json.loads(offcuts("saw", "book.txt", session.home, "--json").stdout)["sources"] == after
