"""Reads the calls and results of `read_file`."""

from ....base.values import string, whole_number
from ...events import ToolResult

MOST_SOURCE_BYTES = 8_000_000
CLAMPED = "... [truncated]"  # ends a line that was too long


def path_of(result: ToolResult) -> str:
    return string(result.arguments.get("path"))


def lines_shown(result: ToolResult) -> range:
    """The numbers of the lines in a page."""
    content = result.text("content")
    if not content:
        return range(0)
    first = _number_at(content, 0) or max(result.asked("offset") or 1, 1)
    last_row = content.rfind("\n") + 1
    count = max((_number_at(content, last_row) or first + content.count("\n")) - first + 1, 1)
    # Older builds add an empty row after the last line.
    surplus = content.endswith("|") and len(content) - last_row < 16 and content[last_row:-1].strip().isdigit()
    if surplus and count != result.asked("limit") and count % 100:
        count -= 1
    return range(first, first + count)


def _number_at(content: str, start: int) -> int | None:
    number, bar, _ = content[start : start + 16].partition("|")
    return whole_number(number) if bar else None


def text_on_disk(result: ToolResult) -> str:
    """The file behind a result. Empty unless it has the size that Hermes read: the path may be on another machine."""
    size = result.count("file_size")
    if not size or not 0 < size <= MOST_SOURCE_BYTES or result.data.get("extracted_document"):
        return ""
    text = result.machine.read(path_of(result), size + 1) or ""
    return text if len(text.encode()) == size else ""
