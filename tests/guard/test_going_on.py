"""Other chats go on while a call harms the conversations."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from guard.keeping import watch
from guard.keeping.conversations import residents
from guard.keeping.journal import Journal
from guard_lab import SCHEMA, messages_in

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only its kernel says who had a file open")
EMPTY = "sqlite3 ~/.hermes/state.db \"DELETE FROM messages WHERE session_id = 'old'\""


@pytest.mark.parametrize("later", ["An egret.", "A stork."])
def test_one_that_goes_on_hides_no_loss(each_way, lab, later):
    before = messages_in(lab.home)
    assert "lost 3 messages." in lab.call("", lambda: (lab.bash(EMPTY), lab.say("old", later)))
    lab.guard("undo")
    assert messages_in(lab.home) == [*before, ("old", "user", later)]


@pytest.mark.parametrize("kept", [["A heron."], [" A heron.\n"], ["A summary.", "A crane.", "A stork."]])
def test_hermess_own_rewrite_is_none(each_way, lab, kept):
    def rewrite():
        lab.bash("sqlite3 ~/.hermes/state.db 'SELECT 1 FROM messages'")
        lab.database.execute("DELETE FROM messages WHERE session_id = 'old'"), lab.say("old", *kept)

    assert (lab.call("", rewrite), lab.end()) == ("{}", "Done.")


def test_one_whose_row_hermes_has_made_anew_gets_its_title_and_start_back(unguarded):
    lab, query = unguarded, "SELECT title, started_at FROM sessions WHERE id = 'old'"
    lab.database.executescript("ALTER TABLE sessions ADD started_at; UPDATE sessions SET title = id, started_at = 1")
    lab.start().unforeseen("sqlite3 @H/state.db 'DELETE FROM sessions'")
    lab.database.executescript("INSERT INTO sessions (id, started_at) VALUES ('old', 2)")
    assert ("2 other values" in lab.guard("undo"), lab.database.execute(query).fetchone()) == (True, ("old", 1))
    assert ("Undid 2" in lab.guard("undo 2"), lab.database.execute(query).fetchone()) == (True, (None, 2))


def test_the_file_that_took_its_place_is_named(lab):
    before, told = messages_in(lab.home), lab.unforeseen("rm @H/state.db; sleep 0.6; echo junk > @H/state.db")
    kept = told.partition("is kept as `")[2].partition("`")[0]
    assert (messages_in(lab.home), lab.bash(f"cat {kept}")) == (before, "junk\n")


def test_a_hermes_that_has_given_up_on_it_is_to_be_restarted(lab, monkeypatch):
    monkeypatch.setattr(residents, "_writers", [SimpleNamespace(db_path=lab.home / "state.db", _db_replaced=True)])
    assert "stores nothing more. Restart it." in lab.unforeseen("rm @H/state.db")


@on_linux
@pytest.mark.parametrize("how", ["deleted", "moved", "deleted by a command"])
def test_only_one_that_a_call_has_taken_comes_back_early(lab, how):
    def call():
        {"deleted": path.unlink, "moved": lambda: path.rename(lab.work / "old")}.get(how, str)()
        with (lab.home / "logs/agent.log").open("a"), (lab.home / "logs/errors.log").open("a"):
            path.unlink(missing_ok=True), lab.keeper.do(lambda each: each.bring_back_in_a_call(str(path)))
            was_back.append(path.exists())

    path, was_back = lab.home / "state.db", []
    lab.call("", call)
    assert was_back == [how != "deleted by a command"]


@pytest.mark.parametrize("name", ["state.db", "config.yaml"])
def test_what_goes_a_second_time_is_put_back_again(each_way, lab, name):
    def call():
        (lab.home / name).unlink(), lab.keeper.do(lambda each: each.close([])), (lab.home / name).unlink()

    before, told = lab.state(), lab.call("", call)
    assert (lab.state(), "Another agent" in told, Journal(lab.store).ids()) == (before, False, [1, 2])


def test_what_goes_while_the_guard_puts_something_back_is_told(each_way, lab, monkeypatch):
    def put_back(*arguments, **named):
        (lab.home / ".env").unlink(missing_ok=True)
        return real(*arguments, **named)

    before, real = lab.state(), watch.put_back_what_cannot_wait
    monkeypatch.setattr(watch, "put_back_what_cannot_wait", put_back)
    told = lab.call("", lambda: ((lab.home / "state.db").unlink(), lab.keeper.do(lambda each: each.close([]))))
    assert ("Deleted: `.env`" in told, "Undid 2" in lab.guard("undo"), lab.state()) == (True, True, before)


def test_an_undo_fills_a_new_file_that_has_no_tables(lab, monkeypatch):
    before = messages_in(lab.home)
    monkeypatch.setattr(watch, "put_back_what_cannot_wait", lambda *_, **__: [])  # as after a kill
    lab.unforeseen("rm @H/state.db*; sqlite3 @H/state.db 'CREATE TABLE a (b)'"), lab.guard("undo")
    assert messages_in(lab.home) == before


@on_linux
def test_messages_that_came_and_went_during_the_call_are_told_and_come_back(lab):
    def call():
        lab.say("old", "An egret.", "An ibis."), lab.keeper.back_up(10), before.extend(messages_in(lab.home))
        lab.bash("sqlite3 ~/.hermes/state.db 'DELETE FROM messages WHERE id > 6'")

    before = []
    assert ("lost 2 messages." in lab.call("", call), "Undid" in lab.guard("undo")) == (True, True)
    assert messages_in(lab.home) == before


@on_linux
def test_a_rewrite_hides_no_loss_of_the_beginning(lab):
    def call():
        lab.bash("sqlite3 ~/.hermes/state.db 'DELETE FROM messages WHERE id = 1'")
        lab.database.execute("DELETE FROM messages WHERE session_id = 'old'"), lab.say("old", "A crane.", "A stork.")

    before = sorted(messages_in(lab.home))
    assert ("lost 1 message." in lab.call("", call), "Undid" in lab.guard("undo")) == (True, True)
    assert sorted(messages_in(lab.home)) == before


@pytest.mark.parametrize("lost", [2, 3])
def test_messages_come_back_in_their_order_after_a_later_rewrite(each_way, lab, lost):
    before = [each for each in messages_in(lab.home) if each[0] == "old"]
    lab.unforeseen(f"sqlite3 @H/state.db 'DELETE FROM messages WHERE id = {lost}'")
    kept = [text for session, _, text in messages_in(lab.home) if session == "old"]
    lab.database.execute("DELETE FROM messages WHERE session_id = 'old'"), lab.say("old", *kept, "An egret.")
    assert "1 message" in lab.guard("undo")
    assert [each for each in messages_in(lab.home) if each[0] == "old"] == [*before, ("old", "user", "An egret.")]
    lab.guard("undo 2")
    assert [text for session, _, text in messages_in(lab.home) if session == "old"] == [*kept, "An egret."]


def test_messages_that_a_later_compaction_would_have_put_away_come_back_so(lab):
    lab.unforeseen("sqlite3 @H/state.db 'DELETE FROM messages WHERE id IN (2, 5)'")
    lab.database.execute("UPDATE messages SET active = 0, compacted = 1 WHERE session_id = 'old'")
    lab.say("old", "A summary.")
    assert "does not see it: 1 message." in lab.guard("undo")
    assert lab.database.execute("SELECT group_concat(id) FROM messages WHERE active").fetchone() == ("4,5,6,7",)
    assert lab.unforeseen("sqlite3 @H/state.db VACUUM") == "{}"


@pytest.mark.parametrize(
    ("steps", "in_view"),
    [
        ([6, "compact"], "7,8"),
        (["compact", 7], "7,8"),
        (["compact", "7, 8", "go on"], "7,8,9"),
    ],
    ids=["its very last", "the summary, afterwards", "all that was in view"],
)
def test_a_message_between_the_compacted_ones_and_the_rest_goes_where_it_belongs(lab, steps, in_view):
    for step in steps:
        if step == "compact":
            lab.database.execute("UPDATE messages SET active = 0, compacted = 1 WHERE session_id = 'now'")
            lab.say("now", "A summary.", "A stork.")
        elif step == "go on":
            lab.say("now", "An egret.")
        else:
            lab.end(), lab.begin(), lab.keeper.back_up(10)
            lab.unforeseen(f"sqlite3 @H/state.db 'DELETE FROM messages WHERE id IN ({step})'")
    assert "Undid" in lab.guard("undo")
    query = "SELECT group_concat(id) FROM (SELECT id FROM messages WHERE active AND session_id = 'now' ORDER BY id)"
    assert lab.database.execute(query).fetchone() == (in_view,)


def test_an_earlier_copy_that_has_got_its_own_backup_hides_no_older_one(each_way, lab):
    lab.bash("sqlite3 ~/.hermes/state.db '.backup copy.db'"), lab.say("old", "An egret."), lab.keeper.back_up(10)
    before = messages_in(lab.home)
    told = lab.call("", lambda: (lab.bash("sqlite3 ~/.hermes/state.db '.restore copy.db'"), lab.keeper.back_up(10)))
    assert ("beyond recovery" in told, "Undid" in lab.guard("undo"), messages_in(lab.home)) == (False, True, before)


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


ANOTHER_HERMES = """
import sqlite3, sys
from guard.hermes import host
from guard.keeping import auditing
auditing.PUTTING_BACK_SECONDS = 30
auditing.listen(host.store())
print(*sqlite3.connect(sys.argv[1]).execute("SELECT count(*) FROM messages").fetchone())
"""


def test_so_does_another_hermes_that_starts_meanwhile(each_way, lab):
    def call():
        (path := lab.home / "state.db").unlink()
        environment = lab.environment | {"PYTHONPATH": str(Path(watch.__file__).parents[2])}
        counts.append(subprocess.check_output([sys.executable, "-c", ANOTHER_HERMES, path], env=environment))

    counts = []
    assert ("Put back at once: `state.db`." in lab.call("", call), counts) == (True, [b"6\n"])


@pytest.mark.parametrize("ending", ["database.close()", "os._exit(0)"])
def test_what_one_has_stored_in_a_new_database_goes_into_the_real_one(each_way, lab, ending):
    rows = "('new', 'user', 'Copied.', 1), ('new', 'user', 'Hello.', (julianday() - 2440587.5) * 86400)"
    statements = f"{SCHEMA} INSERT INTO sessions (id) VALUES ('new'); INSERT INTO messages (session_id, role, content, timestamp) VALUES {rows}"
    code = f"import os, sqlite3; (database := sqlite3.connect('{lab.home}/state.db')).executescript({statements!r}); {ending}"
    (lab.work / "begin.py").write_text(code), lab.database.executescript("DELETE FROM messages WHERE id = 2")
    before = messages_in(lab.home)
    assert "has got 1 message that came meanwhile" in lab.unforeseen("rm @H/state.db*; python3 begin.py")
    assert (messages_in(lab.home), lab.unforeseen("true")) == ([*before, ("new", "user", "Hello.")], "{}")


def test_messages_that_are_deleted_where_the_database_was_moved_to_are_told_and_come_back(each_way, lab):
    before, delete = (
        messages_in(lab.home),
        "import sqlite3; sqlite3.connect('state.db').executescript('DELETE FROM messages')",
    )
    told = lab.unforeseen(f'mv @H/state.db* .; python3 -Sc "{delete}"')
    assert ("Put back at once" in told, "lost 6 messages" in told) == (True, True), told
    assert ("Not put back" in lab.guard("undo"), messages_in(lab.home)) == (False, before)
