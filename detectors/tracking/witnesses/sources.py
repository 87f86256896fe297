"""Compares a tool's result with the file that it was made from."""

from collections.abc import Callable
from typing import NamedTuple

from ....base.values import string, strings_in
from ...events import ToolResult
from ...parsing.results.commands import file_printed_by
from ...parsing.results.reads import lines_shown, path_of, text_on_disk
from ...parsing.results.searches import Match, is_plain_words, matches_in
from ..view.lacks import Missing, Unfinished
from ..view.pieces import file_named, search_of
from .losses import LossWitnessed, Stage, loss_of
from .shortfall import LINE_NUMBER, MOST_CHARS, shortfall

LONGEST_NOTICE, SMALLEST_MATCH = 600, 100  # by which a result is known to be of the file that its call names
CLOCK_SLACK = 0.01  # a file's times come from a coarser clock


class Read(NamedTuple):
    """A call whose result can be held against the disk."""

    result: ToolResult
    since: float | None  # when the model asked; a file that has changed since proves nothing
    is_paged: bool  # a rule has said why the page ends where it does
    has_moved: bool  # the shell may have left the working folder


class Compared(NamedTuple):
    loss: LossWitnessed | None


def compare_with_disk(read: Read) -> Compared | None:
    """None where there is no file to compare with."""
    return COMPARERS[read.result.tool](read) if read.result.tool in COMPARERS and not read.result.failed else None


def _page(read: Read) -> Compared | None:
    result, path = read.result, path_of(read.result)
    is_sized = result.count("file_size") is not None
    if (result.count("file_size") or 0) > MOST_CHARS:
        return None
    text = text_on_disk(result) if is_sized else _local_text(read, path)
    if not text or "\0" in text or _has_changed(read, path):
        return None
    first, limit = max(result.asked("offset") or 1, 1), result.asked("limit")
    lines, shown = text.split("\n"), lines_shown(result)
    end = shown.stop - 2 if read.is_paged else len(lines) if limit is None else first - 1 + limit
    wanted = "\n".join(lines[first - 1 : max(end, 0)])
    arrived = LINE_NUMBER.sub("", _all_text(result))
    compared = _compare(result, path, wanted, arrived, is_the_file=is_sized)
    if compared and compared.loss and shown and "\n".join(lines[shown.start - 1 : shown.stop - 1]) in arrived:
        # The page only ends early, and the view has its lines right.
        return Compared(compared.loss._replace(lacks=[Missing(file_named(path))]))
    return compared


def _output(read: Read) -> Compared | None:
    path = file_printed_by(read.result)
    text = _local_text(read, path) if path else ""
    return _compare(read.result, path, text.strip(), _all_text(read.result)) if text and "\0" not in text else None


def _skill(read: Read) -> Compared | None:
    result = read.result
    folder, name = result.text("skill_dir"), string(result.arguments.get("name"))
    if not folder or result.arguments.get("file_path"):
        return None
    text = result.machine.read(path := f"{folder}/SKILL.md", MOST_CHARS)
    if not text or "!`" in text or _has_changed(read, path):  # Hermes may put a command's output in its place
        return None
    return _compare(result, name, text, _all_text(result))


def _search(read: Read) -> Compared | None:
    """Only the last file that it lists is read. A cap on the list shows there, and one on each line is likely to."""
    result = read.result
    matches = list(matches_in(result))
    if not matches or not (text := _local_text(read, matches[-1].path)):
        return None
    lines, own = text.split("\n"), [match for match in matches if match.path == matches[-1].path]
    if not all(_is_line_of(match, lines) for match in own):
        return None
    pattern = string(result.arguments.get("pattern"))
    if is_plain_words(pattern) and any(pattern in line for line in lines[own[-1].line :]):
        unit = "lines" if result.asked("context") else "matches"
        loss = LossWitnessed(Stage.SOURCE, len(matches), None, unit, tool=result.tool, call_id=result.call_id)
        return Compared(loss._replace(lacks=[Unfinished(search_of(result))]))
    wanted, arrived = "\n".join(lines[match.line - 1] for match in own), "\n".join(match.text for match in own)
    return _compare(result, own[0].path, wanted, arrived, is_the_file=True)


def _is_line_of(match: Match, lines: list[str]) -> bool:
    return 0 < match.line <= len(lines) and lines[match.line - 1].strip().startswith(match.text.strip()[:20])


def _compare(result: ToolResult, name: str, wanted: str, arrived: str, *, is_the_file: bool = False) -> Compared | None:
    if not (short := shortfall(wanted, arrived)):
        return Compared(None)
    if is_the_file or (short.seen >= SMALLEST_MATCH and short.foreign <= LONGEST_NOTICE):
        return Compared(loss_of(result, Stage.SOURCE, short, name))
    return None


def _all_text(result: ToolResult) -> str:
    """Under whatever keys."""
    return "\n".join(strings_in(result.data)) if result.data else string(result.raw)


def _local_text(read: Read, path: str) -> str:
    """Nothing where the tool may have meant another file of that name."""
    machine = read.result.machine
    if (read.has_moved and not path.startswith(("/", "~"))) or not machine.runs_tools_here():
        return ""
    text = machine.read(path, MOST_CHARS + 1) or ""
    return "" if len(text.encode()) > MOST_CHARS or _has_changed(read, path) else text


def _has_changed(read: Read, path: str) -> bool:
    return read.since is not None and read.result.machine.changed_at(path) > read.since - CLOCK_SLACK


COMPARERS: dict[str, Callable[[Read], Compared | None]] = {
    "read_file": _page,
    "terminal": _output,
    "skill_view": _skill,
    "search_files": _search,
}
