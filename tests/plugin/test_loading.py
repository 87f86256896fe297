"""The plugin loads away from the turn, and a turn that outruns the loading still comes out right."""

import subprocess
import sys
import threading

import pytest

from offcuts.plugin import running_build
from offcuts.plugin.loading import Loader
from offcuts.plugin.store.ledger import Ledger
from support import ROOT, result_of, turn_hooks

PAGE = result_of("web-head-tail", "60,000 chars")
SEARCH = result_of("search-page-cap", "120 matches")


@pytest.fixture
def slow(load_plugin, monkeypatch):
    """A plugin with `strict on`, whose fingerprint is not ready until the event is set."""
    load_plugin().limits("strict on")
    ctx, ready = load_plugin(wait=False), threading.Event()
    fingerprint = running_build.fingerprint
    monkeypatch.setattr(running_build, "fingerprint", lambda source: ready.wait(30) and fingerprint(source))
    return ctx, ready


def test_a_single_turn_that_outruns_it_is_logged_and_gets_a_checked_card(slow, home, capsys):
    ctx, ready = slow
    assert ctx.play(turn_hooks(PAGE, SEARCH), settle=False) == ("Done.", {})
    assert capsys.readouterr().err == ""
    ready.set()
    ctx.registration.finish()
    card = " ".join(capsys.readouterr().err.split())
    assert ("2 limits hit" in card, "nchecked" in card, "Offcuts told the model" in card) == (True, False, False)
    assert [hit.outcome for hit in Ledger(home).hits(["session"])] == ["shown", "shown"]


def test_a_sheet_that_missed_the_prompt_goes_with_the_next_message(slow):
    ctx, ready = slow
    assert ctx.section({"session_id": "session"}) == ""
    ctx.play(turn_hooks(PAGE, platform="tui"), settle=False)
    ready.set()
    ctx.registration.loader.start().result()
    begin, *rest = turn_hooks(platform="tui", turn="second")
    assert ctx.hooks["pre_llm_call"](**begin[1])["context"].startswith("Tool limits, as measured on Hermes 0.19.0")
    assert "1 limit hit last turn" in ctx.play(rest)[0]
    assert ctx.hooks["pre_llm_call"](**begin[1]) is None


def test_a_hard_exit_after_shutting_logging_down_loses_no_hit(home):
    script = """
import logging, os, time
from offcuts.plugin.store.ledger import Ledger
from offcuts.plugin.registration import Registration
from support import Context, result_of, turn_hooks
save = Ledger.save
Ledger.save = lambda *arguments: time.sleep(0.1) or save(*arguments)
Registration(ctx := Context()).register()
ctx.play(turn_hooks(result_of("web-head-tail", "60,000 chars")), settle=False)
logging.shutdown()
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT / "tests", check=True, capture_output=True)
    assert Ledger(home).size() == 1


def test_loading_starts_once_the_process_shows_that_it_will_run_turns():
    wanted, loading = threading.Event(), threading.Event()
    Loader(loading.set).start_when(wanted.is_set)
    assert not loading.wait(0.1)
    wanted.set()
    assert loading.wait(10)


def test_a_loading_that_failed_holds_nothing_back():
    loader = Loader(lambda: 1 / 0)
    loader.start().exception()
    with pytest.raises(ZeroDivisionError):
        loader.call(print)


@pytest.mark.skipif(sys.platform != "linux", reason="only there does the rig fork")
def test_a_fork_waits_for_the_loading():
    script = """
import os, time
from offcuts.plugin.loading import Loader
loader = Loader(lambda: time.sleep(0.2) or "loaded")
loader.start()
os._exit(os.waitstatus_to_exitcode(os.wait()[1]) if os.fork() else loader.loaded != "loaded")
"""
    assert subprocess.run([sys.executable, "-P", "-c", script], check=False).returncode == 0
