"""Numbered hits, `lost`, `more` and pins. tests/live/test_mending.py proves on a real Hermes that the text arrives."""

import json
import re

import pytest

from offcuts.plugin.store.pins import Pin, drop_pins, load_pins, save_pins
from support import REPACKAGED, flat, result_of, turn_hooks, write_state_db

PAGE, LINE = result_of("web-head-tail", "60,000 chars"), result_of("long-line-clamp", "8,000 chars")
ROWS = [f"row_{number} = {number}" for number in range(1, 601)]
IN_A_CHAT = {"session_id": "session", "platform": "telegram"}


@pytest.fixture
def first_page(tmp_path):
    path = tmp_path / "table.py"
    path.write_text("\n".join([*ROWS[:-1], "last = '\x1b[2J'"]) + "\n")
    content = "\n".join(f"{number}|{row}" for number, row in enumerate(ROWS[:500], 1))
    result = {"content": content, "total_lines": 600, "file_size": path.stat().st_size, "truncated": True,
              "hint": "Use offset=501 to continue reading (showing 1-500 of 600 lines)"}  # fmt: skip
    return "read_file", {"path": str(path)}, result


def next_message(ctx):
    return (ctx.hooks["pre_llm_call"](session_id="session", turn_id="next", platform="cli") or {}).get("context", "")


def test_lost_shows_the_text_to_the_owner_alone_and_only_while_it_is_the_same(load_plugin, first_page, tmp_path):
    ctx = load_plugin()
    ctx.play(turn_hooks(first_page))
    text = ctx.limits("lost 1")
    assert ("501| row_501" in text, "row_500" in text, "\x1b" in text) == (True, False, False)
    assert "shown only in the CLI" in flat(ctx.limits("lost 1", **IN_A_CHAT))
    (tmp_path / "table.py").write_text("other\n" * 600)
    assert "its file has changed" in flat(ctx.limits("lost 1"))


def test_lost_goes_on_from_a_line(load_plugin, first_page):
    ctx, (tool, arguments, result) = load_plugin(), first_page
    ctx.play(turn_hooks((tool, arguments, result | {"content": "1|row_1 = 1"})))
    assert ctx.limits("lost").endswith("That leaves 399 lines. `/limits lost 1 202` shows them from line 202.")
    assert ctx.limits("lost 1 202").split("\n")[1] == "   202| row_202 = 202"
    assert ctx.limits("lost 1 601").endswith("It lacks nothing from line 601 on.")
    assert "and then a line's" in flat(ctx.limits("lost 1 end"))


def test_more_names_the_range_once_and_holds_none_of_the_text(load_plugin, first_page):
    ctx = load_plugin()
    ctx.play(turn_hooks(first_page))
    assert "With your next message" in ctx.limits("more")
    request = next_message(ctx)
    assert ("offset=501, limit=100" in request, "row_5" in request, next_message(ctx)) == (True, False, "")


def test_lost_and_more_work_after_a_resume(load_plugin, first_page, home, monkeypatch):
    load_plugin().play(hooks := turn_hooks(first_page))
    write_state_db(home, {"session": hooks[-2][1]["conversation_history"]})
    monkeypatch.setenv("HERMES_SESSION_ID", "session")
    resumed = load_plugin()
    assert "501| row_501" in resumed.limits("lost")
    resumed.play(turn_hooks(turn="resumed"))
    resumed.limits("more 1")
    assert "offset=501, limit=100" in next_message(resumed)


@pytest.mark.parametrize("word", ["lost", "more"])
def test_what_was_masked_on_purpose_stays_away(word, load_plugin):
    ctx = load_plugin()
    ctx.play(turn_hooks(result_of("secret-masked", "through the terminal: words that begin as keys do")))
    assert "on purpose" in flat(ctx.limits(f"{word} 1"))
    assert next_message(ctx) == ""


def test_a_hit_keeps_its_number_and_an_older_one_can_be_opened(load_plugin, monkeypatch):
    ctx = load_plugin()
    ctx.play(turn_hooks(PAGE))
    ctx.play(turn_hooks(*[LINE] * 14, turn="second"))
    assert ("[1] " in ctx.limits(), "[1] web_extract" in ctx.limits("all")) == (False, True)
    assert ctx.limits("1") == ctx.limits("last [1]") != ctx.limits("last")
    assert "no hit 99; its hits go up to 15" in flat(ctx.limits("more 99"))
    monkeypatch.setenv("HERMES_SESSION_ID", "session")
    assert load_plugin().limits("1").startswith("[1] web_extract")


def test_view_lists_a_page_once_and_a_file_by_the_end_of_its_path(load_plugin, first_page):
    ctx = load_plugin()
    ctx.play(turn_hooks(PAGE, first_page))
    rows = flat(ctx.limits("view"))
    assert ("page https://example.test/article: 14,879" in rows, "table.py: 500 of 600" in rows) == (True, True)
    assert (".md" in rows, first_page[1]["path"] in rows) == (False, False)


def test_mute_with_a_number_mutes_one_source_and_stores_no_name(load_plugin, capsys, home):
    ctx, other = load_plugin(), ("read_file", {"path": "other.json"}, LINE[2])
    ctx.play(turn_hooks(LINE))
    ctx.limits("mute 1")
    capsys.readouterr()
    load_plugin().play(turn_hooks(LINE, other, session="later"))
    card = capsys.readouterr().err
    assert ("data.json" in card, "other.json" in card) == (False, True)
    assert "data.json" not in (home / "plugin-data/offcuts/settings.json").read_text()


def test_no_advice_undoes_an_earlier_one(load_plugin, capsys):
    ctx = load_plugin()
    ctx.play(turn_hooks(LINE))
    shorter = json.loads(LINE[2]) | {"file_size": 5_000}
    ctx.play(turn_hooks(("read_file", {"path": "other.json"}, shorter), turn="second"))
    assert flat(capsys.readouterr().err).count("max_line_length 9000") == 2


@pytest.mark.parametrize(("build", "config", "warns"), [("0.19.0", "a: 1  # mine\n", True), ("0.19.0", "a: 1\n", False),
                                                        (REPACKAGED, "a: 1  # mine\n", False)])  # fmt: skip
def test_a_card_says_where_its_command_would_delete_comments(build, config, warns, load_plugin, capsys, home):
    (home / "config.yaml").write_text(config)
    load_plugin(build=build).play(turn_hooks(result_of("long-line-clamp", "8,000 chars", build)))
    card = flat(capsys.readouterr().err)
    assert ("hermes config set" in card, "deletes your comments" in card) == (True, warns)


def test_pins_are_listed_kept_within_their_budget_and_removed(load_plugin, first_page, home):
    ctx = load_plugin()
    ctx.play(turn_hooks())
    for words in ("Never push to main.", first_page[1]["path"], "skill: deploy"):
        ctx.limits(f"pin {words}")
    assert "of their 4,000 characters" in flat(ctx.limits("pin " + "word " * 800))
    assert [pin.kind for pin in load_pins(home, ["session"])] == ["text", "file", "skill"]
    assert "Never" not in ctx.limits("unpin 1")
    assert "name a pin by its number" in ctx.limits("unpin 7")
    assert ctx.limits("unpin all") == "Nothing is pinned in this session."
    assert list((home / "plugin-data/offcuts/pins").iterdir()) == []


def test_a_name_that_nothing_has_is_said_to_be_pinned_as_text(load_plugin, first_page):
    ctx = load_plugin()
    ctx.play(turn_hooks())
    replies = [flat(ctx.limits(f"pin {words}")) for words in ("docs/plna.md", first_page[1]["path"], "Be brief.")]
    assert ["it is pinned as text" in reply for reply in replies] == [True, False, False]


@pytest.mark.parametrize(("stored", "cause"), [('{"format": 2}', "newer Offcuts"), ("{", "cannot be read")])
def test_pins_that_cannot_be_read_are_left_as_they_are(stored, cause, load_plugin, home):
    ctx = load_plugin()
    ctx.play(turn_hooks())
    ctx.limits("pin One.")
    (path,) = (home / "plugin-data/offcuts/pins").iterdir()
    assert (json.loads(path.read_text())["format"], path.stat().st_mode & 0o777) == (1, 0o600)
    path.write_text(stored)
    assert cause in flat(ctx.limits("pin Two."))
    assert path.read_text() == stored


def test_pins_go_with_their_session(home):
    for name in ("kept", "../gone"):
        save_pins(home, [name], [Pin("text", name)])
    drop_pins(home, lambda names: set(names) - {"kept"})
    assert (load_pins(home, ["newer", "kept"]), load_pins(home, ["../gone"])) == ([Pin("text", "kept")], [])


def test_a_hint_that_points_at_the_wrong_line_is_put_right(load_plugin, tmp_path):
    copy, result = tmp_path / "copy.md", json.loads(PAGE[2][PAGE[2].index("{") : PAGE[2].rindex("}") + 1])
    page = result["results"][0]
    page["content"] = re.sub(r"/sandbox/\S+\.md", str(copy), page["content"])
    head = page["content"].partition("\n\n[...")[0]
    for rest, notes in (("\nA new line.", []), (" and its end.", [f"offset={head.count(chr(10)) + 1}, not"])):
        copy.write_text(head + rest)
        given = load_plugin().play(turn_hooks((*PAGE[:2], result)))[1].values()
        assert [found for each in given for found in re.findall(r"offset=\d+, not", each)] == notes
