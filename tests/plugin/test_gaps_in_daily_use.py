"""A gap in a file that has secrets, or that the model goes on to edit."""

import pytest

from offcuts.commands.shared.gap_text import in_lines, only_there
from offcuts.detectors.gaps.relevance import Mention
from support import flat, turn_hooks

ROWS = [f"row_{number} = {number}" for number in range(1, 601)]
KEY, MASK = "KEY = sk-proj-Zq8xW3vB7nM1kL5jH9gF2dS4", "KEY = sk-pro...2dS4"


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "table.py").write_text("\n".join(ROWS) + "\n")
    return path


def read(path, first=1, last=500):
    rows = path.read_text().replace(KEY, MASK).splitlines()
    content = "\n".join(f"{number}|{row}" for number, row in enumerate(rows[first - 1 : last], first))
    result = {"content": content, "total_lines": len(rows), "file_size": path.stat().st_size}
    return "read_file", {"path": str(path), "offset": first}, result | {"truncated": last < len(rows)}


@pytest.fixture
def ctx(load_plugin):
    return load_plugin()


@pytest.fixture
def turn(ctx, capsys):
    """Plays the next turn of one conversation, and returns its card."""
    history = []

    def play(message, *calls):
        hooks = turn_hooks(*calls, turn=f"turn {len(history)}")
        for _, payload in hooks:
            if "conversation_history" in payload:
                payload["conversation_history"] = [*history, *payload["conversation_history"]]
        hooks[0][1]["user_message"], history[:] = message, hooks[-2][1]["conversation_history"]
        ctx.play(hooks)
        return flat(capsys.readouterr().err)

    return play


def test_a_masked_line_is_no_part_of_a_gap(ctx, turn, path):
    path.write_text("\n".join([*ROWS[:9], KEY, *ROWS[10:549], KEY, *ROWS[550:]]) + "\n")
    assert "Missing: lines 501 to 600." in turn("Summarise the whole file", read(path))
    assert ctx.limits("lost").split("\n")[1] == "   501| row_501 = 501"
    ctx.limits("more")
    assert "The model now has lines 501 to 600." in turn("Go on.", read(path, 501, 600))


@pytest.mark.parametrize("added", [3, 0, -3])
def test_a_gap_outlasts_the_models_own_patches(ctx, turn, path, added):
    patch = "patch", {"path": str(path)}, {"success": True}
    assert turn("Change `row_7`.", read(path)) == ""
    path.write_text("\n".join([*["# new"] * (3 + added), *ROWS[3:]]) + "\n")
    assert turn("Do it.", patch, patch) == ""
    assert turn("What is `row_500`?") == ""
    card = turn("What is `row_501`?")
    assert f"cut, line {501 + added}. Missing: lines {501 + added} to {600 + added}." in card
    assert f"{501 + added}| row_501" in ctx.limits("lost")


def test_what_was_read_between_two_patches_is_not_missing(turn, path):
    patch = "patch", {"path": str(path)}, {"success": True}
    turn("Change `row_7`.", read(path), patch, read(path, 501, 550), patch)
    assert "Missing: lines 551 to 600." in turn("What is `row_590`?")


@pytest.mark.parametrize("is_in_a_later_turn", [False, True])
@pytest.mark.parametrize(
    ("last_read", "result", "has_a_card"), [(550, {}, True), (600, {}, False), (550, {"error": "No."}, False)]
)
def test_a_file_that_is_overwritten_unseen_gets_one_card(turn, path, is_in_a_later_turn, last_read, result, has_a_card):
    calls = [read(path), read(path, 501, last_read), ("write_file", {"path": str(path), "content": "a"}, result)]
    cards = [turn("Fix it.", *calls[:2]), turn("Yes.", calls[2])] if is_in_a_later_turn else [turn("Fix it.", *calls)]
    assert ("wrote the whole file anew" in cards[-1], turn("Thanks.")) == (has_a_card, "")


@pytest.mark.parametrize(
    ("message", "why"),
    [
        ("What is the last entry in table.py?", "You asked about its end"),
        ("Rename `row` to `item` everywhere", "needs all of it"),
        ("How do I get the last line of a string?", ""),
        ("What's this file?", ""),
    ],
)
def test_what_a_message_needs(turn, path, message, why):
    card = turn(message, read(path))
    assert why in card if why else card == ""


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("DB_PASSWORD=Hunter2Swordfish", "DB_PASSWORD=…"),
        ("Staging ghp_A1b2C3d4E5f6G7h8I9j0", "Staging …"),
        ("postgres://admin:Tr0ub4dor@db/prod", "postgres://…"),
        ("Use Zq8xW3vB7nM1kL5jH9gF", "Use …"),
        ("TestHTTP2ServerPush", "TestHTTP2ServerPush"),
        ("test_utf8_and_base64_tokens", "test_utf8_and_base64_tokens"),
    ],
)
def test_a_card_shows_no_secret_that_stands_in_a_heading(name, shown):
    assert only_there(Mention(name, 9)).startswith(f"`{shown}` is only")


def test_of_many_ranges_the_longest_are_named():
    ranges = [(2, 2), (5, 6), (9, 9), (20, 22), (501, 5_000)]
    assert in_lines(ranges) == "lines 5 to 6, 20 to 22, 501 to 5,000 and 2 more ranges"
