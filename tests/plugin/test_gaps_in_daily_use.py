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


def test_nothing_is_fetched_from_a_file_that_was_overwritten(ctx, turn, path):
    card = turn("Fix it.", read(path), ("write_file", {"path": str(path), "content": "a"}, {}))
    assert "Fix: compare the file with its earlier version" in card
    assert all("is gone from it" in flat(ctx.limits(f"{command} 1")) for command in ("more", "lost"))


BODY = ["def basicConfig(force):", "    for handler in root.handlers:", "        close(handler)", "    raise KeyError"]


@pytest.fixture
def module(path):
    path.write_text("\n".join([*ROWS[:550], *BODY, *ROWS[550:]]) + "\n")
    return path


def search(path, lines):
    matches = [{"path": str(path), "line": line, "content": BODY[line - 551]} for line in lines]
    return "search_files", {"pattern": "basicConfig"}, {"total_count": len(matches), "matches": matches}


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(("found", "has_a_card"), [([551], True), (range(551, 555), False)])
def test_a_search_that_finds_only_a_definitions_first_line_fills_no_gap(turn, module, is_first, found, has_a_card):
    module.write_text("\n".join([*ROWS[:549], "def other(): ...", *BODY]) + "\n")
    calls = [search(module, found), read(module)]
    assert ("`basicConfig`" in turn("What does basicConfig do?", *calls[:: 1 if is_first else -1])) is has_a_card


@pytest.mark.parametrize(("other", "has_a_card"), [("from table import basicConfig", True), (BODY[0], False)])
def test_another_file_answers_only_if_it_defines_the_name(turn, module, other, has_a_card):
    (neighbour := module.with_name("other.py")).write_text(f"{other}\n    pass\n")
    assert bool(turn("What does basicConfig do?", read(neighbour), read(module))) is has_a_card


def test_a_name_in_lower_case_finds_its_definition(turn, module):
    assert "`basicConfig` is only in the part that was cut, line 551." in turn("what does basicconfig do", read(module))


@pytest.mark.parametrize(
    ("message", "has_a_card"),
    [
        ("How do I catch a KeyError in my script?", False),
        ("Where does table.py raise KeyError?", True),
        ("What is `row_590`?", True),
        ("Why should I close a handler?", False),
    ],
)
def test_a_later_turn_is_about_a_file_only_for_a_name_of_its_own(turn, module, message, has_a_card):
    turn("Change `row_7`.", read(module))
    assert bool(turn(message)) is has_a_card


def test_one_place_gets_one_card(turn, module):
    asked = "What does basicConfig do?"
    assert [bool(turn(asked, *calls)) for calls in ([read(module)], [read(module)], [])] == [True, False, False]
    assert turn("What is `row_590`?")


def test_muting_a_hit_says_what_it_did(ctx, turn, module):
    turn("What does basicConfig do?", read(module))
    assert "table.py, in any session. `/limits unmute 1` undoes that" in flat(ctx.limits("mute 1"))
    assert "now muted)" in flat(ctx.limits(""))
    assert flat(ctx.limits("unmute 1")).startswith("Cards are back for read-page on ")
    assert "muted" not in ctx.limits("")


@pytest.mark.parametrize(
    ("pattern", "named"),
    [("def main", "`def main` in src:"), ("token=hunter2", "`token=…` in src:"), ("@all `x`", "`_all _x_` in src:")],
)
def test_a_search_is_named_by_its_pattern_without_a_secret_or_a_mention(ctx, turn, home, pattern, named):
    matches = [{"path": "src/a.py", "line": line, "content": "found"} for line in range(1, 51)]
    turn("Look.", ("search_files", {"pattern": pattern, "path": "src"}, {"total_count": 50, "matches": matches}))
    assert f"search_files · {named}" in flat(ctx.limits(""))
    stored = [each.read_bytes() for each in (home / "plugin-data/offcuts").iterdir() if each.is_file()]
    assert stored
    assert not any(pattern.encode() in each for each in stored)


@pytest.mark.parametrize(
    ("words", "answer"),
    [("release", "skill release"), ("skill: relase", "no skill of that name"), ("file: nope.md", "no such file")],
)
def test_a_pin_looks_for_what_it_names(ctx, turn, home, words, answer):
    (folder := home / "skills" / "work" / "release").mkdir(parents=True)
    (folder / "SKILL.md").touch()
    turn("Hello.")
    assert answer in flat(ctx.limits(f"pin {words}"))


def test_an_output_that_another_plugin_may_have_shortened_is_not_called_whole(ctx, turn, monkeypatch):
    turn("Look.", ("terminal", {"command": "make"}, {"output": "built", "exit_code": 0}))
    assert "all of it" in ctx.limits("view")
    monkeypatch.setattr(ctx.registration.runtime.machine, "plugins_on", lambda _: ["squeeze"])
    for command in ("view", "saw make"):
        assert "5 chars, after the plugin squeeze, which may have shortened it" in flat(ctx.limits(command))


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
