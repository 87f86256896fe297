"""A comparison with the disk that takes longer than a turn waits for it."""

import threading

import pytest

from offcuts.detectors.engine import unexplained
from offcuts.plugin.store.ledger import Ledger
from support import flat, turn_hooks

TEXT = "".join(f"entry {number} of the table\n" for number in range(400))


@pytest.fixture
def disk(monkeypatch):
    """No comparison ends before this is set."""
    ready, compare = threading.Event(), unexplained.compare_with_disk
    monkeypatch.setattr(unexplained, "compare_with_disk", lambda read: ready.wait(10) and compare(read))
    yield ready
    ready.set()


@pytest.fixture
def call(tmp_path):
    """It brings a third of a file, and no marker."""
    (path := tmp_path / "table.txt").write_text(TEXT)
    return "terminal", {"command": f"cat {path}"}, {"output": TEXT[:3_001], "exit_code": 0}


@pytest.fixture
def ctx(load_plugin, disk, call, capsys):
    ctx = load_plugin()
    ctx.play(turn_hooks(call), settle=False)
    assert capsys.readouterr().err == ""
    disk.set()
    ctx.registration.runtime.chores.wait(10)
    return ctx


def test_the_next_turn_tells_the_loss(ctx, capsys):
    ctx.play(turn_hooks(turn="second"))
    card = flat(capsys.readouterr().err)
    assert "1 limit hit last turn" in card
    assert "table.txt" in card
    assert "No known limit explains it." in card
    assert "1 hit in this session" in ctx.limits("")


def test_the_loss_is_listed_before_another_turn(ctx):
    assert "unexplained-loss" in ctx.limits("")


def test_the_loss_is_logged_if_no_other_turn_comes(ctx, home):
    assert [(hit.rule, hit.outcome) for hit in Ledger(home).hits(["session"])] == [("unexplained-loss", "due")]


def test_a_turn_that_has_begun_meanwhile_takes_the_loss_once(load_plugin, disk, call, capsys):
    ctx, (opening, *rest) = load_plugin(), turn_hooks(turn="second")
    ctx.play([*turn_hooks(call), opening], settle=False)
    disk.set()
    ctx.registration.runtime.chores.wait(10)
    ctx.play(rest)
    assert flat(capsys.readouterr().err).count("table.txt") == 1
    assert "1 hit in this session" in ctx.limits("")
