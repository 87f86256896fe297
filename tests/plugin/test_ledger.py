"""The ledger and the settings: private, bounded, shared safely, and never in a card's way."""

import contextlib
import json
import sqlite3
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from offcuts.base.errors import OffcutsError
from offcuts.detectors.policy import Outcome
from offcuts.plugin.cards import card_sender
from offcuts.plugin.limits.asking import outcome_of
from offcuts.plugin.store import ledger as ledger_module
from offcuts.plugin.store import ledger_writer
from offcuts.plugin.store.hits import Hit
from offcuts.plugin.store.ledger import Ledger
from support import ROOT, result_of, turn_hooks

PAGE = result_of("web-head-tail", "60,000 chars")
HIT = Hit(
    "id", time.time(), "session", "read-page", "read_file", True, 1, 2, "lines", "", "MODEL", None, "cause", "name"
)
FULL = "CREATE TRIGGER full BEFORE INSERT ON hits BEGIN SELECT RAISE(FAIL, 'disk is full'); END"
WRITER = """
import sys, threading, time
from pathlib import Path
from offcuts.plugin.store.hits import Hit
from offcuts.plugin.store.ledger import Ledger
def write(thread):
    for number in range(int(sys.argv[4])):
        name = f"{sys.argv[2]} {thread} {number}"
        Ledger(Path(sys.argv[1])).save([Hit(name, time.time(), "session", "r", "", True, 1, 2, "", "", "MODEL", 0, "", "")])
        sys.stdout.write(name + "\\n"); sys.stdout.flush()
for thread in range(int(sys.argv[3])):
    threading.Thread(target=write, args=[thread]).start()
"""


def sql(path, *statements):
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        for statement in statements:
            database.execute(statement)


def writer(home, name, threads, rows):
    return subprocess.Popen(
        [sys.executable, "-P", "-c", WRITER, home, name, str(threads), str(rows)], stdout=subprocess.PIPE, text=True
    )


def test_no_name_path_query_or_content_is_stored(load_plugin, home):
    calls = [
        result_of("long-line-clamp", "8,000 chars"),
        result_of("search-line-clip", "past the cut"),
        result_of("terminal-head-tail", "200,000 chars"),
        result_of("web-url-cap", "6 URLs"),
    ]
    text = json.dumps(calls)
    for word in ("data.json", "haystack", "needle", "example.test", "article", "output.txt", "red0"):
        text = text.replace(word, "sentinel"[: len(word)].ljust(len(word), "x"))
    ctx = load_plugin()
    ctx.play(turn_hooks(*json.loads(text)))
    ctx.limits("cards on")
    assert Ledger(home).size() == 4
    assert [path for path in home.rglob("*") if path.is_file() and b"sent" in path.read_bytes().lower()] == []


def test_32_threads_in_4_processes_lose_no_row(home):
    for process in [writer(home, str(number), threads=8, rows=5) for number in range(4)]:
        process.communicate()
    assert Ledger(home).size() == 4 * 8 * 5


def test_a_kill_in_mid_write_loses_nothing_committed(home):
    with writer(home, "killed", threads=4, rows=10_000) as process:
        committed = {process.stdout.readline().strip() for _ in range(30)}
        process.kill()
    assert committed <= {hit.id for hit in Ledger(home).hits(["session"])}


def test_it_is_bounded_in_size_and_age(home, monkeypatch):
    monkeypatch.setattr(ledger_module, "MOST_ROWS", 3)
    Ledger(home).save([replace(HIT, id=str(number)) for number in range(4)] + [replace(HIT, id="old", at=1)])
    assert [hit.id for hit in Ledger(home).hits(["session"])] == ["old", "2", "3"]
    Ledger(home).purge()
    assert Ledger(home).size() == 2


def test_a_deleted_session_is_purged_and_an_unreadable_state_db_purges_nothing(home):
    Ledger(home).save([replace(HIT, id=name, session=name) for name in ("stored", "deleted-one", "running")])
    (home / "state.db").write_text("not a database, and long enough to be read as one")
    Ledger(home).purge()
    assert Ledger(home).size() == 3
    (home / "state.db").unlink()
    sql(home / "state.db", "CREATE TABLE sessions (id)", "INSERT INTO sessions VALUES ('stored')")
    Ledger(home).purge(keep=["running"])
    assert Ledger(home).size() == 2
    assert b"deleted-one" not in Ledger(home).path.read_bytes()


def test_each_profile_has_its_own(load_plugin, home, tmp_path, monkeypatch):
    ctx = load_plugin()
    ctx.play(turn_hooks(PAGE))
    ctx.limits("notes off")
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "other"))
    ctx.play(turn_hooks(PAGE, session="elsewhere"))
    assert (Ledger(home).size(), Ledger(tmp_path / "other").size()) == (1, 1)
    assert ctx.limits("notes").startswith("notes on")


@pytest.mark.parametrize("fault", ["locked", "corrupt", "unwritable", "full", "newer"])
def test_a_faulty_ledger_costs_the_log_and_not_the_card(fault, load_plugin, home, capsys, monkeypatch):
    path = Ledger(home).path
    Ledger(home).save([HIT])
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as other:
        if fault == "locked":
            other.execute("BEGIN EXCLUSIVE")
        elif fault == "corrupt":
            path.write_bytes(b"rubbish " * 600)
        elif fault == "unwritable":
            path.with_name("ledger.db-journal").mkdir()  # permissions would not stop root
        elif fault == "full":
            other.execute(FULL)
        else:
            other.execute("PRAGMA user_version = 99")
        monkeypatch.setattr(card_sender, "RECALL_SECONDS", 0)
        monkeypatch.setattr(ledger_writer, "TRIES_SECONDS", (0, 0))
        before, ctx = path.read_bytes(), load_plugin()
        ctx.play(turn_hooks(PAGE))
        assert "Offcuts ·" in capsys.readouterr().err
        summary = " ".join(ctx.limits().split())
        assert "web_extract" in summary
        assert "could not log, so hits may be missing: the ledger" in summary
        assert path.read_bytes() == before


@pytest.mark.parametrize("session", ["session", "unknown"], ids=["resumed", "in a shell"])
@pytest.mark.parametrize("words", ["", "last", "saw example.test", "why"])
def test_after_a_full_disk_a_new_process_says_that_it_could_not_log(words, session, load_plugin, home, monkeypatch):
    Ledger(home).save([])
    sql(Ledger(home).path, FULL)
    load_plugin().play(turn_hooks(PAGE))
    sql(Ledger(home).path, "DROP TRIGGER full")
    monkeypatch.setenv("HERMES_SESSION_ID", session)
    answer = " ".join(load_plugin().limits(words).split())
    assert ("could not log" in answer, "no hit" in answer.lower()) == (True, False)
    assert "no hit" in load_plugin().limits(session_id="another", platform="telegram")


def test_where_not_even_a_mark_can_be_left_it_tries_the_ledger_itself(load_plugin, home):
    (home / "plugin-data").touch()
    load_plugin().play(turn_hooks(PAGE))
    assert "could not log" in load_plugin().limits()


def test_what_could_not_be_logged_is_logged_once_there_is_room(load_plugin, home):
    Ledger(home).save([])
    sql(Ledger(home).path, FULL)
    ctx = load_plugin()
    ctx.play(turn_hooks(PAGE))
    sql(Ledger(home).path, "DROP TRIGGER full")
    ctx.play(turn_hooks(turn="second"))
    assert (Ledger(home).size(), "could not log" in ctx.limits()) == (1, False)


def test_a_turn_ends_while_the_ledger_is_locked_and_its_hit_is_logged_later(load_plugin, home, monkeypatch):
    monkeypatch.setattr(card_sender, "RECALL_SECONDS", 0)
    Ledger(home).save([])
    ctx = load_plugin()
    with contextlib.closing(sqlite3.connect(Ledger(home).path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        ctx.play(turn_hooks(PAGE), settle=False)
    ctx.registration.runtime.finish(30)
    assert [hit.outcome for hit in Ledger(home).hits(["session"])] == ["shown"]
    assert "could not log" not in ctx.limits()


def test_data_of_format_1_opens_whole(load_plugin, home):
    """As the first release wrote it. Never change these files: add a migration."""
    ledger = Ledger(home)
    sql(ledger.path, *(ROOT / "tests/data/ledger-1.sql").read_text().split(";\n"))
    ledger.path.with_name("settings.json").write_bytes((ROOT / "tests/data/settings-1.json").read_bytes())
    (hit,) = ledger.hits(["session"])
    assert (hit.rule, hit.seen, hit.total, hit.needs, hit.outcome) == ("web-head-tail", 14_879, 60_000, 61_000, "shown")
    ctx = load_plugin()
    assert [ctx.limits(name).split(".")[0] for name in ("cards", "notes", "sheet", "strict", "mute")] == [
        "cards on", "notes off", "sheet on", "strict on", "Muted: read-page",
    ]  # fmt: skip


def test_every_outcome_of_format_1_reads_the_same_before_and_after_the_migration(home):
    """A dump of a ledger that the first release wrote."""
    ledger = Ledger(home)
    ledger.path.parent.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(ledger.path)) as database:
        database.executescript((ROOT / "tests/data/ledger-1-outcomes.sql").read_text())
    written, before = ledger.path.read_bytes(), ledger.hits(["session"])
    assert ledger.path.read_bytes() == written
    assert {hit.outcome for hit in before} == set(Outcome) - {Outcome.FOR_THE_OWNER}  # which came later
    assert "no card: its rule is blind on this Hermes" in map(outcome_of, before)
    ledger.save([new := replace(before[0], id="new", at=before[-1].at + 1, call_id="call_7")])
    assert ledger.hits(["session"]) == [*before, new]
    with contextlib.closing(sqlite3.connect(ledger.path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        assert {outcome for (outcome,) in database.execute("SELECT outcome FROM hits")} == {
            hit.outcome for hit in before
        }


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"format": 2}', "newer Offcuts"), ("{", "cannot be read"), ('{"format": 1, "notes": "no"}', "wrong kind")],
)
def test_unreadable_settings_are_left_alone_and_add_nothing_to_the_context(content, message, load_plugin, home):
    path = Ledger(home).path.with_name("settings.json")
    path.parent.mkdir(parents=True)
    path.write_text(content)
    ctx = load_plugin()
    assert message in " ".join(ctx.limits("notes on").split())
    assert (path.read_text(), ctx.section({})) == (content, "")


def test_a_newer_ledger_is_refused_by_name(home):
    sql(Ledger(home).path, "PRAGMA user_version = 99")
    with pytest.raises(OffcutsError, match="newer Offcuts"):
        Ledger(home).save([HIT])
