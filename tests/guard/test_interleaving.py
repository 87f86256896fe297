"""A chat goes on, and is rewritten, while a call reads and deletes messages. Seeded orders of those steps."""

import itertools
import random
import sqlite3
import sys
import weakref

import pytest

from guard.keeping import undo, upkeep
from guard.keeping.conversations import recovery, residents
from guard.keeping.conversations.backup import newest_backup
from guard.keeping.conversations.sqlite import connected
from guard_lab import SessionDB, by_a_stranger, messages_in

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only its kernel says who had a file open")


def texts_of_the_old(lab):
    return [text for session, _, text in messages_in(lab.home) if session == "old"]


def catch_up(lab):
    lab.keeper.watch.read_along(), lab.keeper.watch.read_along(), lab.keeper.back_up(10)


@pytest.mark.parametrize("seed", range(30))
def test_whatever_the_call_took_is_told_and_comes_back_in_its_place(unguarded, monkeypatch, seed):
    def say():
        wanted.append(f"Egret {next(numbers)}."), lab.say("old", wanted[-1])

    def retry():
        *kept, dropped = texts_of_the_old(lab)
        lab.database.execute("DELETE FROM messages WHERE session_id = 'old'"), lab.say("old", *kept)
        wanted.remove(dropped)

    def read():
        by_a_stranger(lab, "SELECT count(*) FROM messages")

    def delete():
        taken.append(chance.choice(texts_of_the_old(lab)))
        by_a_stranger(lab, f"DELETE FROM messages WHERE session_id = 'old' AND content = '{taken[-1]}'")

    def call():
        for step in steps:
            step(), catch_up(lab)

    lab, chance, numbers, taken = unguarded, random.Random(seed), itertools.count(), []
    lab.database.execute(f"PRAGMA journal_mode = {chance.choice(['WAL', 'DELETE'])}").fetchall()
    monkeypatch.setattr(residents, "_writers", weakref.WeakSet([writer := SessionDB(lab.database)]))
    wanted, steps = texts_of_the_old(lab), chance.choices([say, retry, read, delete], k=5)
    for _ in range(5):
        say()
    told = lab.start().call("", call)
    assert f"lost {len(taken)} message" in told if taken else told == "{}", ([e.__name__ for e in steps], told)
    lab.guard("undo")
    assert (texts_of_the_old(lab), bool(writer)) == (wanted, True), [e.__name__ for e in steps]


@pytest.fixture
def lost_around_a_retry(unguarded, monkeypatch):
    """`Egret 1.` goes, the rest is stored anew, and then the copy of `A crane.` goes. Gives the texts in their order."""

    def call():
        by_a_stranger(lab, "DELETE FROM messages WHERE content = 'Egret 1.'"), catch_up(lab)
        lab.database.execute("DELETE FROM messages WHERE session_id = 'old'")
        lab.say("old", *(each for each in texts if each != "Egret 1.")), catch_up(lab)
        by_a_stranger(lab, "DELETE FROM messages WHERE session_id = 'old' AND content = 'A crane.'"), catch_up(lab)

    lab, texts = unguarded, ["A heron.", "A crane.", "A stork.", "Egret 0.", "Egret 1.", "Egret 2."]
    lab.say("old", *texts[3:])
    lab.writer = SessionDB(lab.database)
    monkeypatch.setattr(residents, "_writers", weakref.WeakSet([lab.writer]))
    assert "lost 2 messages" in lab.start().call("", call)
    catch_up(lab)
    return texts


def undo_between_backups(lab, monkeypatch):
    def with_a_backup_after_each(keys, batches=recovery.in_short_turns):
        for batch in batches(keys):
            yield batch
            upkeep.back_up(lab.store)

    monkeypatch.setattr(recovery, "in_short_turns", with_a_backup_after_each)
    undo.undo(lab.store, None)


def test_a_backup_in_the_middle_of_the_undo_leaves_the_order_whole(unguarded, lost_around_a_retry, monkeypatch):
    undo_between_backups(unguarded, monkeypatch)
    assert texts_of_the_old(unguarded) == lost_around_a_retry


def test_so_does_one_that_only_then_learns_of_the_loss_and_the_rewrite(lab, monkeypatch):
    monkeypatch.setattr(lab.keeper, "back_up", lambda *_: None)
    lab.call("", lambda: by_a_stranger(lab, "DELETE FROM messages WHERE id = 2"))
    lab.keeper.stop()
    lab.database.execute("DELETE FROM messages WHERE session_id = 'old'"), lab.say("old", "A heron.", "A stork.")
    undo_between_backups(lab, monkeypatch)
    assert texts_of_the_old(lab) == ["A heron.", "A crane.", "A stork."]


def test_a_loss_that_the_backup_has_not_noted_yet_is_the_newest(unguarded, lost_around_a_retry):
    unguarded.keeper.stop()
    with connected(newest_backup(unguarded.store, str(unguarded.home / "state.db")), "rw") as backup, backup:
        backup.execute("DELETE FROM guard_gone WHERE at = (SELECT max(at) FROM guard_gone)")
    undo.undo(unguarded.store, None)
    assert texts_of_the_old(unguarded) == lost_around_a_retry


def undo_until_the_disk_is_full(lab, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as failing:
        failing.setattr(recovery, "_restore_the_order", fail)
        return lab.guard("undo")


def test_an_undo_that_failed_half_way_says_so_and_can_be_undone(unguarded, lost_around_a_retry, monkeypatch):
    damaged, reply = texts_of_the_old(unguarded), undo_until_the_disk_is_full(unguarded, monkeypatch)
    assert ("2 messages" in reply, "disk is full" in reply, "Nothing" in reply) == (True, True, False)
    unguarded.guard("undo 2")
    assert texts_of_the_old(unguarded) == damaged


@pytest.mark.parametrize("is_backed_up_since", [False, True])
def test_an_undo_that_failed_before_the_order_completes_it(
    unguarded, lost_around_a_retry, monkeypatch, is_backed_up_since
):
    undo_until_the_disk_is_full(unguarded, monkeypatch)
    unguarded.keeper.back_up(10) if is_backed_up_since else None
    assert "There again" not in unguarded.guard("undo 1")
    assert texts_of_the_old(unguarded) == lost_around_a_retry
