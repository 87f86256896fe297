"""The file behind a `read_file` result, for losses that the result itself cannot show."""

from ..events import ToolResult
from ..follow_ups import MOST_SOURCE_BYTES
from ._reads import path_of


def text_on_disk(result: ToolResult) -> str:
    """Empty unless the file here is of the size that Hermes read: the path may be on another machine."""
    size = result.count("file_size")
    if not size or not 0 < size <= MOST_SOURCE_BYTES or result.data.get("extracted_document"):
        return ""
    text = result.machine.read(path_of(result), size + 1) or ""
    return text if len(text.encode()) == size else ""
