"""What the rules about `search_files` share."""

from collections.abc import Iterator

from ..events import ToolResult
from ..values import items, mapping, string


def matched_lines(result: ToolResult) -> Iterator[tuple[str, str]]:
    """Each match's file and text, from either of the forms that Hermes lists them in."""
    for match in map(mapping, items(result.data.get("matches"))):
        yield string(match.get("path")), string(match.get("content"))
    path = ""
    for row in result.text("matches_text").split("\n"):
        line_number, colon, text = row.partition(":")
        if colon and line_number.startswith("  ") and line_number[2:].isdigit():
            yield path, text[1:]
        else:
            path = row
