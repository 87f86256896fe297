"""What a call leaves running is watched until it ends, and the user's own work beside it is left alone."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from guard.hermes import host, keeper
from guard.keeping import processes
from guard.keeping.journal import Journal
from guard.keeping.rounds import A_JOB, Call
from guard.keeping.watch import Watch
from guard_lab import messages_in, write_files
from support import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists its processes")
WORKER = """
import os, select, sqlite3, sys
home, orders = os.environ["HERMES_HOME"], open("orders", "r+b", 0)
os.symlink(str(os.getpid()), "pid")
while True:
    if select.select([orders], [], [], float(sys.argv[1]))[0]:
        exec(orders.readline())
        os.mkdir("done")
"""
STARTS = {
    "asked for": "python3 worker.py {} >/dev/null 2>&1 &",
    "by a program that cannot be read": "perl -e 'fork and exit; exec qw(python3 worker.py {})' >/dev/null 2>&1",
    "in a session of its own": "perl -MPOSIX -e 'fork and exit; setsid; fork and exit; exec qw(python3 worker.py {})' >/dev/null 2>&1; sleep 0.1",
}
DELETE_ROWS = "c = sqlite3.connect(home + '/state.db'); c.execute('DELETE FROM messages WHERE id < 3'); c.commit()"


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Worker:
    """A program that an earlier turn left running. It does as it is told through a pipe."""

    def __init__(self, lab):
        self.lab, self.pid = lab, 0
        write_files(lab.work, {"worker.py": WORKER})
        os.mkfifo(lab.work / "orders")

    def start(self, how=STARTS["asked for"], wakes_every=600):
        self.lab.call(how.format(wakes_every))
        until((self.lab.work / "pid").is_symlink)
        self.pid = int((self.lab.work / "pid").readlink().name)
        self.lab.end(), self.calm_down()
        return self

    def calm_down(self):
        time.sleep(0.03), self.tick(), self.tick(), self.tick()

    def tick(self):
        self.lab.keeper.do(Watch.tick)

    def do(self, code):
        (self.lab.work / "orders").write_text(code + "\n")
        until(lambda: (self.lab.work / "done").exists() or not processes.facts_of(self.pid))
        with contextlib.suppress(FileNotFoundError):
            (self.lab.work / "done").rmdir()
        self.tick()


@pytest.fixture
def worker(unguarded, monkeypatch, request):
    if "by_the_clock" not in request.node.name:
        monkeypatch.setattr(keeper.Keeper, "_follow_commands", lambda _: None)
    monkeypatch.setattr(keeper, "TICK_SECONDS", 0.01)
    yield (worker := Worker(unguarded.start()))
    if worker.pid and processes.facts_of(worker.pid):
        os.kill(worker.pid, signal.SIGKILL)


@pytest.mark.parametrize("how", STARTS.values(), ids=STARTS)
@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("os.unlink(home + '/.env')", "Deleted: `.env`"),
        ("open(home + '/SOUL.md', 'w').write('x')", "Changed: `SOUL.md`"),
        ("open(home + '/SOUL.md', 'w')", "Changed: `SOUL.md`"),
        ("os.system('rm -r $HERMES_HOME/skills'); os._exit(0)", "Deleted: `skills`"),
        (DELETE_ROWS, "lost 2 messages"),
        (DELETE_ROWS + "; c.close()", "lost 2 messages"),
    ],
)
def test_damage_after_the_turn_is_told_at_once_and_undone(worker, capsys, how, code, told):
    lab, before = worker.lab, worker.lab.state()
    worker.start(how).do(code)
    assert (told in capsys.readouterr().err, told in lab.begin()["context"]) == (True, True)
    lab.end(), lab.guard("undo")
    assert (lab.state(), capsys.readouterr().err) == (before, "")


def test_the_look_comes_by_the_clock(worker, monkeypatch):
    told = threading.Event()
    worker.start(), monkeypatch.setattr(worker.lab.keeper.watch.recorder, "tell", lambda *_: told.set())
    (worker.lab.work / "orders").write_text("os.unlink(home + '/SOUL.md')\n")
    assert told.wait(30)


def test_a_child_that_it_leaves_behind_is_followed_too(worker, capsys):
    os.mkfifo(worker.lab.work / "go")
    worker.start().do("os.system('(cat go; rm $HERMES_HOME/SOUL.md) &'); os._exit(0)")
    worker.calm_down()
    (worker.lab.work / "go").write_text("")
    until(lambda: not (worker.lab.home / "SOUL.md").exists()), worker.tick()
    assert "Deleted: `SOUL.md`" in capsys.readouterr().err


def test_a_deleted_database_is_linked_back(worker, capsys):
    before = messages_in(worker.lab.home)
    worker.start().do("os.system('rm $HERMES_HOME/state.db*')")
    assert ("Put back at once" in capsys.readouterr().err, messages_in(worker.lab.home)) == (True, before)


def test_beside_one_that_sleeps_all_is_the_users(worker):
    worker.start().lab.bash("cd ~/.hermes; rm -r skills; echo Mine > SOUL.md"), worker.tick()
    assert Journal(worker.lab.store).ids() == []


def test_beside_a_server_that_only_waits_an_edit_is_kept_quietly(worker, capsys):
    worker.start(wakes_every=0.002).lab.bash("echo Mine > ~/.hermes/SOUL.md; sleep 0.05"), worker.tick()
    assert (capsys.readouterr().err, "`SOUL.md`" in worker.lab.guard("snapshots")) == ("", True)


def test_beside_a_busy_one_hermes_may_delete_rows_and_the_user_may_switch_off_the_guard(worker, capsys):
    lab = worker.start().lab
    lab.database.executescript("DELETE FROM messages WHERE id > 4"), worker.do("open('one', 'w').write('x')")
    assert Journal(lab.store).ids() == []
    lab.bash("echo 'model: one' > $HERMES_HOME/config.yaml"), worker.do("open('two', 'w').write('x')")
    assert ("If that was you" in capsys.readouterr().err, lab.bash("cat ~/.hermes/config.yaml")) == (
        True,
        "model: one\n",
    )


def test_one_that_keeps_writing_to_a_file_is_told_three_times_and_no_version_is_lost(worker):
    lab, soul = worker.start().lab, worker.lab.home / "SOUL.md"
    for number in range(5):
        worker.do(f"open(home + '/SOUL.md', 'w').write('{number}')")
    assert [each.kind for each in Journal(lab.store).newest_first()] == ["kept"] * 2 + ["changed"] * 3
    lab.guard("undo 5"), worker.tick()
    assert soul.read_text() == "3"
    worker.do("open(home + '/SOUL.md', 'w').write('x')")
    assert (Journal(lab.store).get(7).kind, "Undid 7" in lab.guard("undo"), soul.read_text()) == ("changed", True, "3")


def test_what_was_made_beside_it_is_not_its_own(worker, capsys):
    write_files(worker.start().lab.home, {"skills/mine/SKILL.md": "Mine."})
    worker.do("print(1, flush=True)"), worker.do("os.system('rm -r $HERMES_HOME/skills/mine')")
    assert "Deleted: `skills/mine`" in capsys.readouterr().err


def test_one_that_only_reads_the_database_is_not_blamed_for_its_rows(worker):
    worker.start().do(
        "c = sqlite3.connect(f'file:{home}/state.db?mode=ro', uri=True); c.execute('SELECT * FROM sessions')"
    )
    worker.lab.database.executescript("DELETE FROM messages WHERE id > 4"), worker.do("print(1, flush=True)")
    assert Journal(worker.lab.store).ids() == []


def test_once_it_has_ended_nothing_is_held_or_blamed(worker):
    lab = worker.start().lab
    worker.do("os._exit(0)"), worker.calm_down()
    lab.bash("rm ~/.hermes/SOUL.md"), lab.begin(), lab.call("true")
    assert (Journal(lab.store).ids(), (lab.home / "auth.json").stat().st_nlink) == ([], 1)
    assert (list(lab.user.rglob("calls/*")), bool(lab.keeper.watch.background)) == ([], False)


@pytest.mark.parametrize("ends", ["before Hermes", "after its damage"])
def test_what_it_does_after_hermess_end_is_told_at_the_next_start(worker, ends):
    def kill():
        os.kill(worker.pid, signal.SIGKILL), until(lambda: not processes.facts_of(worker.pid))

    lab, before, outlives = worker.start().lab, worker.lab.state(), ends != "before Hermes"
    outlives or kill()
    lab.registration.guard.look_a_last_time(), lab.registration.stop()
    lab.bash("cd ~/.hermes; rm .env; echo x > SOUL.md"), outlives and kill()
    Watch(lab.store).recover()
    assert ("Hermes stopped while" in lab.guard("log"), "Undid" in lab.guard("undo")) == (outlives, outlives)
    assert (lab.state() == before, (lab.home / "auth.json").stat().st_nlink) == (outlives, 1)


def test_one_that_sleeps_through_a_restart_blames_nobody_and_is_watched_again(worker, capsys):
    lab = worker.start().lab
    lab.registration.guard.look_a_last_time(), lab.registration.stop()
    lab.bash("rm ~/.hermes/SOUL.md"), lab.start().end(), worker.tick()
    assert Journal(lab.store).ids() == []
    worker.do("os.unlink(home + '/.env')")
    assert "Deleted: `.env`" in capsys.readouterr().err


KILLED_IN_A_CALL = """
import os, signal, subprocess, sys, time
from pathlib import Path
from guard.hermes.registration import Registration
from guard.keeping import markers
from guard_lab import Context
(plugin := Registration(Context())).register()
plugin.guard.before("terminal", {"command": "./unknown-program"})
child = subprocess.Popen([sys.executable, "worker.py", "600"], start_new_session=True)
while "noted" in sys.argv and f"[{child.pid}," not in Path(markers.own(plugin.guard.keeper().store)).read_text():
    time.sleep(0.02)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize("when", ["noted", "at once"])
def test_a_command_that_was_not_meant_for_the_background_is_followed_if_it_outlives_a_killed_hermes(
    worker, capsys, when
):
    lab, paths = worker.lab, {"PYTHONPATH": f"{ROOT / 'companions'}:{ROOT / 'tests'}"}
    before = lab.state()
    subprocess.run(
        [sys.executable, "-c", KILLED_IN_A_CALL, when],
        cwd=lab.work,
        env=lab.environment | paths,
        timeout=60,
        check=False,
    )
    until((lab.work / "pid").is_symlink)
    worker.pid = int((lab.work / "pid").readlink().name)
    lab.begin(), lab.end(), worker.calm_down()
    worker.do("os.unlink(home + '/.env')")
    assert ("Deleted: `.env`" in capsys.readouterr().err, "Undid" in lab.guard("undo"), lab.state()) == (
        True,
        True,
        before,
    )


def test_on_other_systems_hermess_count_of_its_commands_stands_in(worker, capsys, monkeypatch):
    lab, running = worker.lab, [1]
    monkeypatch.setattr(processes, "listed", lambda: None)
    monkeypatch.setattr(host, "count_background_commands", lambda: len(running))
    lab.call("true &"), lab.end(), worker.calm_down()
    said = []
    for command in ("echo Mine > SOUL.md", "rm memories/USER.md", "echo x > memories/MEMORY.md", "rm SOUL.md"):
        running[:] = running * ("x" not in command)
        lab.bash(f"cd ~/.hermes; {command}"), worker.calm_down()
        said.append(bool(capsys.readouterr().err))
    assert said == [False, True, True, False]


def test_beside_a_server_that_prints_the_users_edits_raise_no_alarm(worker, capsys):
    lab = worker.start().lab
    if not processes.counts_writes_to(str(lab.home)):
        pytest.skip("this disk's writes are not counted")
    worker.do(
        "import _thread, time; _thread.start_new(exec, ('while not time.sleep(0.002): print(1, flush=True)', globals()))"
    )
    worker.calm_down(), lab.bash("cd ~/.hermes; echo Mine > SOUL.md; echo B=1 >> .env; sleep 0.05"), worker.tick()
    assert (capsys.readouterr().err, "`SOUL.md`" in lab.guard("snapshots")) == ("", True)


@pytest.mark.parametrize("prepare", ["touch -d yesterday other", "chmod 755 other"])
def test_a_file_that_it_renames_over_another_is_told_though_it_wrote_nothing(worker, capsys, prepare):
    lab = worker.start(wakes_every=0.002).lab
    lab.bash(f"echo A=1 > other; {prepare}; mv other ~/.hermes/.env; sleep 0.05"), worker.tick()
    assert "Changed: `.env`" in capsys.readouterr().err


def test_beside_a_server_the_user_may_save_by_a_rename(worker, capsys):
    lab = worker.start(wakes_every=0.002).lab
    lab.bash("sed -i s/kind/brief/ ~/.hermes/SOUL.md; sleep 0.05"), worker.tick()
    assert (capsys.readouterr().err, "`SOUL.md`" in lab.guard("snapshots")) == ("", True)


def test_of_jobs_that_run_at_once_none_gets_the_blame_alone(lab):
    for name in ("tidy.sh", "report.sh"):
        call = Call(A_JOB, A_JOB, script=str(lab.home / "scripts" / name))
        lab.keeper.do(lambda watch, name=name, call=call: watch.open(name, call))
    lab.bash("rm ~/.hermes/SOUL.md"), lab.keeper.do(lambda watch: watch.close(["report.sh"]))
    lab.bash("rm ~/.hermes/.env"), lab.keeper.do(lambda watch: watch.close(["tidy.sh"]))
    alone, together = (each.text for each in Journal(lab.store).newest_first())
    assert together.endswith("any of those that ran at once: `scripts/report.sh`, `scripts/tidy.sh`.")
    assert alone.endswith("That script was `scripts/tidy.sh`.")


def test_a_job_that_overwrites_a_key_is_told_of_the_first_time(lab):
    def run_a_job(command, script="renew.sh"):
        call = Call(A_JOB, A_JOB, script=str(lab.home / "scripts" / script))
        lab.keeper.do(lambda watch: watch.open(1, call)), lab.bash(command)
        lab.keeper.do(lambda watch: watch.close([1]))
        return [each.text for each in Journal(lab.store).newest_first() if each.kind == "changed"]

    (told,) = run_a_job("echo one > ~/.hermes/mcp-tokens/one.json")
    assert ("overwritten in place" in told, run_a_job("echo renewed > ~/.hermes/mcp-tokens/one.json")) == (True, [told])
    assert "`.env`" in run_a_job("echo A=1 > other; mv other ~/.hermes/.env")[0]
    assert "`scripts/tidy.sh`" in run_a_job("echo x > ~/.hermes/mcp-tokens/one.json", "tidy.sh")[0]
    assert "overwritten in place" in run_a_job("echo an error > ~/.hermes/.env")[0]
    run_a_job("echo another > ~/.hermes/.env")
    assert "overwritten in place" in lab.guard("log 1") and next(Journal(lab.store).newest_first()).kind == "kept"
