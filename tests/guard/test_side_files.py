"""A database comes back with the journal or log that it still needs, and with no other."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from guard_lab import SCHEMA

NAMES = ["profiles/work/state.db", "plugin-data/other/notes.db"]
ADD = "INSERT INTO notes VALUES (randomblob(3000))"
HOLDER = """
import sqlite3, sys
database = None
for line in sys.stdin:
    database = database or sqlite3.connect(sys.argv[1], isolation_level=None)
    print(database.execute(line).fetchall(), flush=True)
"""


def opened(path, mode):
    is_new, database = not path.exists(), sqlite3.connect(path, isolation_level=None)
    database.executescript(f"{SCHEMA * is_new}; PRAGMA journal_mode = {mode}; CREATE TABLE IF NOT EXISTS notes (text)")
    return database


def health_of(path):
    with closing(sqlite3.connect(path)) as database:
        return [
            database.execute(each).fetchone()[0] for each in ("PRAGMA integrity_check", "SELECT count(*) FROM notes")
        ]


@contextmanager
def another_program(path):
    def run(*queries):
        for each in queries:
            print(each, file=holder.stdin, flush=True), holder.stdout.readline()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLDER, path], **pipes) as holder:
        yield holder, run


def delete(lab, path, endings="*"):
    os.utime(path)  # the disk's clock may not have moved on yet
    lab.bash(f"sleep 0.02; rm {path}{endings}")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
@pytest.mark.parametrize("stays_open", [True, False])
def test_one_that_sqlite_was_done_with_does_not_come_back(each_way, lab, name, mode, stays_open):
    def call():
        first.execute("COMMIT"), first.close()
        lab.bash("sleep 0.02")
        later.append(database := opened(path, mode))
        for _ in range(30):
            database.execute(ADD)
        database.close() if not stays_open else None
        delete(lab, path, "")

    first, later = opened(path := lab.home / name, mode), []
    first.execute(ADD), first.execute("BEGIN"), first.execute(ADD)
    told = lab.call("", call)
    lab.guard("undo"), later[0].close()
    assert (name in told, "damaged" in told, health_of(path)) == (True, False, ["ok", 32])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("is_killed", [True, False])
def test_another_programs_log_does(lab, name, is_killed):
    def call():
        run(ADD, "PRAGMA wal_checkpoint"), lab.bash("sleep 0.02"), run(ADD)
        (holder.kill(), holder.wait(), lab.bash(f"rm {path}*")) if is_killed else delete(lab, path)

    opened(path := lab.home / name, "WAL").close()
    with another_program(path) as (holder, run):
        run(ADD), lab.call("", call), lab.guard("undo")
        assert health_of(path) == ["ok", 3]


def test_and_so_does_the_journal_that_a_crash_has_left(lab):
    opened(path := lab.home / NAMES[1], "DELETE").close()
    crash = f"PRAGMA cache_size = 1; BEGIN; {f'{ADD};' * 200}"
    code = "import os, sqlite3, sys; (kept := sqlite3.connect(sys.argv[1])).executescript(sys.argv[2]); os._exit(0)"
    subprocess.run([sys.executable, "-c", code, path, crash], check=True), os.utime(path, (1e9, 1e9))
    lab.unforeseen(f"rm {path}*"), lab.guard("undo")
    assert (path.with_name("notes.db-journal").exists(), health_of(path)) == (True, ["ok", 0])


@pytest.mark.skipif(sys.platform != "linux", reason="only its kernel names a deleted file")
def test_a_log_that_began_and_went_during_the_call_is_saved_by_a_restart(lab):
    def call():
        later.append(database := opened(path, "WAL")), database.execute(ADD), delete(lab, path)

    opened(path := lab.home / NAMES[0], "WAL").close()
    later = []
    assert "Restart it now" in lab.call("", call)
    later[0].execute(ADD), later[0].close()
    assert health_of(path) == ["ok", 2]


@pytest.mark.parametrize(("name", "was_open"), [(NAMES[0], True), (NAMES[0], False), (NAMES[1], True)])
@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_that_of_a_database_which_was_made_anew_is_not_applied_to_the_old_one(lab, name, mode, was_open):
    def call():
        delete(lab, path)
        run(f"PRAGMA journal_mode = {mode}", "PRAGMA cache_size = 1", "CREATE TABLE notes (other)", "BEGIN")
        run(*[ADD] * 50, *["COMMIT"] * (mode == "WAL"))

    (first := opened(path := lab.home / name, mode)).execute(ADD), first.close() if not was_open else None
    with another_program(path) as (holder, run):
        told = lab.call("", call)
        holder.kill()
    first.close()
    assert ("Put back at once" in told, "Restart it" in told, health_of(path)) == (True, True, ["ok", 1])


def test_the_old_ones_own_log_stays_when_a_file_is_moved_over_it(lab):
    opened(path := lab.home / NAMES[0], "WAL").close(), opened(other := lab.work / "other.db", "WAL").close()
    with another_program(path) as (holder, run):
        run(ADD)
        told = lab.unforeseen(f"mv {other} {path}")
        run(ADD), holder.kill()
    assert ("Put back at once" in told, "Restart" in told, health_of(path)) == (True, False, ["ok", 2])


@pytest.mark.parametrize("is_killed", [True, False])
@pytest.mark.parametrize("is_of_one_time", [True, False])
def test_a_plugins_log_that_goes_alone_is_put_back_if_it_holds_the_only_copy_of_a_row(
    each_way, lab, is_killed, is_of_one_time
):
    opened(path := lab.home / NAMES[1], "WAL").close(), lab.bash("sleep 0.02")
    with another_program(path) as (holder, run):
        run(ADD), (holder.kill(), holder.wait()) if is_killed else run("PRAGMA wal_checkpoint")
        lab.bash(f"touch -r {path} {path}-wal" * is_of_one_time)
        told = lab.call("", lambda: lab.bash(f"rm {path}-*") if is_killed else (holder.stdin.close(), holder.wait()))
    assert ("Put back at once" in told, told == "{}", health_of(path)) == (is_killed, not is_killed, ["ok", 1])


def test_force_brings_wiped_rows_back_though_their_database_has_been_deleted_since(lab):
    with closing(opened(path := lab.home / NAMES[1], "DELETE")) as database:
        database.executescript(f"{ADD};" * 5)
    lab.call(f"sqlite3 {path} 'DELETE FROM notes'"), path.unlink()
    assert ("`undo 1 force`" in lab.guard("undo 1"), "Undid 1" in lab.guard("undo 1 force")) == (True, True)
    assert health_of(path) == ["ok", 5]
