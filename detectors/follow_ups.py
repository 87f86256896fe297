"""Whether a later call brought the model some of the text that a cut had kept from it."""

import re
from pathlib import PurePosixPath

from .events import ToolResult
from .findings import Finding
from .values import items, mapping, string

MOST_SOURCE_BYTES = 8_000_000
MOST_PIECES = 200
SHORTEST_PIECE = 8
LINE_NUMBER = re.compile(r"^ *[0-9]{1,9}[|:] ?", re.MULTILINE)
# Without the source to compare with, output that may be only about a file does not count as its content.
ABOUT_A_FILE = re.compile(
    r"(?:^|[;&|(\n]) ?(?:ls|wc|stat|du|file|find|test|md5sum|sha[0-9]{1,3}sum)\b|\.(?:stat|getsize)\("
)


def file_name(path: str) -> str:
    return PurePosixPath(path.replace("\\", "/")).name


def same_file(one: str, other: str) -> bool:
    """Either may be relative."""
    short, long = sorted((PurePosixPath(path.replace("\\", "/")).parts for path in (one, other)), key=len)
    return bool(short) and long[-len(short) :] == short


def instruction(later: ToolResult) -> str:
    return string(later.arguments.get("command") or later.arguments.get("code"))


def names(later: ToolResult, path: str) -> bool:
    """Whether the call was aimed at this file."""
    name = file_name(path)
    return bool(name) and (same_file(string(later.arguments.get("path")), path) or name in instruction(later))


def content_of(later: ToolResult) -> str:
    """The text that a result carries, without its envelope and line numbers."""
    data = later.data
    if not data:
        return string(later.raw)
    entries = [mapping(entry) for entry in items(data.get("matches")) + items(data.get("results"))]
    numbered = LINE_NUMBER.sub("", later.text("content") or later.text("matches_text"))
    return "\n".join([numbered, later.text("output"), *(string(entry.get("content")) for entry in entries)])


def brings_new_text(later: ToolResult, kept: str, source: str = "") -> bool:
    """Whether `later` holds text that is not in `kept`, and is in the file `source` where that can be read."""
    whole = later.machine.read(source, MOST_SOURCE_BYTES) if source else None
    if whole is None and ABOUT_A_FILE.search(instruction(later)):
        return False
    return any(piece not in kept and (whole is None or piece in whole) for piece in _pieces(content_of(later)))


def read_the_copy(finding: Finding, later: ToolResult) -> bool:
    saved = finding.cut.saved
    return names(later, saved) and brings_new_text(later, finding.cut.kept, saved)


def read_the_subject(finding: Finding, later: ToolResult) -> bool:
    path = finding.cut.subject
    return names(later, path) and brings_new_text(later, finding.cut.kept, path)


def _pieces(text: str) -> list[str]:
    """Stretches of the text, spread over all of it."""
    lines = [line.strip().removesuffix("... [truncated]") for line in text.split("\n")]
    lines += [line.partition(":")[2] for line in lines if line[:1].isdigit()]  # as `grep -n` prints them
    pieces = [line[at : at + 80] for line in lines for at in range(0, len(line), 80)]
    pieces = [piece for piece in pieces if len(piece) >= SHORTEST_PIECE]
    return pieces[:: len(pieces) // MOST_PIECES + 1]
