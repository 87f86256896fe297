"""The guard of commit 4bd5227 writes a store, and today's reads it.

The archive is `git archive 4bd5227:companions 'guard/*.py' guard/plugin.yaml`, so that no history is needed.
"""

import subprocess
import sys
import tarfile
import time

import pytest

from guard.keeping import upkeep
from guard.keeping.journal import Journal
from support import ROOT

OLDER = """
import os, sys
from pathlib import Path
from unittest import mock
import guard_lab
from guard.keeping.conversations import rewrites  # which only the older guard has

with mock.patch.object(guard_lab, "write_files"), mock.patch.object(guard_lab, "SCHEMA", ""):
    with mock.patch.object(guard_lab.Lab, "say"):  # the home is there already
        lab = guard_lab.Lab(Path.home())
lab.start()
sql = lambda statements: lab.call("", lambda: lab.database.executescript(statements))
exec(sys.argv[1])
lab.end(), lab.keeper.back_up(10), lab.stop()
"""
REWRITE = "sql(\"UPDATE messages SET content = 'Other.' WHERE id = 2\")"
DAMAGE = {
    "files": "lab.unforeseen('rm -r @H/skills/tidy @H/.env; echo x > @H/SOUL.md')",
    "rows": "sql(\"DELETE FROM messages WHERE session_id = 'old'; DELETE FROM sessions WHERE id = 'old'\")",
    "a text": REWRITE,
    "the whole home": "lab.call('', lambda: (lab.bash('rm -r ~/.hermes'), os._exit(0)))",
    "a call in which Hermes died": "lab.call('', lambda: (lab.bash('rm -r ~/.hermes/memories'), os._exit(0)))",
}


@pytest.fixture
def older(unguarded, tmp_path):
    with tarfile.open(ROOT / "tests/data/guard-4bd5227.tar.gz") as archive:
        archive.extractall(tmp_path / "older", filter="data")
    environment = unguarded.environment | {"PYTHONPATH": f"{tmp_path / 'older'}:{ROOT / 'tests'}"}

    def run(steps):
        command = [sys.executable, "-S", "-c", OLDER, steps]
        done = subprocess.run(command, cwd=unguarded.work, env=environment, capture_output=True, timeout=100)
        assert done.returncode == 0, done.stderr.decode()

    return run


@pytest.mark.parametrize("steps", DAMAGE.values(), ids=DAMAGE)
def test_its_change_is_undone(unguarded, older, steps):
    before = unguarded.state()
    older(steps)
    assert unguarded.state() != before
    lab = unguarded.start()
    upkeep.tidy(lab.store, lab.keeper.do(lambda watch: watch.references()), time.time() + 7_200)
    assert "Not put back" not in lab.guard("undo")
    assert lab.state() == before


def test_its_undo_is_undone_and_that_one_too(unguarded, older):
    older(f"{REWRITE}; lab.guard('undo')")
    lab = unguarded.start()
    for words, text in (("undo 2", "Other."), ("undo 3", "A crane.")):
        lab.guard(words)
        assert lab.state()[1][1][2] == text


def test_its_backup_goes_on_and_raises_no_alarm(unguarded, older):
    older("lab.unforeseen('true')")
    unguarded.database.executescript("UPDATE sessions SET title = 'My ' || id; UPDATE messages SET reasoning = 'Well.'")
    lab = unguarded.start()
    lab.call("", lambda: lab.say("other", "Meanwhile.")), lab.end()
    assert Journal(lab.store).ids() == []
    assert "2 conversations rewritten" in lab.call("", lambda: lab.database.executescript("UPDATE sessions SET title = NULL"))  # fmt: skip
    lab.guard("undo")
    assert lab.database.execute("SELECT title FROM sessions WHERE id = 'old'").fetchone() == ("My old",)
