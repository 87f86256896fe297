"""Other chats go on while a call harms the conversations."""

import sqlite3
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from guard.keeping.conversations import residents
from guard.keeping.journal import Journal
from guard.keeping.watch import Watch
from guard_lab import messages_in

EMPTY = "sqlite3 ~/.hermes/state.db \"DELETE FROM messages WHERE session_id = 'old'\""


@pytest.mark.parametrize("later", ["An egret.", "A stork."])
def test_one_that_goes_on_hides_no_loss(each_way, lab, later):
    before = messages_in(lab.home)
    assert "lost 3 messages." in lab.call("", lambda: (lab.bash(EMPTY), lab.say("old", later)))
    lab.guard("undo")
    assert messages_in(lab.home) == [*before, ("old", "user", later)]


@pytest.mark.parametrize("kept", [["A heron."], ["A summary.", "A crane.", "A stork."]])
def test_hermess_own_rewrite_is_none(each_way, lab, kept):
    def rewrite():
        lab.bash("sqlite3 ~/.hermes/state.db 'SELECT 1 FROM messages'")
        lab.database.execute("DELETE FROM messages WHERE session_id = 'old'"), lab.say("old", *kept)

    assert (lab.call("", rewrite), lab.end()) == ("{}", "Done.")


def test_one_whose_row_hermes_has_made_anew_gets_its_title_and_start_back(unguarded):
    lab, query = unguarded, "SELECT title, started_at FROM sessions WHERE id = 'old'"
    lab.database.executescript("ALTER TABLE sessions ADD started_at; UPDATE sessions SET title = id, started_at = 1")
    lab.start().unforeseen("sqlite3 @H/state.db 'DELETE FROM sessions'")
    lab.database.executescript("INSERT INTO sessions (id, started_at) VALUES ('old', 2)"), lab.guard("undo")
    assert lab.database.execute(query).fetchone() == ("old", 1)


@pytest.mark.parametrize("damage", ["rm state.db", "rm state.db*", "rm state.db-wal", "touch new; mv new state.db"])
def test_the_database_is_back_before_a_long_call_ends(each_way, lab, damage):
    def call():
        lab.bash(f"cd ~/.hermes; {damage}")
        deadline = time.monotonic() + 60
        while not Journal(lab.store).ids():
            assert time.monotonic() < deadline
            time.sleep(0.05)
        with closing(sqlite3.connect(lab.home / "state.db")) as other, other:
            other.execute("INSERT INTO messages (session_id, role, content) VALUES ('old', 'user', 'Meanwhile.')")

    before = messages_in(lab.home)
    assert lab.call("", call).count("Put back at once") == 1
    assert messages_in(lab.home) == [*before, ("old", "user", "Meanwhile.")]


def test_but_not_in_time_for_a_copy_to_overwrite_it(lab, monkeypatch):
    def call():
        lab.bash("rm ~/.hermes/state.db"), lab.keeper.do(hurry)
        lab.bash("echo junk > ~/.hermes/state.db")

    before, hurry = messages_in(lab.home), Watch.hurry_if_a_database_has_gone
    monkeypatch.setattr(Watch, "hurry_if_a_database_has_gone", lambda _: None)
    told = lab.call("", call)
    assert (messages_in(lab.home), lab.bash("cat " + told.partition("is kept as `")[2].partition("`")[0])) == (
        before,
        "junk\n",
    )


def test_a_hermes_that_has_given_up_on_it_is_to_be_restarted(lab, monkeypatch):
    monkeypatch.setattr(residents, "_writers", [SimpleNamespace(db_path=lab.home / "state.db", _db_replaced=True)])
    assert "stores nothing more. Restart it." in lab.unforeseen("rm @H/state.db")


@pytest.mark.skipif(sys.platform != "linux", reason="only its kernel tells of a command")
@pytest.mark.parametrize("by_the_command", [True, False])
def test_a_command_of_hermess_holds_that_up_only_if_it_took_the_file(lab, by_the_command):
    def call():
        path.unlink() if not by_the_command else None
        with (lab.home / "logs/agent.log").open("a"), (lab.home / "logs/errors.log").open("a"):
            path.unlink() if by_the_command else None
            lab.keeper.do(Watch.hurry_if_a_database_has_gone), lab.keeper.do(Watch.hurry_if_a_database_has_gone)
            was_back.append(path.exists())

    path, was_back = lab.home / "state.db", []
    lab.call("", call)
    assert was_back == [not by_the_command]


def test_hermes_opens_the_old_one_however_soon_it_connects(lab):
    def call():
        (path := lab.home / "state.db").unlink()
        with closing(sqlite3.connect(path)) as other:
            counts.extend(other.execute("SELECT count(*) FROM messages"))

    counts = []
    assert ("Deleted: `state.db`. Put back at once: `state.db`. " in lab.call("", call).replace('"', " "), counts) == (
        True,
        [(6,)],
    )
