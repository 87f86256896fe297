"""The installed plugin inside a real Hermes, through its library API."""

import contextlib
import json
import re
import shutil
import sqlite3
from dataclasses import replace

import pytest

from offcuts.conformance.testing import Ask, Dye, Fail, Lines, Reply, ScriptedHermes, Text, Web, call, together
from offcuts.fixture_gen.rig.sandbox import WORK
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.plugin.store.ledger import Ledger
from support import cards_in, copy_hermes, flat, offcuts

FILES = {"data.json": Text(8_000, per_line=0), "more.json": Text(9_000, "tan", per_line=0)}
READ = call("read_file", path="data.json")
URLS = {f"https://example.test/{number}": f"page {number} of six" for number in range(6)}
SIX_URLS = {"web": Web(URLS), "toolsets": ("web", "file")}
FETCH = call("web_extract", urls=list(URLS))
READY = Ask("/limits")  # it waits for the loading, which a scripted turn in a forked Hermes may outrun


def settings(**switches):
    return {"plugin-data/offcuts/settings.json": json.dumps({"format": 1, **switches})}


def test_a_card_then_limits_and_the_self_test(chat, evidence):
    session = chat(READY, Ask(), READ, Ask("/limits"), Ask("/offcuts saw data.json"), Ask("/limits self-test"),
                   Ask(), call("read_file", path="data.json", limit=5), files=FILES)  # fmt: skip
    (card,) = cards_in(session)
    assert "read_file · data.json: the model saw 2,000 of 8,000 bytes (25%)" in card
    assert "hermes config set tool_output.max_line_length 9000" in card
    assert "Unchecked" not in card
    _, turn, summary, saw, self_test, _ = (flat(shown["reply"]) for shown in session.shown)
    assert turn == "Done."
    assert "1 hit in this session" in summary
    assert "shown on a card" in summary
    assert "To get the rest, paste:" in saw
    assert f"the same source as the recorded build {evidence.label}" in self_test
    assert re.search(r"Samples (\d+) of \1 detectors", self_test)
    assert "transform_tool_result ×1" in self_test
    assert "Errors 0 in every rule" in self_test
    assert "Offcuts ·" not in json.dumps(session.requests, ensure_ascii=False)


def test_a_note_and_the_sheet_reach_the_model(chat, evidence):
    session = chat(READY, Ask(), FETCH, Ask("/limits"), **SIX_URLS)
    assert '{"_offcuts": "Only the first 5 URLs' in session.rows["call_1"]
    assert all(
        json.dumps(request).count(f"as measured on Hermes {evidence.label}") == 1 for request in session.requests
    )
    assert "added 1 note" in flat(session.shown[-1]["reply"])


@pytest.mark.parametrize(
    ("command", "cards"), [("cut -c 1991-4000 data.json", 0), ("wc data.json; ls -l data.json", 1)]
)
def test_silence_after_a_follow_up_but_not_after_a_look_at_the_file(command, cards, chat):
    session = chat(READY, Ask(), READ, call("terminal", command=command), files=FILES)
    assert len(cards_in(session)) == cards


def test_with_notes_and_sheet_off_the_request_is_what_it_is_without_the_plugin(chat):
    def requests(**config):
        session = chat(Ask(), FETCH, Ask(), READ, Ask(), Reply("Bye."), files=FILES, agent={"platform": "tui"},
                       home=settings(notes=False, sheet=False), config=config, fresh=True, **SIX_URLS)  # fmt: skip
        sent = re.sub(r"Conversation started: [^\\]*", "", json.dumps(session.requests))  # 0.13 gives the minute
        return session.shown[0]["reply"], sent

    shown_with, sent_with = requests()
    shown_without, sent_without = requests(**{"plugins.disabled": ["offcuts"]})
    assert ("Offcuts ·" in shown_with, "Offcuts ·" in shown_without) == (True, False)
    assert sent_with == sent_without


def test_parallel_calls_are_each_seen_once(chat):
    session = chat(READY, Ask(), together(READ, call("read_file", path="more.json")), files=FILES)
    (card,) = cards_in(session)
    assert card.startswith("2 limits hit")
    assert Ledger(session.home).size() == 2


def test_a_rules_file_that_is_edited_between_two_turns(chat):
    edit = Ask(options={"write": {f"{WORK}/AGENTS.md": "Use tabs.\nNever push."}})
    script = READY, Ask(), Reply("One."), edit, Reply("Two."), Ask(), Reply("Three.")
    session = chat(*script, files={"AGENTS.md": "Use tabs."}, stored=True)
    (card,) = cards_in(session)
    assert "AGENTS.md: this file was edited, and the model has only 1 of 2 lines" in card
    assert "Never push." not in json.dumps(session.requests)


def test_a_turn_that_dies_without_its_end_hook(chat):
    session = chat(
        READY,
        Ask(),
        READ,
        Fail(401, "Invalid API key"),
        Ask("/limits"),
        Ask(),
        Reply("Back."),
        Ask("/limits"),
        files=FILES,
    )
    assert "data.json" in session.shown[2]["reply"]
    assert sum("data.json" in card for card in cards_in(session)) == 1
    assert flat(session.shown[-1]["reply"]).count("data.json") == 1


def test_a_request_that_hermes_changes_in_place_is_examined_as_it_was_sent(hermes, installed, tmp_path):
    """The plugin here is loaded before the turn, and its thread always comes too late."""
    late = shutil.copytree(installed, tmp_path / "offcuts")
    for name, old, new in [
        ("meanwhile.py", "time.sleep(HEAD_START_SECONDS)", "time.sleep(600)"),
        ("registration.py", "self.loader.start_when(will_run_turns)", "self.loader.start().result()"),
    ]:
        path = late / "plugin" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    cases = all_scenarios()["image-rejection-strip"].cases
    case = cases["chat: a rejection with a loaded and an attached image"]
    fields = {name: getattr(case, name) for name in ("files", "home", "agent", "config", "toolsets", "driver")}
    session = hermes.run(case.script, plugins=[late], fresh=True, **fields)
    ledger = Ledger(session.home)
    assert "image-rejection-strip" in {hit.rule for hit in ledger.hits([ledger.newest_session()])}


def test_a_compaction_in_mid_turn_keeps_the_turn_and_its_session(chat):
    filler = {f"f{number}.txt": Lines(Dye(300, "ash"), 40, prefix=f"{number} ") for number in range(16)}
    steps = [call("read_file", path=name) for name in filler]
    session = chat(READY, Ask(), READ, *steps[:-1], replace(steps[-1], prompt_tokens=190_000), Ask("/limits saw data.json"),
                   files=FILES | filler, stored=True, config={"compression.protect_last_n": 4})  # fmt: skip
    assert "CONTEXT COMPACTION" in json.dumps(session.requests[-1])
    assert sum("data.json" in card for card in cards_in(session)) == 1
    assert re.search(
        "part of it was read, and is gone. Rule (long-line-clamp|compaction-stub)", flat(session.shown[-1]["reply"])
    )
    # The database that this build wrote holds copies of these calls. History counts each once.
    # The oldest builds store a turn only at its end, and so lose what a compaction in it removed.
    with contextlib.closing(sqlite3.connect(session.home / "state.db")) as database:
        (stored,) = database.execute("SELECT count(DISTINCT tool_call_id) FROM messages WHERE role = 'tool'").fetchone()
    audit = json.loads(offcuts("audit", session.home, "--json").stdout)
    assert (audit["tool_calls"], audit["sessions"], audit["compactions"] > 0) == (stored, 1, True)
    findings = json.loads(offcuts("scan", session.home, "--json", "--rule", "long-line-clamp").stdout)["findings"]
    assert len(findings) == 1 if stored == 17 else len(findings) <= 1


def test_the_background_review_is_not_the_users_turn(chat):
    review = call("read_file", path="more.json")
    config = {"skills.creation_nudge_interval": 1}
    session = chat(READY, Ask(), READ, Reply("Done."), review, Reply("Nothing to save."), Ask("/limits"),
                   files=FILES, toolsets=("file", "skills"), config=config, agent={"platform": "cli"})  # fmt: skip
    assert "Review the conversation above" in json.dumps(session.requests[-1])
    assert len(cards_in(session)) == 1
    assert "1 hit in this session" in session.shown[-1]["reply"]


def test_a_subagents_cut_is_on_its_parents_card_and_in_no_request(chat):
    session = chat(READY, Ask("Go on.", {"inline": True}), call("delegate_task", goal="CHILD: read it"), files=FILES,
                   toolsets=("file", "delegation"), subagents={"CHILD": [READ, Reply("Read.")]}, agent={"platform": "tui"})  # fmt: skip
    card = "Done. Offcuts · 1 limit hit this turn • [1] In a subagent · read_file · data.json: the model saw 2,000 of 8,000"
    assert flat(session.shown[-1]["reply"]).startswith(card)
    assert "Offcuts ·" not in json.dumps(session.requests, ensure_ascii=False)
    with contextlib.closing(sqlite3.connect(Ledger(session.home).path)) as ledger:
        assert ledger.execute("SELECT session, outcome FROM hits").fetchall() == [("session", "shown")]


def test_no_sentinel_is_stored(chat):
    name, urls = (
        "sentinel-folder/sentinel.json",
        {f"https://sentinel.test/sentinel?q=sentinel{n}": "sentinel page" for n in range(6)},
    )
    script = [
        call("read_file", path=name),
        call("search_files", pattern="sentinel", path=name),
        call("web_extract", urls=list(urls)),
    ]
    session = chat(
        READY,
        Ask(),
        *script,
        files={name: Text(8_000, per_line=0, after=" sentinel")},
        web=Web(urls),
        toolsets=("web", "file"),
    )
    assert Ledger(session.home).size() == 3
    assert not [path for path in (session.home / "plugin-data").rglob("*.*") if b"sentinel" in path.read_bytes()]


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("evidence/evidence.json", None, "evidence.json is missing"),
        ("evidence/evidence.json", lambda text: text[: len(text) // 2], "evidence.json is damaged"),
        (
            "detectors/rules/files/long_line_clamp.py",
            lambda text: text + "EDITED = True\n",
            "made for other detector code",
        ),
    ],
    ids=["removed", "damaged", "for other code"],
)
def test_without_fitting_evidence_there_is_no_card(name, change, reason, chat, installed):
    path, original = installed / name, (installed / name).read_text()
    try:
        path.write_text(change(original)) if change else path.unlink()
        session = chat(READY, Ask(), READ, Ask("/limits self-test"), files=FILES, fresh=True)
    finally:
        path.write_text(original)
    assert cards_in(session) == []
    assert re.search(rf"untested \(\d+\), [^:]*{reason}[^:]*: [^:]*long-line-clamp", flat(session.shown[-1]["reply"]))


def test_on_a_hermes_with_one_line_changed_rules_are_carried(hermes, installed, tmp_path):
    copy_hermes(hermes.build, tmp_path)
    with (tmp_path / "toolsets.py").open("a") as module:
        module.write("CHANGED = True\n")
    with ScriptedHermes(hermes.build._replace(source=tmp_path)) as changed:
        session = changed.run([READY, Ask(), READ, Ask("/limits self-test")], plugins=[installed], files=FILES)
    assert "Unchecked on this build" in cards_in(session)[0]
    self_test = flat(session.shown[-1]["reply"])
    assert ("no recorded build has this source" in self_test, "carried (" in self_test, "verified (" in self_test) == (
        True,
        True,
        False,
    )
