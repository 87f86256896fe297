"""How long the end of a turn with a card holds Hermes up, beside one commit to the ledger."""

import contextlib
import gc
import logging
import sqlite3
import statistics
import time
from pathlib import Path

import pytest

from offcuts.plugin.cards import card_sender
from offcuts.plugin.store.ledger import Ledger
from support import flat, result_of, turn_hooks

PAGE = result_of("web-head-tail", "60,000 chars")
TURNS = 40
RECALL_SECONDS = card_sender.RECALL_SECONDS


def milliseconds(action):
    gc.collect()  # or a collection of the benchmark's own heap, with every recording in it, may land in the figure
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


def cut_read(number):
    page = "".join(f"{line}|{'word ' * 10}\n" for line in range(1, 501))
    result = {"content": page, "total_lines": 5_000, "file_size": 255_000, "truncated": True}
    return "read_file", {"path": f"file{number}.py"}, result


@pytest.mark.parametrize("reads", [0, 1, 30, 100, 300])
def test_the_end_of_a_turn_of_cut_reads(reads, load_plugin, home):
    """Each read stops at the end of a page, and ten commands that name other files follow."""
    ctx, ends = load_plugin(), []
    commands = [("terminal", {"command": f"wc other{number}.py"}, {"output": "5000"}) for number in range(10)]
    for number in range(9):
        hooks = turn_hooks(*map(cut_read, range(reads)), *commands, platform="tui", session=f"session {number}")
        ctx.play(hooks[:-2])
        ends.append(milliseconds(lambda hooks=hooks: ctx.play(hooks[-2:], settle=False)))
        ctx.registration.runtime.chores.wait(30)
    print(f"\n{reads} cut reads: {statistics.median(ends[1:]):.1f} ms as a rule, {max(ends):.1f} ms at most", end="")
    assert Ledger(home).size() == 9 * reads


@pytest.mark.parametrize("reads", [1, 8])
def test_the_end_of_a_turn_whose_reply_is_matched(reads, load_plugin, tmp_path, capfd):
    """Each read is the first page of a real module of 80 KB, and the reply has 2,000 characters of its last page."""
    source, calls = Path(logging.__file__).read_text(), []
    rows = source.splitlines()
    page = "".join(f"{number}|{row}\n" for number, row in enumerate(rows[:500], 1))
    for number in range(reads):
        (path := tmp_path / f"module{number}.py").write_text(source)
        result = {"content": page, "total_lines": len(rows), "file_size": path.stat().st_size, "truncated": True}
        calls.append(("read_file", {"path": str(path)}, result))
    ctx, ends = load_plugin(), []
    for number in range(9):
        hooks = turn_hooks(*calls, session=f"session {number}", turn=f"turn {number}")
        hooks[0][1]["user_message"], reply = "Does it quit neatly?", source[-4_000:-2_000]
        ctx.play(hooks[:-2])
        ctx.middleware({}, lambda _: time.sleep(1), f"session {number}", f"turn {number}")  # while the model writes
        ends.append(milliseconds(lambda hooks=hooks, reply=reply: ctx.play(hooks[-2:], reply, settle=False)))
        ctx.registration.runtime.chores.wait(30)
    assert "best fits this turn" in flat(capfd.readouterr().err)
    with capfd.disabled():
        print(f"\n{reads} matched reads: {statistics.median(ends[1:]):.1f} ms as a rule, {max(ends):.1f} ms at most")


def test_ten_commands_after_a_read_of_a_7_mb_file(load_plugin, tmp_path):
    """Every hook of the turn, because the commands are compared with the file as they come."""
    rows = [f"{number},item {number},{number * 7 % 1_000},a line of a large table" for number in range(160_000)]
    (table := tmp_path / "table.csv").write_text("\n".join(rows) + "\n")
    page = "".join(f"{number}|{row}\n" for number, row in enumerate(rows[:500], 1))
    result = {"content": page, "total_lines": len(rows), "file_size": table.stat().st_size, "truncated": True}
    commands = [
        ("terminal", {"command": f"grep -n 'item {number}' {table}"}, {"output": "\n".join(rows[number::9_000])})
        for number in range(600, 610)
    ]
    ctx, turns = load_plugin(), []
    for number in range(9):
        hooks = turn_hooks(("read_file", {"path": str(table)}, result), *commands, session=f"session {number}")
        turns.append(milliseconds(lambda hooks=hooks: ctx.play(hooks, settle=False)))
    reading = milliseconds(table.read_text)
    print(f"\nthe turn: {statistics.median(turns):.0f} ms, {max(turns):.0f} at most; one read {reading:.0f} ms", end="")
    assert "of 160,000 lines" in ctx.limits("saw table.csv")
