"""Knows a cut text again in a file, by hashes of the two ends that arrived."""

import enum
import math
import os
import re
from difflib import SequenceMatcher
from typing import NamedTuple

from ...detectors.findings import Finding
from ...detectors.tracking.view.lacks import OnlyEnds
from ...detectors.tracking.view.sources import Kind
from ...host.machine import Machine

WORD = re.compile(r"\w+")
LONGEST_END, MOST_WORDS, MOST_BYTES = 4_000, 200, 1_000_000
SIZE_SLACK, LEAST_SHARED = 0.1, 0.6  # a second run may print other times
MISCOUNT = 500  # characters: Hermes counts white space that it trims, and from 0.19 the path of the working folder


class Likeness(enum.IntEnum):
    NONE = 0
    CLOSE = 1
    SAME = 2


class End(NamedTuple):
    chars: int
    digest: int
    words: tuple[int, ...]  # the hashes of those nearest to the text's edge

    @classmethod
    def of(cls, text: str) -> "End":
        return cls(len(text), hash(text), tuple(map(hash, WORD.findall(text)[:MOST_WORDS])))

    def likeness(self, text: str) -> Likeness:
        other = End.of(text[: self.chars])
        if other.digest == self.digest:
            return Likeness.SAME
        shared = SequenceMatcher(None, self.words, other.words, autojunk=False).ratio() if self.words else 0
        return Likeness.CLOSE if shared >= LEAST_SHARED else Likeness.NONE


class Ends(NamedTuple):
    total: int
    head: End
    tail: End  # backwards

    def likeness(self, path: str, machine: Machine) -> Likeness:
        text = _text_of(path, machine)
        if not math.isclose(len(text), self.total, rel_tol=SIZE_SLACK):
            return Likeness.NONE
        size = Likeness.SAME if abs(len(text) - self.total) <= MISCOUNT else Likeness.CLOSE
        return min(size, self.head.likeness(text.lstrip()), self.tail.likeness(_backwards(text)))


def ends_of(finding: Finding) -> Ends | None:
    for lack in finding.cut.lacks:
        if isinstance(lack, OnlyEnds) and lack.total and lack.head.strip() and lack.source.kind is not Kind.MESSAGE:
            return Ends(lack.total, End.of(lack.head.lstrip()[:LONGEST_END]), End.of(_backwards(lack.tail)))
    return None


def _backwards(text: str) -> str:
    return text.rstrip()[-LONGEST_END:][::-1]


def _text_of(path: str, machine: Machine) -> str:
    """Empty for a file that is too large for the model to have read it whole."""
    file = machine.open(path) if machine.runs_tools_here() else None
    if file is None:
        return ""
    with file:
        if file.seek(0, os.SEEK_END) > MOST_BYTES:
            return ""
        file.seek(0)
        return file.read(MOST_BYTES).decode(errors="replace")
