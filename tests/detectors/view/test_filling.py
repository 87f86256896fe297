"""How results, and what rules say of them, join the view."""

import json

import pytest

from forgery import Place
from offcuts.detectors.events import Row, ToolResult
from offcuts.detectors.tracking.view import printed
from offcuts.detectors.tracking.view.filling import Filler
from offcuts.detectors.tracking.view.lacks import Clipped, Missing, OnlyEnds, OutOfReach
from offcuts.detectors.tracking.view.pieces import file_named, output_of, result_of
from offcuts.detectors.tracking.view.sources import extent_of
from offcuts.detectors.tracking.view.spans import LINE, lines
from offcuts.detectors.tracking.view.view import View

ROWS = [f"this is the row with the number {number}." for number in range(1, 101)]
TEXT = "".join(f"{row}\n" for row in ROWS)
FILE = file_named("a.txt")


class Turn:
    def __init__(self, files=None):
        self.machine, self.calls = Place(files={"a.txt": TEXT} if files is None else files), 0
        self.view = View(self.machine)
        self.next()

    def next(self):
        self.filler = Filler(self.view, self.machine)

    def result(self, tool, returned, **arguments):
        self.calls += 1
        return ToolResult(tool, f"call {self.calls}", arguments, json.dumps(returned), self.machine)

    def call(self, tool, returned, *lacks, **arguments):
        self.filler.add_result(self.result(tool, returned, **arguments), lacks)

    def read(self, first=1, last=10, *lacks, path="a.txt"):
        self.call("read_file", page(first, last), *lacks, path=path, offset=first)

    def run(self, command, output):
        self.call("terminal", {"output": output}, command=command)

    def cut(self, command, head, tail, total=len(TEXT), copy=""):  # noqa: B008
        result = self.result("terminal", {"output": head + tail}, command=command)
        self.filler.add_result(result, [lack := OnlyEnds(output_of(result), head, tail, total, copy)])
        return lack

    def parts(self, name=FILE):
        return [part.spans for part in self.view.find(name).parts]


def page(first, last):
    content = "\n".join(f"{number}|{ROWS[number - 1]}" for number in range(first, last + 1))
    return {"content": content, "total_lines": len(ROWS), "file_size": len(TEXT)}


def rows(first, last):
    return "\n".join(ROWS[first - 1 : last])


FIRST_PAGE = [lines(1, 10)]
MATCHES = {"total_count": 1, "matches": [{"path": "a.txt", "line": 50, "content": ROWS[49]}]}


@pytest.mark.parametrize(
    ("tool", "returned", "arguments", "added"),
    [
        ("terminal", {"output": rows(50, 51)}, {"command": "sed -n 50,51p a.txt"}, [[lines(50, 2)]]),
        ("execute_code", {"output": rows(50, 51)}, {"code": "show('a.txt')"}, [[lines(50, 2)]]),
        ("other", {"output": rows(50, 51)} | MATCHES, {"command": "cat a.txt", "path": "a.txt"}, []),
        ("search_files", MATCHES, {}, [[lines(50, 1)]]),
        ("search_files", {"matches": [{"path": "a.txt", "line": 0, "content": "x"}]}, {}, []),
        ("search_files", {"matches": [{"path": "a.txt", "line": 50, "content": "x" * 500}]}, {}, []),
        ("terminal", {"output": rows(50, 51)}, {"command": "head *"}, []),
        ("terminal", {"output": rows(50, 51)}, {"command": "head ?.txt"}, []),
        ("terminal", {"output": f"b.txt:7:other\na.txt:50:{ROWS[49]}\nb.txt:60:{ROWS[59]}"}, {}, [[lines(50, 1)]]),
        ("terminal", {"output": f"b.txt:50:{ROWS[49]}"}, {"command": "diff a.txt b.txt"}, [[lines(50, 1)]]),
    ],
    ids=[
        "a command", "a script", "another tool", "a match", "no line", "a clipped match", "any name", "no star",
        "among other files' matches", "under another name",
    ],
)  # fmt: skip
def test_what_another_call_adds_to_a_file(tool, returned, arguments, added):
    turn = Turn()
    turn.read()
    turn.call(tool, returned, **arguments)
    assert turn.parts() == [FIRST_PAGE, *added]


def test_a_command_is_compared_only_with_a_file_whose_whole_name_it_has():
    turn = Turn({"my a.txt": TEXT})
    turn.read(path="my a.txt")
    turn.run("tail a.txt", rows(50, 51))
    assert turn.parts(file_named("my a.txt")) == [FIRST_PAGE]


def test_a_pattern_names_only_files():
    turn = Turn()
    turn.read()
    command = turn.cut("cat b.txt", "head", "tail").source
    turn.run("tail *.txt", rows(50, 51))
    assert len(turn.parts(command)) == 1


@pytest.mark.parametrize(
    ("command", "output", "is_an_earlier_turn", "last", "before"),
    [
        ("tail a.txt", rows(91, 100), False, 10, [[lines(91, 10)]]),
        ("tail a.txt", rows(91, 100), False, 100, []),
        ("tail b.txt", rows(91, 100), False, 10, []),
        ("tail a.txt", rows(91, 100), True, 10, [None]),
        ("tail b.txt", rows(91, 100), True, 10, []),
        ("wc a.txt", "100 a.txt", True, 10, []),
    ],
    ids=["placed", "then read whole", "another file", "in an earlier turn", "another file then", "only a count"],
)
def test_what_was_printed_before_the_first_read(command, output, is_an_earlier_turn, last, before):
    turn = Turn()
    turn.run(command, output)
    if is_an_earlier_turn:
        turn.next()
    turn.read(1, last)
    assert turn.parts() == [*before, [lines(1, last)]]


def test_commands_that_name_no_file_push_out_none_that_does():
    turn = Turn()
    turn.run("tail a.txt", rows(91, 100))
    for _ in range(printed.MOST_COMMANDS):
        turn.run("date", "today")
    turn.read()
    assert turn.parts() == [[lines(91, 10)], FIRST_PAGE]


@pytest.mark.parametrize(
    ("on_disk", "total"),
    [
        (TEXT, 100),
        (TEXT.rstrip(), 100),
        (f"Other{TEXT}", None),
        (f"{TEXT}Other", None),
        (TEXT[:300] + TEXT[-300:], None),
    ],
    ids=["the same", "without an ending", "another start", "another end", "another size"],
)
def test_a_file_is_a_cut_output_only_if_it_has_its_size_and_its_ends(on_disk, total):
    turn = Turn({"a.txt": on_disk})
    turn.cut("cat a.txt", TEXT[:300], TEXT[-300:])
    assert getattr(turn.view.find(FILE), "total", None) == total


def test_the_ends_of_an_output_count_once_for_a_file_that_was_read_before():
    turn = Turn()
    turn.read()
    turn.cut("cat a.txt", f"{rows(1, 20)}\n", rows(91, 100))
    assert turn.parts() == [FIRST_PAGE, [lines(1, 20), lines(91, 10)]]


def test_the_ends_of_an_output_count_for_its_saved_copy_though_some_of_that_was_read():
    turn = Turn()
    turn.read()
    turn.cut("make", f"{rows(1, 20)}\n", "", copy="a.txt")
    assert turn.parts() == [FIRST_PAGE, [lines(1, 20)]]


def test_a_file_that_has_changed_on_disk_is_not_compared():
    turn = Turn({"a.txt": f"A new first row.\n{TEXT}"})
    turn.read()
    turn.run("tail a.txt", rows(91, 100))
    assert turn.parts() == [FIRST_PAGE, None]


@pytest.mark.parametrize(("chars", "opened"), [(10**7, 1), (len(TEXT) - 1, 1), (0, 0)])
def test_a_file_is_opened_once_a_turn_and_read_only_within_the_allowance(chars, opened, monkeypatch):
    monkeypatch.setattr(printed, "CHARS_A_TURN", chars)
    turn, paths = Turn(), []
    monkeypatch.setattr(turn.machine, "open", lambda path: paths.append(path) or Place.open(turn.machine, path))
    turn.read()
    turn.run("tail a.txt", rows(91, 100))
    turn.run("sed -n 50,51p a.txt", rows(50, 51))
    assert len(paths) == opened


def test_a_file_larger_than_the_allowance_is_not_measured(monkeypatch):
    monkeypatch.setattr(printed, "CHARS_A_TURN", len(TEXT) - 1)
    turn = Turn()
    turn.cut("cat a.txt", TEXT[:300], TEXT[-300:])
    assert turn.view.find(FILE).total is None


@pytest.mark.parametrize(("output", "added"), [("20000 rows", [None]), ("1141220 a.txt", [])])
def test_a_listing_of_a_packed_file_is_none_of_its_content(output, added):
    turn = Turn()
    turn.read(1, 10, OutOfReach(FILE))
    turn.run("look a.txt", output)
    assert turn.parts() == [FIRST_PAGE, *added]


def test_a_line_that_one_result_lost_stays_in_another():
    turn = Turn()
    turn.read()
    turn.read()
    turn.filler.add_report(Clipped(FILE, [10], 5), "call 2")
    assert turn.parts() == [FIRST_PAGE, [(0, 9 * LINE + 5)]]


def test_a_report_that_something_is_missing_leaves_a_whole_file_whole():
    turn = Turn()
    turn.read(1, 100)
    turn.filler.add_report(Missing(FILE), "call 2")
    assert turn.view.find(FILE).whole


@pytest.mark.parametrize(
    ("tool", "returned", "arguments", "shown", "spans"),
    [
        ("read_file", page(1, 10), {"path": "a.txt"}, f"1|{ROWS[0]}\n2|this", [(0, LINE + 4)]),
        ("terminal", {"output": TEXT}, {"command": "make"}, TEXT[:50], [(0, 50)]),
    ],
)
def test_a_preview_holds_the_opening_of_what_its_result_did(tool, returned, arguments, shown, spans):
    turn = Turn()
    result = turn.result(tool, returned, **arguments)
    carried = turn.filler.add_result(result)
    turn.filler.settle(Row(shown, result, True, []), carried, OnlyEnds(result_of(result), shown), replaced=True)
    assert carried.parts[0][1].spans == spans


def test_a_stored_preview_of_a_plain_result_is_certain():
    turn = Turn()
    result = turn.result("other", {})
    preview = OnlyEnds(result_of(result), "head", total=100)
    turn.filler.settle(Row("head", result, False, []), turn.view.new_carrier("call 1"), preview, replaced=True)
    assert extent_of(turn.view.find(preview.source)).missing == [(5, 100)]


def test_a_gap_that_is_told_late_counts_from_its_own_call():
    turn = Turn()
    turn.read()
    turn.read(11, 20)
    (gap,) = turn.filler.gaps_for(Missing(FILE), "call 1")
    assert gap.shrank()


def test_a_copy_that_was_read_before_an_output_was_cut_is_no_follow_up():
    turn = Turn()
    turn.read(50, 60)
    lack = turn.cut("cat a.txt", TEXT[:300], TEXT[-300:])
    assert [gap.shrank() for gap in turn.filler.gaps_for(lack, "call 2")] == [False, False]


def test_a_preview_without_a_copy_has_one_gap():
    turn = Turn()
    preview = OnlyEnds(result_of(turn.result("other", {})), "head", total=100)
    turn.filler.add_report(preview, "call 1")
    assert [gap.source.name for gap in turn.filler.gaps_for(preview, "call 1")] == [preview.source]
