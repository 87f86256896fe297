"""Names what stands in the missing part: failing tests, or else headings or definitions."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ...base.paths import file_name
from ..tracking.witnesses.shortfall import COLOUR
from .missing_text import MissingText

MOST_NAMED, MOST_COUNTED = 3, 2_000
PROSE = re.compile(r"(?i)[^.]*|.*\.(?:md|mdx|mdc|markdown|txt)|\.\w+rules")
CODE = re.compile(r"(?i).*\.(?:py|pyi|[cm]?[jt]sx?|go|rs|rb|php|java|kt|swift|cs|scala|lua|exs?)")
HEADING = re.compile(r"^#{1,3} +(\S[^\n]{0,200})", re.MULTILINE)
DEFINITION = re.compile(
    r"^[ \t]{0,4}(?:(?:export|default|pub|public|private|static|abstract|async) ){0,4}"
    r"(?:def|class|function|fn|struct|interface|trait|func(?: \([^)\n]{1,80}\))?) +([A-Za-z_$][\w$]{0,80})",
    re.MULTILINE,
)
# Of pytest, unittest, Go, TAP, Jest and Cargo.
FAILURE = re.compile(
    r"^(?:\x1b\[[0-9;]{1,12}m){0,3} {0,8}(?:(?:FAILED|FAIL:|--- FAIL:|not ok [0-9]{1,6}(?: -)?|✕) +(\S[^\n]{0,200})"
    r"|(?:test )?(\S{1,200}) (?:\.\.\. )?FAILED\b)",
    re.MULTILINE,
)


class Landmark(NamedTuple):
    name: str
    line: int


class Landmarks(NamedTuple):
    kind: str  # a noun
    first: list[Landmark]
    count_in_all: int


def landmarks_in(missing: MissingText) -> Landmarks | None:
    name = file_name(missing.path)
    is_code = bool(CODE.fullmatch(name))
    choices = [("definition", DEFINITION)] if is_code else [("failing test", FAILURE)]
    choices += [("heading", HEADING)] if PROSE.fullmatch(name) else []
    for kind, pattern in choices:
        found = list(islice(_matches(pattern, missing), MOST_COUNTED))
        if pattern is HEADING:
            found = list(_outside_code_blocks(found, missing.text))
        if found:
            first = [Landmark(_name_in(each), missing.line_at(each.start())) for each in found[:MOST_NAMED]]
            return Landmarks(kind, first, len(found))
    return None


def _matches(pattern: re.Pattern[str], missing: MissingText) -> Iterator[re.Match[str]]:
    for start, end in missing.missing:
        yield from pattern.finditer(missing.text, start, end)


def _outside_code_blocks(found: list[re.Match[str]], text: str) -> Iterator[re.Match[str]]:
    fences, at = text.startswith("```"), 0
    for each in found:
        fences, at = fences ^ text.count("\n```", at, each.start()) % 2 == 1, each.start()
        if not fences:
            yield each


def _name_in(found: re.Match[str]) -> str:
    return COLOUR.sub("", found[found.lastindex or 0]).partition(" - ")[0].strip("# \r")
