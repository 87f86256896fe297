"""Whether another Hermes is still in its call, whatever its process's number says."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest

from guard.keeping import identity, markers
from guard.keeping.conversations import residents
from guard.keeping.journal import Journal
from support import ROOT

IN_A_CALL = """
import os, sys
from guard.hermes import host
from guard.keeping import identity
from guard.keeping.rounds import Call
from guard.keeping.watch import Watch
if "in a container" in sys.argv:  # where it has the very id that the test has outside
    identity._container, os.getpid = (lambda here=identity._container(): here + 1), os.getppid
Watch(host.store()).open(1, Call("terminal")), os.remove(os.path.expanduser("~/.hermes/SOUL.md"))
if "forks" in sys.argv and not os.fork():
    print(flush=True), sys.stdin.read(), os._exit(0)
"forks" in sys.argv or print(flush=True)
sys.stdin.read(), os._exit(0)
"""


@pytest.fixture
def another(lab):
    def start(*words):
        environment = lab.environment | {"PYTHONPATH": str(ROOT / "companions")}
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
