"""A chat goes on, and is rewritten, while a call reads and deletes messages. Seeded orders of those steps."""

import itertools
import random
import sys
import weakref

import pytest

from guard.keeping.conversations import residents
from guard_lab import SessionDB, by_a_stranger, messages_in

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only its kernel says who had a file open")


@pytest.mark.parametrize("seed", range(30))
def test_whatever_the_call_took_is_told_and_comes_back_in_its_place(unguarded, monkeypatch, seed):
    def texts():
        return [text for session, _, text in messages_in(lab.home) if session == "old"]

    def say():
        wanted.append(f"Egret {next(numbers)}."), lab.say("old", wanted[-1])

    def retry():
        *kept, dropped = texts()
        lab.database.execute("DELETE FROM messages WHERE session_id = 'old'"), lab.say("old", *kept)
        wanted.remove(dropped)

    def read():
        by_a_stranger(lab, "SELECT count(*) FROM messages")

    def delete():
        taken.append(chance.choice(texts()))
        by_a_stranger(lab, f"DELETE FROM messages WHERE session_id = 'old' AND content = '{taken[-1]}'")

    def call():
        for step in steps:
            step(), lab.keeper.watch.read_along(), lab.keeper.watch.read_along(), lab.keeper.back_up(10)

    lab, chance, numbers, taken = unguarded, random.Random(seed), itertools.count(), []
    lab.database.execute(f"PRAGMA journal_mode = {chance.choice(['WAL', 'DELETE'])}").fetchall()
    monkeypatch.setattr(residents, "_writers", weakref.WeakSet([writer := SessionDB(lab.database)]))
    wanted, steps = texts(), chance.choices([say, retry, read, delete], k=5)
    for _ in range(5):
        say()
    told = lab.start().call("", call)
    assert f"lost {len(taken)} message" in told if taken else told == "{}", ([e.__name__ for e in steps], told)
    lab.guard("undo")
    assert (texts(), bool(writer)) == (wanted, True), [e.__name__ for e in steps]
