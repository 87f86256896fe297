"""Which source a call is about, and what its result holds of it."""

import json

import pytest

from offcuts.detectors.events import ToolResult
from offcuts.detectors.tracking.view.pieces import LONGEST_LABEL, named, names_in, pieces_of, write_of
from offcuts.detectors.tracking.view.sources import Kind, Name
from offcuts.detectors.tracking.view.spans import lines
from offcuts.host.machine import Machine


def result(tool, returned="", **arguments):
    return ToolResult(
        tool, "call", arguments, returned if isinstance(returned, str) else json.dumps(returned), Machine()
    )


def held(call):
    """The label, the total and the ranges of each piece."""
    return [(each.name.label, each.total, each.spans and list(each.spans)) for each in pieces_of(call)]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (result("read_file", path="./a.py"), Name(Kind.FILE, "a.py")),
        (result("web_extract", urls=["https://a.test"]), Name(Kind.PAGE, "https://a.test")),
        (result("execute_code", code=" print(1)\n"), Name(Kind.SCRIPT, "print(1)")),
        (result("terminal", command="make"), Name(Kind.COMMAND, "make")),
        (result("process", {"command": "make"}, session_id="proc_1"), Name(Kind.COMMAND, "make")),
        (result("process", session_id="proc_1"), Name(Kind.COMMAND, "proc_1")),
        (result("terminal", session_id="proc_1"), Name(Kind.RESULT, "terminal proc_1")),
        (result("robot", command="walk"), Name(Kind.RESULT, "robot walk")),
        (result("search_files", pattern="x", path="src"), Name(Kind.SEARCH, "x in src", "content ")),
        (result("search_files", pattern="x", target="files"), Name(Kind.SEARCH, "x in .", "names ")),
        (result("search_files", pattern="x", output_mode="count"), Name(Kind.SEARCH, "x in .", "count ")),
        (result("search_files", pattern="x", file_glob="*.py"), Name(Kind.SEARCH, "x in .", "content *.py")),
    ],
)
def test_the_source_that_a_call_asks_for(call, name):
    assert names_in(call) == [name]


def test_two_long_commands_that_open_alike_are_two_sources():
    one, other = (named(Kind.COMMAND, "x" * LONGEST_LABEL + end) for end in "ab")
    assert one != other
    assert one.label == other.label == "x" * LONGEST_LABEL


@pytest.mark.parametrize(
    ("call", "label"),
    [(result("memory", target="user"), "a write to user"), (result("patch", path="./a.py"), "a write to a.py")],
)
def test_a_write_is_named_after_its_place(call, label):
    assert write_of(call).label == label


@pytest.mark.parametrize(
    ("call", "pieces"),
    [
        (result("other", '{"cut": "he'), [("other", 11, [(0, 11)])]),
        (result("terminal", '{"output": "he', command="make"), [("make", None, None)]),
        (result("terminal", "Refused.", command="make"), []),
        (result("terminal", {"error": "Refused."}, command="make"), []),
        (result("terminal", {"output": "done"}, command="make"), [("make", 4, [(0, 4)])]),
        (result("terminal", {"output": "Started", "pid": 7}, command="make"), []),
        (result("process", {"output": "done", "pid": 7, "command": "make"}), [("make", None, None)]),
        (result("read_file", {"content": "1|a", "total_lines": 9, "error": "Refused."}, path="a"), []),
        (result("read_file", {"content": "1|a\n2|b", "total_lines": 9}, path="a"), [("a", 9, [lines(1, 2)])]),
        (result("read_file", {"content": "", "total_lines": 0, "file_size": 5}, path="a"), [("a", 1, [])]),
        (result("web_extract", {"results": [{"url": "a.test", "content": "text"}]}), [("a.test", 4, [(0, 4)])]),
        (result("skill_view", {"content": "text"}, name="notes"), [("notes", 4, [(0, 4)])]),
        (result("search_files", {"total_count": 1, "files": ["a"]}, pattern="x", offset=5), [("x in .", 6, [(5, 6)])]),
        (
            result("search_files", {"total_count": 9, "counts": {"a": 9}}, pattern="x", output_mode="count"),
            [("x in .", 1, [(0, 1)]), ("x in .", 9, [])],
        ),
        (result("vision_analyze", {"analysis": "A cat."}, image_url="a.png"), [("a.png", 1, [])]),
        (result("vision_analyze", "[image]", image_url="a.png"), [("a.png", 1, None)]),
        (result("vision_analyze", "[image]", image_url="a.png", region=[0, 0, 9, 9]), [("a.png", 1, [])]),
        (result("memory", {"success": True}, action="add"), [("a write to memory", 1, [(0, 1)])]),
        (result("memory", {"success": True}, action="remove"), []),
    ],
)
def test_what_a_result_holds(call, pieces):
    assert held(call) == pieces


def test_a_page_of_a_file_keeps_its_text_and_the_files_size():
    (piece,) = pieces_of(result("read_file", {"content": "1|a", "total_lines": 9, "file_size": 50}, path="a"))
    assert (piece.text, piece.version) == ("1|a", 50)


@pytest.mark.parametrize(("status", "goes_further"), [("exited", True), ("running", False)])
def test_only_a_process_that_has_ended_follows_up_what_it_printed_before(status, goes_further):
    (piece,) = pieces_of(result("process", {"output": "done", "status": status}))
    assert piece.goes_further is goes_further


def test_a_visit_in_the_browser_is_a_visit_to_that_page():
    assert held(result("browser_navigate", {"success": True}, url="a.test"))[0] == ("a.test", None, None)


def test_only_a_stored_message_that_came_whole_is_held():
    messages = [{"id": 1, "content": "whole"}, {"id": 2, "content": "cu", "content_truncated": True}]
    assert held(result("session_search", {"messages": messages}))[1:] == [("stored message 1", 5, [(0, 5)])]
