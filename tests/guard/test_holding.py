"""Whether another Hermes is still in its call, whatever its process's number says."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest

from guard.keeping import markers
from guard.keeping.journal import Journal
from support import ROOT

IN_A_CALL = """
import os, sys
from guard.hermes import host
from guard.keeping.rounds import Call
from guard.keeping.watch import Watch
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
        return process, Path(lab.store.path("calls", str(process.pid)))

    started = []
    lab.end()
    yield start
    for each in started:
        each.communicate(timeout=60)


def told_in_a_turn(lab):
    lab.begin(), lab.keeper.do(lambda _: None), lab.end()  # which waits for the look at the turn's start
    return ["Deleted: `SOUL.md`" in each.text for each in Journal(lab.store).newest_first()]


@pytest.mark.parametrize("words", [[], ["forks"]], ids=["not reaped", "outlived by its fork"])
def test_a_killed_hermes_is_dead(lab, another, words):
    process, _ = another(*words)
    assert told_in_a_turn(lab) == []
    process.kill(), os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert told_in_a_turn(lab) == [True]


def test_so_is_one_whose_number_a_later_process_has_got(lab, another):
    process, marker = another()
    process.kill(), process.wait(), marker.rename(marker.with_name(str(os.getppid())))
    assert told_in_a_turn(lab) == [True]


def test_one_in_another_container_is_alive_although_nothing_here_has_its_number(lab, another):
    _, marker = another()
    marker = marker.rename(marker.with_name("4194305"))
    assert (told_in_a_turn(lab), marker.exists(), len(list(markers.elsewhere(lab.store)))) == ([], True, 1)


def test_on_a_disk_without_locks_the_number_decides(lab, another, monkeypatch):
    def refuse(*_):
        raise OSError("No locks available")

    process, _ = another()
    monkeypatch.setattr(fcntl, "flock", refuse)
    assert told_in_a_turn(lab) == []
    process.kill(), process.wait()
    assert told_in_a_turn(lab) == [True]
