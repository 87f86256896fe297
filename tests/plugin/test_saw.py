"""`saw`, where the plain answer would mislead."""

import json

import pytest

from offcuts.commands.main import main
from support import flat, turn_hooks, write_state_db

ROWS = [f"row_{number} = compute({number})" for number in range(1, 601)]
TEXT = "\n".join(ROWS) + "\n"


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "table.py").write_text(TEXT)
    return path


def read(path, first=1, last=500, size=None):
    content = "\n".join(f"{number}|{row}" for number, row in enumerate(ROWS[first - 1 : last], first))
    result = {"content": content, "total_lines": 600, "file_size": size or len(TEXT), "truncated": last < 600}
    return "read_file", {"path": str(path), "offset": first, "limit": last - first + 1}, result


def shell(command, output):
    return "terminal", {"command": command}, {"output": output, "exit_code": 0}


def cut_output(command):
    text = TEXT * 5
    notice = f"\n\n... [OUTPUT TRUNCATED - {len(text) - 50_000} chars omitted out of {len(text)} total] ...\n\n"
    return shell(command, text[:20_000] + notice + text[-30_000:])


def patch(path):
    return "patch", {"path": str(path)}, {"success": True}


def answer(ctx, words, *calls):
    ctx.play(turn_hooks(*calls))
    return flat(ctx.limits(words))


def test_what_was_read_before_a_patch_is_told_apart(load_plugin, path):
    said = answer(load_plugin(), "saw table.py", read(path), patch(path), read(path, 501, 600))
    assert "has 100 of 600 lines (17%). Missing: lines 1 to 500." in said
    assert "It also has the file as it was before a change: 500 of 600 lines (83%), without lines 501 to 600." in said


def test_of_several_earlier_versions_the_fullest_is_named(load_plugin, path):
    calls = read(path, 1, 600), patch(path), read(path, 1, 20), patch(path), read(path, 30, 40)
    assert "before a change: 600 of 600 lines" in answer(load_plugin(), "saw table.py", *calls)


def test_an_earlier_version_is_not_named_beside_the_whole_file(load_plugin, path):
    assert "before a change" not in answer(load_plugin(), "saw table.py", read(path), patch(path), read(path, 1, 600))


def test_the_output_of_a_command_is_not_taken_for_the_file_that_it_names(load_plugin):
    ctx = load_plugin()
    assert answer(ctx, "saw table.py", shell("wc -l table.py", "600")).startswith("No file tool read table.py.")
    assert ctx.limits("saw wc -l").startswith("The output of")


def test_the_sentence_to_paste_names_no_more_ranges(load_plugin, path):
    pages = [read(path, first, first + 9) for first in range(1, 400, 20)]
    assert answer(load_plugin(), "saw table.py", *pages).endswith(f"Read lines 11 to 600 of {path}, in pages.")


def test_an_output_in_an_unknown_form_is_not_counted(load_plugin):
    assert "may have some of it" in answer(load_plugin(), "saw make", shell("make", ["built", "done"]))


def test_each_cause_is_named_and_no_sentence_leaves_a_hole(load_plugin, path):
    tool, arguments, result = read(path)
    rows = result["content"].split("\n")
    ctx = load_plugin()
    said = answer(ctx, "saw table.py", (tool, arguments, result | {"content": "\n".join(rows[:100] + rows[200:])}))
    assert ("Rule read-page" in said, "Rule unexplained-loss" in said, "paste" in said) == (True, True, False)
    assert "cannot tell which lines hit 2 lacks" in flat(ctx.limits("lost 2"))


def test_history_does_not_call_whole_what_the_plugin_saw_lose_text(load_plugin, path, home, capsys):
    hooks = turn_hooks(shell(f"cat {path}", TEXT[:3_001]))
    messages = hooks[-2][1]["conversation_history"]
    write_state_db(home, {"session": messages, "other": messages})
    load_plugin().play(hooks)

    def is_certain(session):
        capsys.readouterr()
        assert main(["saw", "cat", "--session", session, "--json"]) == 0
        return json.loads(capsys.readouterr().out)["sources"][0]["certain"]

    assert (is_certain("session"), is_certain("other")) == (False, True)


def with_a_subagent(ctx, call, message="Go on.", *, is_announced=True):
    """The oldest builds name no turn, and open a subagent's as they do the user's."""
    opening, *rest = turn_hooks(("delegate_task", {"goal": "Read table.py."}, {"results": []}))
    child = turn_hooks(call, session="child", turn="child", platform="subagent" if is_announced else "cli")
    child[0][1]["user_message"] = message
    if not is_announced:
        for _, payload in child:
            payload |= {"turn_id": "", "task_id": "sa-0"}
        del child[0][1]["task_id"]
    ctx.play([opening, *child, *rest])


def test_a_subagent_that_opens_like_the_user_does_not_take_the_session_over(load_plugin, path):
    with_a_subagent(ctx := load_plugin(), read(path, 1, 600), is_announced=False)
    assert flat(ctx.limits("saw table.py")).startswith("No file tool read table.py.")


def test_the_cut_of_a_subagent_is_named_as_such(load_plugin):
    with_a_subagent(ctx := load_plugin(), cut_output("cat table.py"))
    assert "In a subagent · terminal · cat table.py" in flat(ctx.limits("saw table.py"))


def test_a_subagent_that_answers_at_once_still_has_its_gap_looked_into(load_plugin, path, capsys, monkeypatch):
    monkeypatch.setattr("offcuts.plugin.outgoing.inspect_gaps", lambda *_, **__: None)
    monkeypatch.setattr("offcuts.plugin.mending.inspector.WAITING_SECONDS", 10)
    with_a_subagent(load_plugin(), read(path), "What is row_550?")
    assert "`row_550` is only in the part that was cut" in flat(capsys.readouterr().err)
