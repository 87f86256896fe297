"""What the view makes of made-up turns. conformance/tests/test_view.py holds it to the dye of real ones."""

import json
import os
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forgery import Place
from offcuts.commands.shared.extents import how_to_get_the_rest, in_words, sources_called
from offcuts.conformance.judging.replay import replay
from offcuts.detectors.policy import cause_of
from offcuts.detectors.registry import all_rules
from offcuts.detectors.tracking.view import printed, view
from offcuts.detectors.tracking.view.placing import Allowance, place
from offcuts.detectors.tracking.view.sources import extent_of
from offcuts.detectors.tracking.view.spans import LINE, lines, union, whole_units, within, without
from offcuts.host.machine import Disk, Machine
from support import NEWEST, REPACKAGED, recorded, result_of, turn_hooks, turn_of

LINES = [f"    value_{number} = compute({number})  # step {number}" if number % 9 else "" for number in range(1, 2_631)]
TEXT = "\n".join(LINES) + "\n"
SIZE = len(TEXT)
HERE = Place(files={"big.py": TEXT})


def page(first, count, path="big.py", size=SIZE):
    rows = LINES[first - 1 : first - 1 + count]
    content = "\n".join(f"{number}|{row}" for number, row in enumerate(rows, first))
    result = {
        "content": content,
        "total_lines": len(LINES),
        "file_size": size,
        "truncated": first + count <= len(LINES),
    }
    return "read_file", {"path": path, "offset": first}, result


def shell(command, output, status=0):
    return "terminal", {"command": command}, {"output": output, "exit_code": status, "error": None}


def cut_output(command, text):
    notice = f"\n\n... [OUTPUT TRUNCATED - {len(text) - 50_000} chars omitted out of {len(text)} total] ...\n\n"
    return shell(command, text[:20_000] + notice + text[-30_000:].rstrip())


def saw(name, turn, machine=HERE):
    (source,) = sources_called(name, turn.conversation.view)
    return in_words(source, machine, pages_may_be_summaries=False)


def missing(name, turn):
    (source,) = sources_called(name, turn.conversation.view)
    return extent_of(source).missing


def test_a_script_that_prints_one_sentence_does_not_follow_up_one_that_printed_150_kb():
    """Field report 21."""
    other = (
        "execute_code",
        {"code": "print('The data looks fine to me.')"},
        {"status": "success", "output": "The data looks fine to me.\n"},
    )
    (finding,) = turn_of(result_of("script-stdout-cut", "printed: 200,000 chars"), other).findings
    assert not finding.followed_up


def test_two_commands_are_two_causes_and_one_command_is_one():
    """Field report 22."""
    tests, log, again = turn_of(
        *(cut_output(command, TEXT) for command in ("pytest", "cat app.log", "pytest"))
    ).findings
    assert (tests.source, log.source) == ("pytest", "cat app.log")
    assert cause_of(tests) == cause_of(again) != cause_of(log)


def test_pages_add_up():
    """Field report 23."""
    pages = [page(1, 1_000), page(1_001, 1_000, "./big.py"), page(2_001, 1_000, "/work/big.py")]
    two = turn_of(*pages[:2])
    assert saw("big.py", two) == "big.py: the model has 2,000 of 2,630 lines (76%). Missing: lines 2,001 to 2,630."
    assert how_to_get_the_rest(*two.conversation.view) == "Read lines 2,001 to 2,630 of big.py, in pages."
    assert [finding.followed_up for finding in two.findings] == [True, False]
    three = turn_of(*pages)
    assert saw("BIG.py", three) == "big.py: the model has all of it, 2,630 lines."
    assert all(finding.followed_up for finding in three.findings)


def test_a_page_that_is_fetched_again_whole_is_whole():
    """Field report 23."""
    tool, arguments, _ = cut = result_of("web-head-tail", "with a saved copy: 60,000 chars")
    text = recorded("web-head-tail", "with a saved copy: 60,000 chars")[1].web.pages[arguments["urls"][0]].text()
    assert "14,879 of 60,000 chars (25%). Missing: chars 11,201 to 56,321." in saw("example.test", turn_of(cut))
    turn = turn_of(
        cut, (tool, arguments | {"char_limit": 70_000}, {"results": [{"url": arguments["urls"][0], "content": text}]})
    )
    assert saw("example.test/article", turn).endswith("the model has all of it, 60,000 chars.")
    assert turn.findings[0].followed_up


@pytest.mark.parametrize("stub", [True, False], ids=["emptied", "summarised away"])
def test_what_a_compaction_took_is_gone(stub):
    """Field report 24."""
    hooks = turn_hooks(page(1, 60), shell("ls", "big.py"))
    history = json.loads(json.dumps(hooks[-2][1]["conversation_history"]))
    history[2]["content"] = "[read_file] read big.py from line 1 (2,301 chars)"
    history[1:3] = (
        history[1:3] if stub else [{"role": "user", "content": "[CONTEXT COMPACTION — REFERENCE ONLY] A summary."}]
    )
    later = [["pre_llm_call", hooks[0][1] | {"conversation_history": history, "turn_id": "later"}]]
    turn = replay([*hooks, *later], all_rules().values(), Machine()).turns[-1]
    assert saw("big.py", turn) == "big.py: 60 lines were read, and are gone."
    assert saw("ls", turn) == 'The output of "ls": the model has all of it, 6 chars.'


@pytest.mark.parametrize(
    "change", [page(1, 10, size=len(TEXT) + 1), ("patch", {"path": "big.py"}, {"success": True})], ids=["size", "patch"]
)
def test_a_file_that_changes_starts_again(change):
    turn = turn_of(page(1, 2_000), change, page(1, 10, size=len(TEXT) + 1))
    assert missing("big.py", turn) == [(11, 2_630)]


def test_two_files_of_one_name_are_two_sources():
    turn = turn_of(page(1, 500, "a/big.py"), page(501, 500, "b/big.py"))
    assert (missing("a/big.py", turn), missing("b/big.py", turn)) == ([(501, 2_630)], [(1, 500), (1_001, 2_630)])


@pytest.mark.parametrize("other", ["old/big.py", "FOLDER/old/big.py"])
def test_a_file_in_a_subfolder_is_another_source(other, tmp_path):
    (tmp_path / "old").mkdir()
    for name in ("big.py", "old/big.py"):
        (tmp_path / name).write_text(TEXT)
    other = other.replace("FOLDER", str(tmp_path))
    write = ("write_file", {"path": other}, {"bytes_written": SIZE})
    turn = turn_of(
        page(1, 500), write, page(501, 2_130, other), page(1, 9, str(tmp_path / "big.py")), machine=Disk(tmp_path)
    )
    assert [extent_of(source).missing for source in sources_called("big.py", turn.conversation.view)] == [
        [(501, 2_630)],
        [(1, 500)],
    ]
    assert not turn.findings[0].followed_up
    assert len(sources_called("old/big.py", turn.conversation.view)) == 1


def test_a_file_that_was_patched_is_told_as_it_was_read():
    patch = ("patch", {"path": "big.py"}, {"success": True})
    assert (
        saw("big.py", turn_of(page(1, 2_630), patch, patch))
        == "big.py: the model has all of it, 2,630 lines. The file has changed since."
    )


def test_an_edit_that_keeps_the_size_is_told(tmp_path):
    class Live(Disk):
        def now(self):
            return 1_000.0

    (file := tmp_path / "big.py").write_text(TEXT)
    turn = turn_of(page(1, 2_630), machine=Live(tmp_path))
    assert "written to since" in saw("big.py", turn, Disk(tmp_path))
    os.utime(file, (900, 900))
    assert "written to since" not in saw("big.py", turn, Disk(tmp_path))


def test_a_read_past_the_end_gives_no_size():
    result = {"content": "5000|", "total_lines": 2_630, "file_size": SIZE, "truncated": False}
    assert missing("big.py", turn_of(("read_file", {"path": "big.py", "offset": 5_000}, result))) == [(1, 2_630)]


def test_a_read_that_is_no_longer_json_still_happened():
    turn = turn_of(("read_file", {"path": "big.py"}, json.dumps(page(1, 500)[2])[:300]))
    assert "may have some of it" in saw("big.py", turn)


def numbered(first, last, form):
    return "\n".join(form.format(number, LINES[number - 1]) for number in range(first, last + 1))


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("sed -n 501,700p big.py", numbered(501, 700, "{1}").strip()),
        ("cat -n big.py | sed -n 501,700p", numbered(501, 700, "{0:6}\t{1}").strip()),
        ("grep -Hn '' big.py | sed -n 501,700p", numbered(501, 700, "big.py:{0}:{1}")),
        ("echo A heading; sed -n 501,700p big.py", "A heading\n" + numbered(501, 700, "{1}")),
    ],
)
def test_what_a_command_prints_of_a_file_is_placed_by_its_content(command, output):
    turn = turn_of(page(1, 500), shell(command, output), machine=HERE)
    assert missing("big.py", turn) == [(701, 2_630)]
    assert turn.findings[0].followed_up


@pytest.mark.parametrize("output", ["2630 big.py", numbered(1, 50, "{1}"), "compute", ""])
def test_a_command_that_names_the_file_and_prints_none_of_the_gap_is_no_follow_up(output):
    turn = turn_of(page(1, 500), shell("sed -n 501,700p big.py", output), machine=HERE)
    assert missing("big.py", turn) == [(501, 2_630)]
    assert not turn.findings[0].followed_up


@pytest.mark.parametrize(
    ("name", "command"),
    [("big (1).py", 'tail "big (1).py"'), ("my big.py", "tail my\\ big.py"), ("big.py", "tail b*.py")],
)
def test_a_file_is_named_as_a_shell_would(name, command):
    turn = turn_of(page(1, 500, name), shell(command, numbered(2_621, 2_630, "{1}")), machine=Place(files={name: TEXT}))
    assert missing(name, turn) == [(501, 2_620)]


def test_a_recursive_search_names_the_file_in_its_output():
    output = "\n".join(["./other.py:7:something else entirely"] * 5 + [numbered(601, 602, "./big.py:{0}:{1}")])
    assert missing("big.py", turn_of(page(1, 500), shell("grep -rn step", output), machine=HERE)) == [
        (501, 600),
        (603, 2_630),
    ]


def test_what_a_command_printed_before_the_first_read_counts_and_is_no_follow_up():
    turn = turn_of(shell("head -300 big.py", numbered(1, 300, "{1}")), page(301, 200), machine=HERE)
    assert (missing("big.py", turn), turn.findings[0].followed_up) == ([(501, 2_630)], False)


def test_what_a_command_of_an_earlier_turn_printed_is_left_unknown():
    hooks = [*turn_hooks(shell("head -300 big.py", numbered(1, 300, "{1}"))), *turn_hooks(page(301, 200), turn="next")]
    hooks = [
        [hook, payload] for hook, payload in hooks if "conversation_history" not in payload or hook == "pre_llm_call"
    ]
    assert "at least 200 of" in saw("big.py", replay(hooks, all_rules().values(), HERE).turns[-1])


@pytest.mark.parametrize(
    "layout", [lambda line: json.dumps(json.loads(line), indent=2), lambda line: textwrap.fill(line, 50)]
)
def test_a_long_line_that_is_printed_in_another_layout_is_a_follow_up_without_ranges(layout):
    line = json.dumps([{"id": f"user{number}", "active": True} for number in range(1_000, 1_400)])
    result = {
        "content": f"1|{line[:2_000]}... [truncated]",
        "total_lines": 1,
        "file_size": len(line) + 1,
        "truncated": False,
    }
    read, here = ("read_file", {"path": "data.json"}, result), Place(files={"data.json": line + "\n"})
    turn = turn_of(read, shell("jq . data.json", layout(line)), machine=here)
    assert (turn.findings[0].followed_up, "cannot be shown" in saw("data.json", turn, here)) == (True, True)
    start = json.dumps(json.loads(line)[:20], indent=2)
    assert not turn_of(read, shell("jq '.[:20]' data.json", start), machine=here).findings[0].followed_up


def test_a_line_that_repeats_is_placed_by_its_number_or_not_at_all():
    text = "".join(f"def step_{number}():\n    return the_result\n" for number in range(10))
    assert place("8:    return the_result\n14:    return the_result", text, Allowance(10**7)) == (
        [lines(8, 1), lines(14, 1)],
        True,
    )
    assert place("14:    return the_result\n8:    return the_result", text, Allowance(10**7)) == (
        [lines(8, 1), lines(14, 1)],
        True,
    )
    assert place("def step_7():\ndef step_1():", text, Allowance(10**7)) == ([lines(3, 1), lines(15, 1)], True)
    assert place("    return the_result", text, Allowance(10**7)) == ([], False)
    assert place("a,row,that,repeats\n" * 90, "a,row,that,repeats\n" * 100, Allowance(10**7)) == ([], False)


def test_a_cut_cat_is_followed_up_by_reading_its_middle():
    cat = cut_output("cat big.py", TEXT)
    ((first, last),) = missing("big.py", turn_of(cat, machine=HERE))
    assert (first, last) == (TEXT[:20_000].count("\n") + 1, TEXT[:-30_000].count("\n") + 1)
    assert not turn_of(cat, page(1, 100), machine=HERE).findings[0].followed_up
    assert turn_of(cat, page(first, 100), machine=HERE).findings[0].followed_up


def test_work_past_a_turns_allowance_is_left_unknown(monkeypatch):
    monkeypatch.setattr(printed, "CHARS_A_TURN", len(TEXT) - 1)
    turn = turn_of(page(1, 500), shell("sed -n 501,700p big.py", numbered(501, 700, "{1}")), machine=HERE)
    assert "at least 500 of 2,630 lines (19%). Which ranges it has cannot be shown" in saw("big.py", turn)
    assert not turn.findings[0].followed_up


def test_in_a_live_turn_the_allowance_also_ends_with_its_time():
    allowance = Allowance(10**9)
    allowance.until = 1e-9
    assert place("a line that is not in the file\n" + numbered(501, 502, "{1}"), TEXT, allowance) == ([], False)


def test_a_large_file_is_read_once_however_many_commands_name_it():
    text, opened = "".join(f"{number},a row of a large table\n" for number in range(240_000)), []

    class Counting(Place):
        def open(self, path):
            opened.append(path)
            return super().open(path)

    commands = [
        shell(f"python stats.py {number} big.csv", f"the mean of column {number} is 4.5\n" * 300)
        for number in range(10)
    ]
    turn_of(page(1, 500, "big.csv", len(text)), *commands, machine=Counting(files={"big.csv": text}))
    assert opened == ["big.csv"]
    allowance = Allowance(1_000_000)
    assert place("a line that is not in the table\n" * 300, text, allowance) == ([], False)
    assert allowance.left > -len(text) - 10_000


def test_a_result_that_another_plugin_changed_is_not_claimed():
    hooks = json.loads(json.dumps(turn_hooks(page(1, 60))))
    for _, payload in hooks:
        for row in payload.get("conversation_history", [])[2:3]:
            row["content"] = row["content"].replace("compute", "***")
    (turn,) = replay(hooks, all_rules().values(), Machine()).turns
    assert "cannot be shown" in saw("big.py", turn)


@pytest.mark.parametrize("build", [NEWEST, REPACKAGED])
def test_a_line_that_was_cut_is_not_counted_as_seen(build):
    turn = turn_of(result_of("long-line-clamp", "8,000 chars", build))
    assert saw("data.json", turn).endswith("Missing: line 1. Of 1 line, only a part arrived.")


def test_a_workbook_is_followed_up_by_a_program_and_not_by_a_listing():
    run, case = recorded("workbook-loss", "rows: 20,000 rows")
    machine, calls = (
        Place(files={"book.xlsx": case.files["book.xlsx"].content()}),
        [result_of("workbook-loss", "rows: 20,000 rows")],
    )
    assert run["truth"][0]["lost"]
    assert (
        not turn_of(*calls, shell("ls -l book.xlsx", "-rw- 1141220 book.xlsx"), machine=machine).findings[0].followed_up
    )
    assert turn_of(*calls, shell("python total.py book.xlsx", "20000 rows"), machine=machine).findings[0].followed_up


def test_the_view_is_bounded_and_knows_when_it_has_forgotten(monkeypatch):
    monkeypatch.setattr(view, "MOST_SOURCES", 5)
    held = turn_of(*(page(1, 10, f"file{number}.py") for number in range(30))).conversation.view
    assert ([source.name.label for source in held], held.complete) == ([f"file{n}.py" for n in range(25, 30)], False)


spans = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=6)


def positions(some):
    return {at for start, end in some for at in range(start, end)}


@given(spans, spans)
def test_spans_behave_as_sets(one, other):
    assert positions(union([*one, *other])) == positions(one) | positions(other)
    assert positions(without(union(one), union(other))) == positions(one) - positions(other)
    assert positions(within(union(one), union(other))) == positions(one) & positions(other)


@given(st.integers(1, 2_600), st.integers(3, 30))
def test_any_run_of_lines_is_placed_where_it_stands(first, count):
    ((start, end),) = whole_units(place(numbered(first, first + count - 1, "{1}"), TEXT, Allowance(10**7)).spans, LINE)
    assert [row for row in LINES[start:end] if row] == [row for row in LINES[first - 1 : first - 1 + count] if row]
