"""Hermes loads its plugins anew, or unloads the guard for good."""

import gc
import subprocess
import time
import weakref

import pytest

import guard
from guard.hermes import registration
from guard.homes import names_in
from guard.keeping.journal import Journal
from guard.keeping.store import CALLS
from guard_lab import Context


@pytest.fixture(params=["with a word", "without one"])
def reload(request, lab):
    def load_anew():
        lab.ctx.unload() if request.param == "with a word" else None
        lab.ctx = Context()
        guard.register(lab.ctx)

    return load_anew


def test_a_call_that_a_reload_crosses_is_told_once_in_its_own_turn(lab, reload):
    before = lab.state()
    lab.end(), lab.begin("tui")
    told = lab.call("", lambda: (lab.bash("rm ~/.hermes/SOUL.md"), reload(), lab.bash("rm ~/.hermes/state.db")))
    assert ("Put back at once: `state.db`" in told, "`SOUL.md`" in lab.end()) == (True, True)
    lab.begin("tui"), lab.call("true")
    assert (lab.end(), Journal(lab.store).ids(), "Undid" in lab.guard("undo"), lab.state()) == (
        "Done.",
        [1],
        True,
        before,
    )


def test_an_edit_later_in_that_turn_still_asks(lab, reload):
    lab.ctx.middleware["llm_execution"](request={}, next_call=lambda _: reload(), session_id="now")
    assert lab.ruling("echo Other > @H/SOUL.md") == "approve"


def test_a_guard_that_is_not_loaded_again_ends_its_calls_and_is_started_by_nothing(lab, monkeypatch, capsys):
    monkeypatch.setattr(registration, "RELOAD_SECONDS", 0)
    lab.fire("pre_tool_call", tool_name="terminal", args={"command": "./unknown-program"}, task_id="t")
    lab.bash("rm ~/.hermes/SOUL.md"), lab.ctx.unload()
    watch = weakref.ref(vars(lab).pop("keeper").watch)
    for _ in range(300):  # until its threads have ended
        if not (gc.collect(), watch())[1]:
            break
        time.sleep(0.1)
    job = {"__name__": "cron.scheduler", "subprocess": subprocess, "script": lab.home / "cron/jobs.json"}
    exec("subprocess.run(['true', str(script)])", job)
    assert (watch(), lab.registration.guard.has_started, names_in(lab.store.path(CALLS))) == (None, False, [])
    assert "Deleted: `SOUL.md`" in capsys.readouterr().err
