"""What a repair leaves behind, and accidents that reach the guard's own copies."""

import sqlite3
import sys
import time
from contextlib import closing

import pytest

from guard.keeping import watch
from guard.keeping.conversations import edits, packing
from guard_lab import SCHEMA, messages_in, write_files

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")
IN_PLACE = """
import pathlib
for each in filter(pathlib.Path.is_file, list(pathlib.Path.home().rglob("*"))):
    if b"A heron" in (content := each.read_bytes()) and each.name != "job.txt":
        each.write_bytes(content.replace(b"A heron", b"A kestrel"))
"""
DELETE = "DELETE FROM messages WHERE session_id = 'old'; DELETE FROM sessions WHERE id = 'old'"


@pytest.mark.parametrize(
    ("command", "ruling"),
    [
        ("cd ~ && grep -rl heron . | xargs sed -i s/heron/egret/g", "block"),
        ("grep -RlZ -e heron ~ | xargs -0 rm", "block"),
        ("cd ~; sed -i s/heron/egret/ $(grep -ril heron)", "block"),
        ("grep -rl heron ~ | grep -v .hermes | xargs sed -i s/heron/egret/", "pass"),
        ("grep -rl --include='*.py' heron ~ | xargs sed -i s/heron/egret/", "pass"),
        ("grep -rl heron . | xargs sed -i s/heron/egret/", "pass"),
        ("grep -rl heron ~ | xargs ls -l", "pass"),
    ],
)
def test_a_search_through_the_home_is_known_to_list_the_conversations(lab, command, ruling):
    assert lab.ruling(command) == ruling


@on_linux
@pytest.mark.parametrize("command", ["grep -rl heron ~ | xargs sed -i s/heron/kestrel/g", "rm -r ~/.local ~/.hermes"])
def test_the_conversations_outlive_a_call_that_reaches_the_backup_and_the_links_too(lab, command):
    lab.database.execute("PRAGMA wal_checkpoint(TRUNCATE)"), lab.call("true"), lab.keeper.back_up(10)
    lab.keeper.proofreader.catch_up()
    before, told = messages_in(lab.home), lab.unforeseen(command)
    assert ("quit it now" in told, "beyond recovery" in told) == (True, False)
    lab.database.close(), lab.guard("undo")
    assert messages_in(lab.home) == before


def test_a_store_that_the_user_deletes_between_calls_does_not_get_its_old_backup_back(lab):
    lab.call("true"), lab.database.executescript(DELETE), lab.end(), lab.keeper.back_up(10)
    lab.bash("rm -r ~/.local/state/*/*/backups"), lab.begin(), lab.call("true"), lab.keeper.back_up(10)
    (backup,) = lab.user.glob(".local/state/*/*/backups/*.db")
    with closing(sqlite3.connect(backup)) as database:
        assert database.execute("SELECT DISTINCT session_id FROM messages").fetchall() == [("now",)]


@on_linux
@pytest.mark.parametrize(
    "command", ["mv @H/state.db* ~/work/", "mv @H/state.db ~/work/", "mv @H ~/old; mv ~/old/state.db* ~/work"]
)
def test_a_moved_database_becomes_a_copy_that_can_be_read_without_harm(lab, command):
    before = messages_in(lab.home)
    assert "still has the name" not in lab.unforeseen(command)
    lab.say("later", "Stored."), lab.database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert lab.bash("""python3 -c 'import sqlite3; sqlite3.connect("state.db").execute("VACUUM")'""") == ""
    assert (messages_in(lab.work), messages_in(lab.home)) == (before, [*before, ("later", "user", "Stored.")])


def test_after_half_an_undo_of_an_undo_the_next_undo_takes_that_back_and_no_older_change(lab):
    before = messages_in(lab.home)
    lab.unforeseen("echo Other > @H/SOUL.md")
    lab.call("", lambda: (lab.database.executescript(DELETE), (lab.home / "memories/USER.md").unlink()))
    lab.guard("undo"), write_files(lab.home, {"memories/USER.md": "Mine.\n"}), lab.say("old", "On.")
    assert ("conversation" in lab.guard("undo 3"), len(messages_in(lab.home))) == (False, 4)
    assert ("Undid 4" in lab.guard("undo"), messages_in(lab.home)[:-1]) == (True, before)
    assert (lab.home / "SOUL.md").read_text() == "Other\n"


def test_a_key_with_two_names_comes_back_under_both(lab):
    lab.bash("ln -f ~/.hermes/.env ~/.hermes/profiles/work/.env"), lab.unforeseen("rm @H/.env @H/profiles/work/.env")
    assert "Not put back" not in lab.guard("undo")
    assert (lab.home / "profiles/work/.env").read_text() == (lab.home / ".env").read_text() == "KEY=unused\n"


def test_force_claims_nothing_of_a_key_that_is_back_and_has_been_added_to(lab):
    lab.unforeseen("rm @H/.env"), lab.guard("undo"), lab.bash("echo NEW=1 >> ~/.hermes/.env"), lab.call("true")
    assert "Put back" not in lab.guard("undo 1 force")


MERGE = "UPDATE messages SET session_id = 'now'; DELETE FROM sessions WHERE id = 'old'"


@pytest.mark.parametrize("script", [DELETE, MERGE])
def test_a_conversation_comes_back_with_the_count_of_its_messages(unguarded, script):
    unguarded.database.executescript("ALTER TABLE sessions ADD COLUMN message_count DEFAULT 1")
    lab = unguarded.start()
    lab.call("", lambda: lab.database.executescript(script)), lab.guard("undo")
    assert lab.database.execute("SELECT message_count FROM sessions WHERE id = 'old'").fetchall() == [(3,)]


def test_an_undo_removes_the_draft_of_one_that_was_killed(lab):
    lab.unforeseen("rm @H/memories/USER.md")
    write_files(lab.home / "memories", {".newab_d1234.tmp": "Li", ".newer.tmp": "Mine."}), lab.guard("undo")
    assert sorted(each.name for each in (lab.home / "memories").iterdir()) == [".newer.tmp", "MEMORY.md", "USER.md"]


@pytest.mark.parametrize(
    ("name", "old", "new", "is_told"),
    [
        ("spend.csv", "tea,3\n", "tea,3\nbun,2\n", False),
        ("spend.csv", "tea,3\n", "bun,2\nbun,2\n", True),
        ("spend.json", '{"all": [1]}', '{"all": [1, 2], "by": 1}', False),
        ("spend.json", '{"all": [1]}', '{"all": [2, 3]}', True),
        ("run.py", "a\n", "a\nb\n", True),
        ("state.json", '{"clients": ["a", "b", "c"]}', '{"clients": ["d"]}', False),
        ("state.json", '{"clients": ["a", "b", "c"]}', '{"clients": []}', True),
        ("state.json", '{"clients": ["a", "b", "c"]}', "", True),
        ("state.json", '{"cursor": 7, "at": 9}', "{}", False),
        ("cache.json", "[1, 2, 3]", "[]", False),
    ],
)
def test_a_scripts_ordinary_work_on_a_skills_records_is_kept_quietly(lab, name, old, new, is_told):
    write_files(folder := lab.home / "skills/tidy/data", {name: old})
    assert ("_guard" in lab.call("", lambda: write_files(folder, {name: new}))) is is_told
    assert ("Undid 1" in lab.guard("undo 1"), (folder / name).read_text()) == (True, old)


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("rm -r @H/profiles", "All of `profiles/work` went or was moved, and the guard does not keep"),
        ("rm -r @H", "The whole home went"),
        ("rm -r @H/memories; echo a > @H/memories", "undo.pyz undo` takes this back"),
        ("chmod 777 @H/memories; echo a > @H/memories/USER.md", "Changed: `memories/USER.md`."),
    ],
)
def test_the_notice_does_not_understate(lab, command, told):
    assert told in lab.unforeseen(command)


def test_nor_does_it_for_a_database_that_was_made_anew(lab, monkeypatch):
    monkeypatch.setattr(watch, "put_back_what_cannot_wait", lambda *_, **__: [])  # as if Hermes had died in the call
    assert "lacks the earlier conversations" in lab.unforeseen("rm @H/state.db*; touch @H/state.db")


def test_the_undo_of_a_database_that_was_made_anew_can_itself_be_undone(lab, monkeypatch):
    monkeypatch.setattr(watch, "put_back_what_cannot_wait", lambda *_, **__: [])
    before = messages_in(lab.home)
    lab.call("", lambda: (lab.database.close(), lab.bash("rm ~/.hermes/state.db*"), make_anew(lab)))
    later = messages_in(lab.home)
    assert ("`undo 2` takes this back" in lab.guard("undo"), sorted(messages_in(lab.home))) == (
        True,
        sorted(before + later),
    )
    assert ("removed again" in lab.guard("undo 2"), messages_in(lab.home)) == (True, later)
    assert ("Undid 1" in lab.guard("undo"), sorted(messages_in(lab.home))) == (True, sorted(before + later))


def make_anew(lab):
    lab.database = sqlite3.connect(lab.home / "state.db", check_same_thread=False)
    lab.database.executescript(SCHEMA), lab.say("new", "An egret.")


def test_the_conversations_outlive_a_replacement_in_place_that_spoils_the_backup_too(lab, monkeypatch):
    monkeypatch.setattr(packing, "SECONDS_PER_MEGABYTE", 0)
    lab.say("old", *["A heron. " * 99] * 30), lab.keeper.back_up(10), lab.keeper.back_up(10)
    monkeypatch.setattr(packing, "SECONDS_PER_MEGABYTE", 10**9)
    lab.database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    write_files(lab.work, {"job.txt": IN_PLACE})
    before = messages_in(lab.home)
    assert "beyond recovery" not in lab.unforeseen("python3 job.txt")
    lab.database.close(), lab.guard("undo")
    assert messages_in(lab.home) == before


def test_refusals_and_undo_follow_a_home_that_a_call_moved_and_linked(lab):
    lab.unforeseen("mv @H ~/moved; ln -s ~/moved @H")
    assert [lab.ruling(each) for each in ("rm @H/SOUL.md", "echo A=1 > @H/.env")] == ["block"] * 2
    lab.unforeseen("rm @H/SOUL.md"), lab.guard("undo")
    assert (lab.home / "SOUL.md").read_text() == "Be kind.\n"


def test_a_checkpoint_that_a_call_names_meets_no_reader_of_the_guards(lab, monkeypatch):
    note, steps = edits.Comparison.note, []
    monkeypatch.setattr(
        edits.Comparison, "note", lambda *a, **k: (time.sleep(0.2), note(*a, **k), steps.append("read"))
    )
    monkeypatch.setattr(lab, "bash", steps.append)
    lab.say("now", "On."), lab.call(command := "sqlite3 @H/state.db 'PRAGMA wal_checkpoint(TRUNCATE)'")
    assert steps[-2:] == ["read", command.replace("@H", str(lab.home))]
