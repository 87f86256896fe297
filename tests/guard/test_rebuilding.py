"""A `state.db` whose file is damaged is made anew with all that can be had, and one with a harmless flaw stays."""

import os
import sqlite3
from contextlib import closing

import pytest

from guard.keeping import databases, upkeep, watch
from guard.keeping.conversations import rebuilding
from guard_lab import faults_of_the_database, messages_in

COPY = "python3 -c \"import sqlite3; sqlite3.connect('@H/state.db').backup(sqlite3.connect('copy.db'))\""
DELETE = (
    "python3 -c \"import sqlite3; sqlite3.connect('@H/state.db').executescript('DELETE FROM messages WHERE id < 3')\""
)


@pytest.fixture
def lab(unguarded):
    unguarded.say("old", *(f"Heron {number}. " + "x" * 900 for number in range(2_000)))
    unguarded.database.executescript(
        "CREATE TABLE theirs (a); INSERT INTO theirs VALUES (1); PRAGMA wal_checkpoint(TRUNCATE)"
    )
    return unguarded.start()


def spoiling(lab):
    at = int(lab.bash("grep -abo 'Heron 1001\\.' ~/.hermes/state.db | cut -d: -f1 | sort -n | head -1")) // 4096
    return f"dd if=/dev/zero of=@H/state.db bs=4096 seek={at - 1} count=3 conv=notrunc"


def test_one_that_is_spoilt_in_its_middle_keeps_what_only_the_file_held(lab, monkeypatch):
    before = messages_in(lab.home)
    assert "The file is damaged" in lab.unforeseen(spoiling(lab))
    monkeypatch.setattr(upkeep, "back_up", lambda _: None)
    lab.keeper.back_up(10), lab.say("later", "Not backed up.")
    assert ("made anew" in lab.guard("undo"), faults_of_the_database(lab.home)) == (True, [])
    assert messages_in(lab.home) == [*before, ("later", "user", "Not backed up.")]
    with closing(sqlite3.connect(lab.home / "state.db")) as database:
        assert database.execute("SELECT a FROM theirs").fetchall() == [(1,)]


def test_an_undo_of_a_smaller_loss_keeps_the_other_messages_of_a_spoilt_file(lab):
    before = messages_in(lab.home)
    lab.unforeseen(DELETE), lab.bash(spoiling(lab).replace("@H", str(lab.home)))
    assert ("takes this back" in lab.guard("undo"), messages_in(lab.home)) == (False, before)
    assert ("is never brought back" in lab.guard("undo 2"), messages_in(lab.home)) == (True, before)


def test_a_rebuilding_that_is_cut_short_changes_nothing(lab, monkeypatch):
    before, inode = messages_in(lab.home), (lab.home / "state.db").stat().st_ino
    lab.unforeseen(spoiling(lab))
    with monkeypatch.context() as full:
        full.setattr(rebuilding, "_salvage", lambda *_: os.write(os.open("/", os.O_RDONLY), b"?"))
        assert ("Not put back" in lab.guard("undo"), (lab.home / "state.db").stat().st_ino) == (True, inode)
    lab.guard("undo")
    assert messages_in(lab.home) == before


@pytest.mark.parametrize("command", ["cp copy.db @H/state.db", ": > @H/state.db"])
def test_a_file_that_no_longer_fits_its_log_is_told_and_undone_while_hermes_has_it_open(each_way, lab, command):
    lab.unforeseen(COPY)
    lab.say("more", *(f"Crane {number}. " + "x" * 900 for number in range(200)))
    lab.database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    lab.say("now", "A stork."), lab.keeper.back_up(10)
    before = messages_in(lab.home)
    assert "The file is damaged" in lab.unforeseen(command)
    assert ("Not put back" in lab.guard("undo"), messages_in(lab.home)) == (False, before)


def test_a_page_that_is_never_used_is_no_reason_to_swap_the_file(lab):
    lab.database.executescript("PRAGMA writable_schema = ON; DELETE FROM sqlite_master WHERE name = 'theirs'")
    before, inode = messages_in(lab.home), (lab.home / "state.db").stat().st_ino
    lab.unforeseen(DELETE), lab.guard("undo")
    assert (messages_in(lab.home), (lab.home / "state.db").stat().st_ino) == (before, inode)


SWAP = f"{COPY}; mv copy.db @H/state.db"


@pytest.mark.parametrize(
    "command",
    [
        SWAP,
        "rm @H/state.db-*",
        "rm @H/state.db*",
        DELETE.replace("DELETE FROM messages WHERE id < 3", "DROP TABLE messages_fts"),
    ],
)
def test_what_hermes_cannot_do_without_is_put_back_at_once_even_while_the_guard_is_lifted(lab, command):
    lab.guard("allow")
    assert "back at once" in lab.call(command)
    lab.say("later", "Stored.")
    assert messages_in(lab.home)[-1] == ("later", "user", "Stored.")


def test_a_deleted_one_comes_back_though_the_new_one_is_spoilt(lab, monkeypatch):
    monkeypatch.setattr(watch, "put_back_what_cannot_wait", lambda *_, **__: [])  # as if Hermes had died in the call
    before = messages_in(lab.home)
    lab.unforeseen("rm @H/state.db*"), lab.bash("yes | head -c 9000 > ../.hermes/state.db")
    assert ("Not put back" in lab.guard("undo"), messages_in(lab.home)) == (False, before)


def test_a_flaw_in_the_log_is_found_though_the_file_was_sound_when_last_examined(lab):
    run = "python3 -c \"import sqlite3; sqlite3.connect('@H/state.db').executescript('{}')\"".format
    lab.say("now", "A stork."), lab.unforeseen(run("PRAGMA wal_checkpoint(TRUNCATE)"))
    lab.say("more", *(f"Crane {number}. " + "x" * 900 for number in range(200))), lab.keeper.back_up(10)
    log = (lab.home / "state.db-wal").read_bytes()
    at = (log.index(b"Crane 100. ") - 32) // 4120 * 4120 + 32 + 24
    spoil = f"dd if=/dev/zero of=@H/state.db-wal bs=1 seek={at} count=4096 conv=notrunc; "
    assert "The file is damaged" in lab.unforeseen(spoil + run("SELECT 1 FROM sessions"))


@pytest.mark.parametrize("how", ["spoilt", "cp copy.db @H/state.db", "truncate -s 400K @H/state.db"])
def test_hermes_goes_on_with_the_same_file_and_a_second_damage_is_told(lab, how):
    lab.database.execute("PRAGMA application_id = 7"), lab.unforeseen(COPY)
    for turn in range(2):
        lab.say("more", *(f"Crane {number}. " + "x" * 900 for number in range(200)))
        (
            lab.database.executescript("PRAGMA wal_checkpoint(TRUNCATE)"),
            lab.say("now", "A stork."),
            lab.keeper.back_up(10),
        )
        before = messages_in(lab.home)
        assert "The file is damaged" in lab.unforeseen(spoiling(lab) if how == "spoilt" else how)
        assert "The damaged version is kept" in lab.guard("undo")
        lab.say("now", f"Later {turn}.")
        assert messages_in(lab.home) == [*before, ("now", "user", f"Later {turn}.")]
        assert lab.database.execute("SELECT * FROM pragma_integrity_check, pragma_application_id").fetchall() == [
            ("ok", 7)
        ]
        assert lab.unforeseen("true") == "{}"


def test_a_message_that_is_stored_during_the_repair_stays_and_a_lease_that_ends_goes(lab, monkeypatch):
    def overwrite(*arguments):
        lab.say("now", *[later.pop()] if later else [])
        lab.database.executescript("DELETE FROM theirs WHERE a"), real(*arguments)

    before, later, real = messages_in(lab.home), ["Just then."], databases.overwrite
    lab.unforeseen(spoiling(lab)), monkeypatch.setattr(databases, "overwrite", overwrite), lab.guard("undo")
    assert messages_in(lab.home) == [*before, ("now", "user", "Just then.")]
    assert lab.database.execute("SELECT * FROM theirs").fetchall() == []
