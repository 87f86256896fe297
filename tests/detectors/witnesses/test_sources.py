"""A tool's result, held against the file that it was made from."""

import pytest

from forgery import Place
from offcuts.detectors.events import ToolResult
from offcuts.detectors.tracking.view.lacks import Missing, Unplaced
from offcuts.detectors.tracking.witnesses.sources import Read, compare_with_disk
from prose import lines, words

TEXT, START = lines(60), lines(20)


class Dated(Place):
    def changed_at(self, path):
        return 100


def loss_in(tool, arguments, result, files, *, since=None, has_moved=False):
    called = ToolResult(tool, "call", arguments, result, Dated(files=files))
    compared = compare_with_disk(Read(called, since, False, has_moved))
    return compared and compared.loss


@pytest.mark.parametrize(
    ("path", "on_disk", "output", "circumstances", "is_loss"),
    [
        ("a", TEXT, START, {}, True),
        ("a", TEXT, lines(5), {}, False),
        ("a", TEXT, f"{START} {words(70, 'b')}", {}, False),
        ("a", TEXT + "\0", START, {}, False),
        ("a", TEXT, START, {"has_moved": True}, False),
        ("/a", TEXT, START, {"has_moved": True}, True),
        ("a", TEXT, START, {"since": 101}, True),
        ("a", TEXT, START, {"since": 99}, False),
    ],
    ids=["cut", "too little alike", "much else", "binary", "elsewhere", "by its full path", "older", "changed since"],
)
def test_a_printed_file(path, on_disk, output, circumstances, is_loss):
    loss = loss_in("terminal", {"command": f"cat {path}"}, {"output": output}, {path: on_disk}, **circumstances)
    assert bool(loss) == is_loss


def page_loss(text, numbers, *, clip=None, **arguments):
    content = "\n".join(f"{number}|{text.splitlines()[number - 1][:clip]}" for number in numbers)
    return loss_in("read_file", {"path": "a"} | arguments, {"content": content, "file_size": len(text)}, {"a": text})


def test_a_page_is_held_against_the_lines_that_were_asked_for():
    assert not page_loss(TEXT, range(31, 61), offset=31)
    assert not page_loss(TEXT + "\0", range(1, 21))


def test_only_a_page_that_ends_early_keeps_its_ranges():
    early, clipped = page_loss(TEXT, range(1, 21)), page_loss(TEXT, range(1, 61), clip=5)
    assert (type(early.lacks[0]), type(clipped.lacks[0])) == (Missing, Unplaced)


def test_a_file_that_was_too_large_for_hermes_is_not_compared_with_its_start(monkeypatch):
    monkeypatch.setattr("offcuts.detectors.tracking.witnesses.sources.MOST_CHARS", len(TEXT) - 1)
    monkeypatch.setattr(Dated, "open", lambda *_: pytest.fail("it was read"))
    assert not page_loss(TEXT, range(1, 21))


@pytest.mark.parametrize(
    ("arguments", "on_disk", "subject"),
    [({}, TEXT, "notes"), ({"file_path": "more.md"}, TEXT, None), ({}, TEXT + "!`date`", None)],
    ids=["cut", "another of its files", "a command's output takes a place"],
)
def test_a_skill(arguments, on_disk, subject):
    result = {"skill_dir": "/notes", "content": START}
    loss = loss_in("skill_view", {"name": "notes"} | arguments, result, {"/notes/SKILL.md": on_disk})
    assert (loss and loss.subject) == subject


@pytest.mark.parametrize(
    ("rows", "arguments", "counted"),
    [
        ([("a", 1, "hit one")], {}, (1, "matches")),
        ([("b", 9, "hit there"), ("a", 1, "hit one")], {}, (2, "matches")),
        ([("a", 1, "hit one"), ("a", 2, "miss")], {"context": 1}, (2, "lines")),
        ([("a", 9, "hit one")], {}, None),
    ],
    ids=["cut", "only the last file is read", "with context", "another file of that name"],
)
def test_a_search_that_stops_before_a_match(rows, arguments, counted):
    matches = [{"path": path, "line": line, "content": text} for path, line, text in rows]
    loss = loss_in(
        "search_files", {"pattern": "hit"} | arguments, {"matches": matches}, {"a": "hit one\nmiss\nhit two"}
    )
    assert (loss and (loss.seen, loss.unit)) == counted
