"""Names what stands in the missing part: failing tests, or else headings or definitions."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ...base.paths import file_name
from ..tracking.witnesses.shortfall import COLOUR
from .missing_text import MissingText

MOST_NAMED, MOST_COUNTED = 3, 20_000
FAILING_TEST = "failing test"
PROSE = re.compile(r"(?i)[^.]*|.*\.(?:md|mdx|mdc|markdown|rst|txt)|\.\w+rules")
CODE = re.compile(r"(?i).*\.(?:py|pyi|[cm]?[jt]sx?|go|rs|rb|php|java|kt|swift|cs|scala|lua|exs?)")
HEADING = re.compile(
    r"^(?:#{1,4} +(\S[^\n]{0,200})|([\w`][^\n]{0,100})\n(?:={3,200}|-{3,200}|~{3,200})\r?$)", re.MULTILINE
)
DEFINITION = re.compile(
    r"^[ \t]{0,4}(?:(?:export|default|pub|public|private|static|abstract|async) ){0,4}"
    r"(?:def|class|function|fn|struct|interface|trait|func(?: \([^)\n]{1,80}\))?) +([A-Za-z_$][\w$]{0,80})"
    r"(?= ?[(:<{\[;]|\r?$| (?:extends|implements|do)\b)",  # which a sentence that begins with "function" lacks
    re.MULTILINE,
)
TINT = r"(?:\x1b\[[0-9;]{1,12}m){0,3}"
# Of pytest, unittest, Go, TAP, Jest and Cargo.
FAILURE = re.compile(
    rf"^{TINT} {{0,8}}{TINT}(?:(?:FAILED|FAIL:|--- FAIL:|not ok [0-9]{{1,6}}(?: -)?|✕){TINT} +(\S[^\n]{{0,200}})"
    rf"|(?:test )?(\S{{1,200}}) (?:\.\.\. )?{TINT}FAILED\b)",
    re.MULTILINE,
)


class Landmark(NamedTuple):
    name: str
    line: int


class Landmarks(NamedTuple):
    kind: str  # a noun
    first: list[Landmark]
    count_in_all: int


class Outline(NamedTuple):
    """The landmarks of a whole file."""

    kind: str
    in_the_gap: list[re.Match[str]]
    seen: list[re.Match[str]]


def outline_of(missing: MissingText) -> Outline | None:
    name, edges = file_name(missing.path), [edge for span in missing.missing for edge in span]
    choices = [("definition", DEFINITION)] if CODE.fullmatch(name) else [(FAILING_TEST, FAILURE)]
    choices += [("heading", HEADING)] if PROSE.fullmatch(name) else []
    for kind, pattern in choices:
        found = list(islice(pattern.finditer(missing.text), MOST_COUNTED))
        outline = Outline(kind, [], [])
        for each in _outside_code_blocks(found, missing.text) if pattern is HEADING else found:
            (outline.in_the_gap if bisect_right(edges, each.start()) % 2 else outline.seen).append(each)
        if outline.in_the_gap:
            return outline
    return None


def sections_in(outline: Outline, missing: MissingText) -> Iterator[Landmark]:
    """Those that begin in the gap."""
    line, at = 1, 0
    for each in outline.in_the_gap:
        line, at = line + missing.text.count("\n", at, each.start()), each.start()
        yield Landmark(name_in(each), line)


def landmarks_in(outline: Outline, missing: MissingText) -> Landmarks:
    return Landmarks(outline.kind, list(islice(sections_in(outline, missing), MOST_NAMED)), len(outline.in_the_gap))


def _outside_code_blocks(found: list[re.Match[str]], text: str) -> Iterator[re.Match[str]]:
    fences, at = text.startswith("```"), 0
    for each in found:
        fences, at = fences ^ text.count("\n```", at, each.start()) % 2 == 1, each.start()
        if not fences:
            yield each


def name_in(found: re.Match[str]) -> str:
    return COLOUR.sub("", found[found.lastindex or 0]).partition(" - ")[0].strip("#` \r")
