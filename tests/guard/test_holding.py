"""Whether another Hermes is still in its call, whatever its process's number says."""

import fcntl
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from guard.hermes import workers
from guard.keeping import advice, background, identity, markers, upkeep
from guard.keeping.conversations import residents
from guard.keeping.journal import Journal
from guard.keeping.watch import Watch
from guard_lab import SCHEMA, faults_of_the_database, messages_in
from support import ROOT

IN_A_CALL = """
import os, subprocess, sys
from guard.hermes import host
from guard.keeping import identity, processes
from guard.keeping.background import Start
from guard.keeping.rounds import Call
from guard.keeping.watch import Watch
if "in the next container" in sys.argv:
    identity._container = lambda here=identity._container(): here + 1
if "in a container" in sys.argv:  # where it has the very id that the test has outside
    identity._container, os.getpid = (lambda here=identity._container(): here + 1), os.getppid
(watch := Watch(host.store())).open(1, Call("terminal"), Start(processes.listed(), is_meant=False))
subprocess.run(os.environ["HARM"], shell=True, cwd=os.path.expanduser("~/.hermes"))
if "with a command" in sys.argv:
    subprocess.Popen("cat"), watch.keep_up_in_a_call()
if "forks" in sys.argv and not os.fork():
    print(flush=True), sys.stdin.read(), os._exit(0)
"forks" in sys.argv or print(flush=True)
sys.stdin.read(), os._exit(0)
"""


@pytest.fixture
def another(lab):
    def start(*words, harm="rm SOUL.md"):
        environment = lab.environment | {"PYTHONPATH": str(ROOT / "companions"), "HARM": harm}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(process := subprocess.Popen([sys.executable, "-c", IN_A_CALL, *words], env=environment, **pipes))
        process.stdout.readline()
        return process, next(Path(lab.store.path("calls")).iterdir())

    started = []
    lab.end()
    yield start
    for each in started:
        each.communicate(timeout=60)


def told_in_a_turn(lab):
    lab.begin(), lab.keeper.do(lambda _: None), lab.end()  # which waits for the look at the turn's start
    return ["Deleted: " in each.text and "`SOUL.md`" in each.text for each in Journal(lab.store).newest_first()]


@pytest.mark.parametrize("words", [[], ["forks"]], ids=["not reaped", "outlived by its fork"])
def test_a_killed_hermes_is_dead(lab, another, words):
    process, _ = another(*words)
    assert told_in_a_turn(lab) == []
    process.kill(), os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert told_in_a_turn(lab) == [True]


def test_so_is_one_whose_number_a_later_process_has_got(lab, another):
    process, marker = another()
    process.kill(), process.wait(), marker.rename(marker.with_name(str(identity.of(os.getppid()))))
    assert told_in_a_turn(lab) == [True]


def test_one_in_another_container_keeps_its_call_and_its_keys_although_both_have_one_id(lab, another):
    before = lab.state()
    process, marker = another("in a container")
    lab.begin(), lab.call("true"), lab.end()
    assert (told_in_a_turn(lab), marker.exists(), len(list(markers.elsewhere(lab.store)))) == ([], True, 1)
    (lab.home / ".env").unlink(), process.kill(), process.wait()
    assert (told_in_a_turn(lab), "Undid" in lab.guard("undo"), lab.state()) == ([True], True, before)


def test_it_may_have_written_to_the_conversations_for_as_long_as_it_lives(lab, another):
    process, _ = another("in a container")
    assert [list(residents.others(lab.store)) for _ in range(2)] == [[residents.IN_ANOTHER_CONTAINER]] * 2
    process.kill(), process.wait()
    assert (residents.others(lab.store), len(list(lab.user.rglob("residents/*")))) == ({}, 1)


def test_of_two_that_start_at_once_only_one_takes_over(lab, another):
    process, marker = another()
    process.kill(), process.wait()
    first = markers.abandoned(lab.store, with_own=False)
    assert (next(first), told_in_a_turn(lab)) == (str(marker), [])
    first.close()  # as if it had died too
    assert told_in_a_turn(lab) == [True]


def test_on_a_disk_without_locks_the_number_decides(lab, another, monkeypatch):
    def refuse(*_):
        raise OSError("No locks available")

    process, _ = another()
    monkeypatch.setattr(fcntl, "flock", refuse)
    assert told_in_a_turn(lab) == []
    process.kill(), process.wait()
    assert told_in_a_turn(lab) == [True]


def told_by_an_idle_gateway(lab):
    workers.collect(lab.store, lambda: lab.keeper, lab.registration.teller)
    return " ".join(each.text for each in Journal(lab.store).newest_first())


@pytest.mark.parametrize(
    "harm",
    ["rm state.db*", "rm state.db", "rm state.db-wal state.db-shm", "echo x > a; mv a state.db", "chmod 400 state.db"],
)
def test_a_database_that_the_dead_one_took_from_under_this_one_comes_back_at_once(lab, another, harm):
    before = messages_in(lab.home)
    process, _ = another(harm=harm)
    process.kill(), process.wait()
    assert "Put back at once" in told_by_an_idle_gateway(lab)
    lab.say("now", "Later.")
    assert (messages_in(lab.home), faults_of_the_database(lab.home)) == ([*before, ("now", "user", "Later.")], [])


def test_so_does_a_table_without_which_it_can_store_nothing(lab, another):
    before = messages_in(lab.home)
    process, _ = another(harm="sqlite3 state.db 'DROP TABLE messages'")
    process.kill(), process.wait()
    assert "put back at once" in told_by_an_idle_gateway(lab)
    lab.say("now", "Later."), lab.guard("undo")
    assert messages_in(lab.home) == [*before, ("now", "user", "Later.")]


def test_one_that_has_begun_a_new_database_keeps_it_and_warns_of_those_that_have_the_old(lab, another):
    bystander, _ = another("in a container", harm="true")
    process, _ = another(harm="rm state.db*")
    process.kill(), process.wait(), lab.database.close()
    lab.database = sqlite3.connect(lab.home / "state.db")
    lab.database.executescript(SCHEMA), lab.say("new", "Later.")
    told = told_by_an_idle_gateway(lab)
    assert ("Put back" in told, advice.RESTART_THE_OTHERS in told, bystander.poll()) == (False, True, None)
    assert messages_in(lab.home) == [("new", "user", "Later.")]


@pytest.mark.parametrize("when", ["beside it", "after it", "too long ago"])
def test_a_command_that_is_left_in_another_container_is_taken_to_go_on(lab, another, monkeypatch, when):
    process, marker = another("in the next container", "with a command", harm="true")
    process.kill(), process.wait()
    monkeypatch.setattr(identity, "LOADED_AT", marker.stat().st_mtime + (1 if when == "after it" else -1))
    assert told_by_an_idle_gateway(lab) == ""
    if when == "too long ago":
        monkeypatch.setattr(background, "UNSEEN_SECONDS", 0)
    [lab.keeper.do(Watch.tick) for _ in range(background.LOOKS_TO_FORGET)]
    lab.bash("cd ~/.hermes; rm SOUL.md; echo Mine >> memories/USER.md"), lab.keeper.do(Watch.tick)
    told = [each.paths for each in Journal(lab.store).newest_first() if each.kind == "changed"]
    assert told == [[str(lab.home / "SOUL.md")]] * (when == "beside it")


THEIRS = "plugin-data/other/a.db"
FACTS = """
CREATE TABLE facts (id INTEGER PRIMARY KEY, text, topic);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 99) INSERT INTO facts SELECT i, 'Fact ' || i, 1 FROM n
"""
WIPES = ["DELETE FROM facts", "DROP TABLE facts", "UPDATE facts SET text = 'x'", "ALTER TABLE facts DROP COLUMN topic"]


def facts_of(lab, script=""):
    with closing(sqlite3.connect(lab.home / THEIRS)) as database:
        return list(database.executescript(script).connection.iterdump())


@pytest.mark.parametrize("sql", [*WIPES, "INSERT INTO facts VALUES (100, 'New', 1)"])
def test_the_wipe_of_a_plugins_database_is_told_once_after_a_kill_and_undone(lab, another, sql):
    before = facts_of(lab, FACTS)
    process, _ = another(harm=f'sqlite3 {THEIRS} "{sql}"')
    process.kill(), process.wait(), upkeep.tidy(lab.store, set(), time.time() + 3_600)
    told = [told_by_an_idle_gateway(lab) for _ in range(2)][-1]
    lab.guard("undo")
    assert (told.count("Hermes stopped"), facts_of(lab) == before) == (sql in WIPES,) * 2


def test_so_is_a_small_one_although_its_plugin_has_opened_it_since(lab, another):
    before = facts_of(lab, FACTS.replace("99", "9"))
    process, _ = another(harm=f'sqlite3 {THEIRS} "{WIPES[0]}"')
    process.kill(), process.wait(), facts_of(lab)
    assert ("Hermes stopped" in told_by_an_idle_gateway(lab), "Undid" in lab.guard("undo")) == (True, True)
    assert facts_of(lab) == before


def test_so_is_one_by_a_command_in_another_container(lab, another):
    before = facts_of(lab, FACTS)
    process, _ = another("in the next container", "with a command", harm="true")
    process.kill(), process.wait(), told_by_an_idle_gateway(lab)
    lab.bash(f'sqlite3 ~/.hermes/{THEIRS} "{WIPES[0]}"'), lab.keeper.do(Watch.tick)
    assert ("Undid 1" in lab.guard("undo"), facts_of(lab)) == (True, before)
