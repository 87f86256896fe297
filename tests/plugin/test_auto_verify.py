"""`/limits verify auto`, with a stand-in for the program that it starts."""

import json
import sys
from pathlib import Path

import pytest

from offcuts.fixture_gen import locate
from offcuts.host.builds import Build
from offcuts.plugin import verify_process
from support import flat, turn_hooks

STAND_IN = """
import json, os, sys, time
while not os.path.exists(os.path.join(os.environ["HERMES_HOME"], "go")):
    time.sleep(0.02)
print(json.dumps([sys.argv[1], os.nice(0), os.environ["OFFCUTS_WORKERS"]]))
"""


@pytest.fixture
def started(monkeypatch, tmp_path, home):
    """Returns what each check printed, once all have ended."""
    (tmp_path / "stand_in.py").write_text(STAND_IN)
    monkeypatch.setattr(verify_process.standalone, "__file__", str(tmp_path / "stand_in.py"))
    monkeypatch.setattr(locate, "resolve_build", lambda _: Build("new", "local", Path(sys.executable), tmp_path, "new"))
    processes, start = [], verify_process._start
    monkeypatch.setattr(verify_process, "_start", lambda *each, **named: processes.append(start(*each, **named)))

    def finish():
        (home / "go").touch()
        assert [process.wait(60) for process in processes] == [0] * len(processes)
        logs = home.glob("plugin-data/offcuts/auto-verify/*.log")
        return [json.loads(line) for log in logs for line in log.read_text().splitlines()]

    yield finish
    finish()


def test_it_is_off_by_default_and_leaves_a_recorded_build_alone(load_plugin, started):
    load_plugin(fingerprint="new").play(turn_hooks())
    recorded = load_plugin()
    assert recorded.limits("verify auto").startswith("verify auto off")
    recorded.limits("verify auto on")
    recorded.play(turn_hooks())
    assert started() == []


def test_each_new_build_is_checked_once_and_gently_and_no_turn_waits(load_plugin, started):
    load_plugin().limits("verify auto on")
    for fingerprint in ("new", "new", "newer"):
        ctx = load_plugin(fingerprint=fingerprint)
        for turn in ("first", "second"):
            ctx.play(turn_hooks(turn=turn))
    assert flat(ctx.limits("verify auto")).endswith("last said: starting")
    assert started() == [["verify", 19, "1"]] * 2


def test_a_word_that_it_does_not_know_changes_nothing(load_plugin):
    ctx = load_plugin()
    assert "takes on or off" in ctx.limits("verify auto yes please")
    assert ctx.limits("verify auto").startswith("verify auto off")
