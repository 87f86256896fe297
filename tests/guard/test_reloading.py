"""Hermes loads its plugins anew, or unloads the guard for good."""

import gc
import math
import subprocess
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import guard
from guard.hermes import registration, reloading
from guard.homes import names_in
from guard.keeping import letting_go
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


@pytest.mark.parametrize("kind", ["llm_execution", "tool_execution"])
def test_what_follows_a_request_or_a_call_that_ends_during_a_reload_still_reaches_the_guard(lab, reload, kind):
    def discover_and_load():
        lab.ctx.hooks.clear(), has_begun.set(), time.sleep(0.3), reload()

    has_begun, loading = threading.Event(), threading.Thread(target=discover_and_load)
    lab.ctx.middleware[kind]({}, lambda _: (loading.start(), has_begun.wait()), tool_name="terminal")
    assert (lab.ruling("rm @H/SOUL.md"), lab.ruling("echo Other > @H/SOUL.md")) == ("block", "approve")


def test_a_reload_that_hangs_or_asks_a_model_itself_does_not_hold_up_the_answer(lab, monkeypatch):
    def discover_and_load(action):
        return action()

    def ask():
        return lab.ctx.middleware["llm_execution"]({}, lambda _: "An answer.")

    monkeypatch.setattr(reloading, "LONGEST_WAIT_SECONDS", math.inf)
    assert discover_and_load(ask) == "An answer."
    monkeypatch.setattr(reloading, "LONGEST_WAIT_SECONDS", 0.1)
    with ThreadPoolExecutor() as pool:
        assert discover_and_load(lambda: pool.submit(ask).result()) == "An answer."


def test_it_waits_until_the_plugins_after_it_are_loaded_and_lets_no_edit_pass_meanwhile(lab, reload):
    def discover_and_load():
        reload(), lab.begin()
        assert (lab.ruling("echo Other > @H/SOUL.md"), lab.ruling("ls")) == ("block", "pass")
        lab.ctx.register_hook("transform_llm_output", theirs)

    def theirs(**_):
        return "Theirs."

    discover_and_load()
    for _ in range(1_500):
        time.sleep(0.02 * (len(lab.ctx.hooks["transform_llm_output"]) < 2))
    assert (lab.ctx.hooks["transform_llm_output"][0], lab.ruling("echo Other > @H/SOUL.md")) == (theirs, "approve")


@pytest.mark.parametrize("is_unloaded", [False, True])
def test_another_profile_in_the_same_gateway_takes_no_link_from_a_running_call(lab, monkeypatch, is_unloaded):
    def in_the_other_profile():
        with monkeypatch.context() as there:
            there.setenv("HERMES_HOME", str(lab.home / "profiles/work"))
            guard.register(other := Context())
            for hook in ("pre_llm_call", "pre_tool_call", "post_tool_call", "post_llm_call"):
                for callback in other.hooks[hook]:
                    callback(session_id="other", tool_name="terminal", args={"command": "true"}, task_id="other")
            other.unload() if is_unloaded else None
        time.sleep(0.3), lab.bash("cd ~/.hermes; rm .env plugin-data/other/notes.json")

    monkeypatch.setattr(registration, "RELOAD_SECONDS", 0)
    monkeypatch.setattr(letting_go, "AFTER_A_TURN_SECONDS", 0.05)
    before = lab.state()
    assert "Deleted: `.env`" in lab.call("", in_the_other_profile)
    assert ("Undid" in lab.guard("undo"), lab.state()) == (True, before)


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
