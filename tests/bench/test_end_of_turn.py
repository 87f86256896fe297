"""How long the end of a turn with a card holds Hermes up, beside one commit to the ledger."""

import contextlib
import sqlite3
import statistics
import time

import pytest

from offcuts.plugin.cards import card_sender
from offcuts.plugin.store.ledger import Ledger
from support import result_of, turn_hooks

PAGE = result_of("web-head-tail", "60,000 chars")
TURNS = 40
RECALL_SECONDS = card_sender.RECALL_SECONDS


def milliseconds(action):
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1_000


@pytest.mark.parametrize("ledger", ["free", "locked"])
def test_the_end_of_a_turn(ledger, load_plugin, home, monkeypatch):
    monkeypatch.setattr(card_sender, "RECALL_SECONDS", RECALL_SECONDS)
    Ledger(home).save([])
    commit = min(milliseconds(Ledger(home).prove_writable) for _ in range(5))
    ctx, ends = load_plugin(), []
    with contextlib.closing(sqlite3.connect(Ledger(home).path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE" if ledger == "locked" else "SELECT 1")
        for number in range(TURNS):
            hooks = turn_hooks(PAGE, platform="tui", session=f"session {number}")
            ctx.play(hooks[:-2], settle=False)
            time.sleep(0.05)  # the model answers
            ends.append(milliseconds(lambda hooks=hooks: ctx.play(hooks[-2:], settle=False)))
    ctx.registration.runtime.finish(30)
    print(
        f"\nledger {ledger}: first turn {ends[0]:.1f} ms, then {statistics.median(ends[1:]):.1f} ms as a rule and "
        f"{max(ends[1:]):.1f} ms at most; one commit {commit:.1f} ms"
    )
    assert Ledger(home).size() == TURNS
