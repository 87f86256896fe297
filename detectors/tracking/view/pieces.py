"""Says which sources a call is about, and what its result holds of each if no rule says otherwise."""

import zlib
from collections.abc import Callable, Mapping
from typing import Any

from ....base.values import string
from ...events import ToolResult
from ...parsing.files.pixels import images_in, name_of_source
from ...parsing.results.fetches import pages_of, urls_asked_for
from ...parsing.results.reads import lines_shown, path_of
from ...parsing.results.searches import entries_in, recalled_messages
from ...parsing.results.skills import skill_asked_for
from .sources import LINES, Kind, Name
from .spans import Spans, lines

LONGEST_LABEL = 300
CHARS = "chars"
PROCESS_TOOLS = ("process", "process_manage")  # its older name and its newer one
DELEGATIONS = Name(Kind.ACTION, "delegations")


class Piece:
    """Lasts only until it has joined the view, so it may hold the text that it stands for."""

    __slots__ = ("goes_further", "name", "spans", "text", "total", "unit", "version")

    def __init__(
        self, name: Name, unit: str, total: int | None, spans: Spans | None, version: object = None, text: str = ""
    ) -> None:
        self.name, self.unit, self.total, self.spans, self.version, self.text = name, unit, total, spans, version, text
        self.goes_further = False


def named(kind: Kind, label: str) -> Name:
    if len(label) <= LONGEST_LABEL:
        return Name(kind, label)
    return Name(kind, label[:LONGEST_LABEL], f"{zlib.crc32(label.encode(errors='replace')):x}")


def file_named(path: str) -> Name:
    return Name(Kind.FILE, path.removeprefix("./")[:4_096])


def output_of(result: ToolResult) -> Name:
    """A command's or a script's output, or else the call's result as a whole."""
    if result.tool == "execute_code":
        return named(Kind.SCRIPT, string(result.arguments.get("code")).strip())
    command = string(result.arguments.get("command")) or result.text("command")
    if not command and result.tool in PROCESS_TOOLS:  # before 0.18, only its id says which process a result is of
        command = string(result.arguments.get("session_id"))
    return (
        named(Kind.COMMAND, command.strip())
        if command and result.tool in ("terminal", *PROCESS_TOOLS)
        else result_of(result)
    )


def result_of(result: ToolResult) -> Name:
    values = [str(value)[:LONGEST_LABEL] for value in result.arguments.values()]
    return named(Kind.RESULT, " ".join([result.tool, *values]))


def search_of(result: ToolResult, mode: str = "") -> Name:
    asked = result.arguments
    label = f"{string(asked.get('pattern'))} in {string(asked.get('path')) or '.'}"[:LONGEST_LABEL]
    mode = mode or ("names" if asked.get("target") == "files" else string(asked.get("output_mode")) or "content")
    return Name(Kind.SEARCH, label, f"{mode} {string(asked.get('file_glob'))}")


def write_of(result: ToolResult) -> Name:
    """A write to a memory store or to a file."""
    if result.tool == "memory":
        return Name(Kind.ACTION, f"a write to {string(result.arguments.get('target')) or 'memory'}")
    return named(Kind.ACTION, f"a write to {path_of(result).removeprefix('./')}")


def pieces_of(result: ToolResult) -> list[Piece]:
    if not result.data and result.tool in READERS and string(result.raw).startswith("{"):
        # Something cut it so that it is no longer JSON.
        return [Piece(name, LINES if name.kind is Kind.FILE else CHARS, None, None) for name in names_in(result)]
    return READERS.get(result.tool, _any_result)(result)


def names_in(result: ToolResult) -> list[Name]:
    """The sources that a call asked for, from its arguments alone."""
    if result.tool == "read_file":
        return [file_named(path_of(result))]
    if result.tool == "web_extract":
        return [named(Kind.PAGE, url) for url in urls_asked_for(result)]
    if skill := skill_asked_for(result.tool, result.arguments):
        return [Name(Kind.SKILL, skill)]
    return [search_of(result) if result.tool == "search_files" else output_of(result)]


def whole_text(name: Name, text: str) -> Piece:
    size = len(text)
    return Piece(name, CHARS, size, ((0, size),), version_of(size, text, text), text)


def version_of(size: int | None, head: str, tail: str) -> int:
    """The same for a text that arrived whole and for one of which only the ends did."""
    return hash((size, head[:100], tail[-100:]))


def _any_result(result: ToolResult) -> list[Piece]:
    return [whole_text(result_of(result), result.raw)] if isinstance(result.raw, str) and not result.failed else []


def _read(result: ToolResult) -> list[Piece]:
    total = result.count("total_lines")
    if total is None or "error" in result.data:
        return []
    shown = lines_shown(result)
    if shown.start > total + 1:  # a read past the end returns one empty row
        shown = range(0)
    # Older builds leave a last line without an ending out of their total.
    total = max(total, shown.stop - 1, min(result.count("file_size") or 0, 1))
    spans = [lines(shown.start, len(shown))] if shown else []
    return [Piece(file_named(path_of(result)), LINES, total, spans, result.count("file_size"), result.text("content"))]


def _output(result: ToolResult) -> list[Piece]:
    data = result.data
    if "output" not in data or (result.tool == "terminal" and "pid" in data):  # it has only begun, in the background
        return []
    piece = whole_text(output_of(result), result.text("output"))
    if isinstance(data["output"], list | dict):  # in a form that no known build has
        piece.total = piece.spans = None
    if result.tool in PROCESS_TOOLS:  # it shows the end of what was printed so far, and not how much that was
        piece.total = piece.spans = None
        piece.goes_further = data.get("status") == "exited"
        piece.version = None
    return [piece]


def _pages(result: ToolResult) -> list[Piece]:
    pages = [(string(page.get("url")), string(page.get("content"))) for page in pages_of(result)]
    return [whole_text(named(Kind.PAGE, url), content) for url, content in pages if content]


def _visit(result: ToolResult) -> list[Piece]:
    piece = Piece(named(Kind.PAGE, string(result.arguments.get("url"))), CHARS, None, None)
    piece.goes_further = True
    return [] if result.failed else [piece, *_any_result(result)]


def _search(result: ToolResult) -> list[Piece]:
    if result.count("total_count") is None:
        return []
    (count, unit), offset = entries_in(result), max(result.asked("offset") or 0, 0)
    pieces = [Piece(search_of(result), unit, offset + count, [(offset, offset + count)] if count else [])]
    if "counts" in result.data:  # it lists no match, but says how many there are
        pieces.append(Piece(search_of(result, "content"), "matches", result.count("total_count"), []))
        pieces[-1].goes_further = True
    return pieces


def _skill(result: ToolResult) -> list[Piece]:
    name, content = skill_asked_for(result.tool, result.arguments), result.text("content")
    if not name:
        return _any_result(result)
    return [whole_text(Name(Kind.SKILL, name), content)] if content else []


def _image(result: ToolResult) -> list[Piece]:
    if result.failed:
        return []
    pixels = bool(images_in(result.raw))
    # Stored history keeps a word in place of the pixels, whether or not a running session still has them.
    spans = [(0, 1)] if pixels else [] if result.text("analysis") else None
    piece = Piece(named(Kind.IMAGE, name_of_source(result)), "images", 1, spans)
    if result.arguments.get("region"):
        piece.spans, piece.goes_further = [], pixels
    return [piece]


def _recall(result: ToolResult) -> list[Piece]:
    whole = [message for message in recalled_messages(result) if not message.get("content_truncated")]
    return [*_any_result(result), *(whole_text(recalled(each), string(each.get("content"))) for each in whole)]


def recalled(message: Mapping[str, Any]) -> Name:
    return named(Kind.MESSAGE, f"stored message {message.get('id')}")


def _write(result: ToolResult) -> list[Piece]:
    if result.failed or result.arguments.get("action") == "remove":
        return []
    return [Piece(write_of(result), "writes", 1, [(0, 1)], version=object())]


def _delegation(result: ToolResult) -> list[Piece]:
    piece = Piece(DELEGATIONS, "calls", None, None)
    piece.goes_further = True
    return [] if result.failed else [*_any_result(result), piece]


READERS: dict[str, Callable[[ToolResult], list[Piece]]] = {
    "read_file": _read,
    "terminal": _output,
    **dict.fromkeys(PROCESS_TOOLS, _output),
    "execute_code": _output,
    "web_extract": _pages,
    "browser_navigate": _visit,
    "search_files": _search,
    "skill_view": _skill,
    "vision_analyze": _image,
    "session_search": _recall,
    "memory": _write,
    "write_file": _write,
    "patch": _write,
    "delegate_task": _delegation,
}
