"""Reads the results of `search_files` and `session_search`."""

import re
from collections.abc import Iterator, Mapping, Set
from itertools import islice
from typing import Any, NamedTuple

from ....base.values import items, mapping, string, whole_number
from ...events import ToolResult

LONGEST_LINE = 500
SHORTEST_CLIPPED = 480  # the text form strips the spaces that a cut line may end in
OMITTED = " [... omitted end of long line]"  # ripgrep's own, past column 2,000
RECALLED_LISTS = ("bookend_start", "messages", "bookend_end")
PLAIN_WORDS = re.compile(r"[\w ,:;=/@#%&'\"<>!~-]{1,200}")
CONTEXT_MARK = re.compile(r"-(?=([0-9]{1,9})-)")
LONGEST_PATH, MOST_MARKS, MOST_WORDS = 4_096, 20, 20


class Match(NamedTuple):
    path: str
    line: int
    text: str


def is_plain_words(pattern: str) -> bool:
    """Whether it means only itself. The model's pattern is never run here."""
    return bool(PLAIN_WORDS.fullmatch(pattern))


def words_sought(pattern: str) -> list[str]:
    """The alternatives of a pattern such as `error|warning`. Nothing if one is more than plain words."""
    words = pattern.split("|", MOST_WORDS)
    return words if all(map(is_plain_words, words)) else []


def shortest_cut(result: ToolResult) -> int:
    """The length from which a row is far more likely cut than whole. The text form strips a last space."""
    return LONGEST_LINE - ("matches_text" in result.data)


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


def rejoined(match: Match, paths: Set[str]) -> Match:
    """Hermes splits `a.log-7-at 12:30:59 ...`, a line of context, at the time: into a path, line 30, and the rest."""
    for mark in islice(CONTEXT_MARK.finditer(match.path, 0, LONGEST_PATH), MOST_MARKS):
        if (path := match.path[: mark.start()]) in paths:
            return Match(path, int(mark[1]), f"{match.path[mark.end(1) + 1 :]}:{match.line}:{match.text}")
    return match


def entries_in(result: ToolResult) -> tuple[int, str]:
    """How many entries a search lists, and of what."""
    if files := items(result.data.get("files")) or mapping(result.data.get("counts")):
        return len(files), "files"
    return len(items(result.data.get("matches"))) or result.text("matches_text").count("\n  "), "matches"


def recalled_messages(result: ToolResult) -> Iterator[Mapping[str, Any]]:
    for session in (result.data, *map(mapping, items(result.data.get("results")))):
        for name in RECALLED_LISTS:
            yield from map(mapping, items(session.get(name)))
