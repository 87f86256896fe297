"""Reads the results of `search_files` and `session_search`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ....base.values import items, mapping, string, whole_number
from ...events import ToolResult

LONGEST_LINE = 500
SHORTEST_CLIPPED = 480  # the text form strips the spaces that a cut line may end in
RECALLED_LISTS = ("bookend_start", "messages", "bookend_end")
PLAIN_WORDS = re.compile(r"[\w ,:;=/@#%&'\"<>!~-]{1,200}")


class Match(NamedTuple):
    path: str
    line: int
    text: str


def is_plain_words(pattern: str) -> bool:
    """Whether it means only itself. The model's pattern is never run here."""
    return bool(PLAIN_WORDS.fullmatch(pattern))


def matches_in(result: ToolResult) -> Iterator[Match]:
    """From either of the forms that Hermes lists them in."""
    for match in map(mapping, items(result.data.get("matches"))):
        yield Match(string(match.get("path")), whole_number(match.get("line")) or 0, string(match.get("content")))
    path = ""
    for row in result.text("matches_text").split("\n"):
        line_number, colon, text = row.partition(":")
        if colon and line_number.startswith("  ") and line_number[2:].isdigit():
            yield Match(path, whole_number(line_number) or 0, text[1:])
        else:
            path = row


def entries_in(result: ToolResult) -> tuple[int, str]:
    """How many entries a search lists, and of what."""
    if files := items(result.data.get("files")) or mapping(result.data.get("counts")):
        return len(files), "files"
    return len(items(result.data.get("matches"))) or result.text("matches_text").count("\n  "), "matches"


def recalled_messages(result: ToolResult) -> Iterator[Mapping[str, Any]]:
    for session in (result.data, *map(mapping, items(result.data.get("results")))):
        for name in RECALLED_LISTS:
            yield from map(mapping, items(session.get(name)))
