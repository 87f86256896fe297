"""Reads the preview that Hermes leaves of a result. Two limits produce it, and the marker does not say which."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....base.values import NUMBER, number
from ...events import Row
from ..messages import WRAPPER_START

SKILL_WARNING = r"(?:[^\n]{0,20}SKILL RULES INCOMPLETE[^\n]{0,1000}\n{0,2})"
OPENING = re.compile(
    rf"{SKILL_WARNING}?<persisted-output>\n{SKILL_WARNING}?"
    rf"This tool result was too large \(({NUMBER}) characters, [^\n]{{1,20}}\)\.\n"
    rf"Full output saved to: ([^\n]{{1,4096}})\n(?:[^\n]{{1,1000}}\n){{0,6}}\n{SKILL_WARNING}?"
    rf"Preview \(first ({NUMBER}) chars\):\n"
)
CLOSING = "\n</persisted-output>"
ROW_ENDS = re.compile(rf"\Z|\n\n|\n{SKILL_WARNING}")  # whatever else Hermes appends comes after a blank line
METADATA = re.compile(r"<tool-result-metadata>\n.*?\n</tool-result-metadata>\n\n", re.DOTALL)
ELISION = re.compile(rf"\n\[\.\.\. {NUMBER} chars elided \.\.\.\]\n")
UNSAVED = re.compile(
    rf"\n\n\[Truncated: tool response was ({NUMBER}) chars\. Full output could not be saved[^\]\n]{{0,40}}\]"
)
SHORTEST_PREVIEW, LONGEST_PREVIEW = 750, 1_500
LARGEST_THRESHOLD, STEP_BUDGET = 100_000, 200_000
SMALLEST_BUDGET, BUDGET_PER_TOKEN = 16_000, 1.2
PREVIEW_ROW = 2_000  # with its frame


class Spill(NamedTuple):
    head: str  # the start of the saved text
    tail: str  # its end, which newer builds show of a command's output
    total: int
    saved: str
    frame: int  # how much of the head, and so of the total, is Hermes's own and not the result's


def spill_in(row: Row) -> Spill | None:
    text = row.text
    if text.startswith("{") and "\n" not in text:
        return None
    if block := OPENING.match(text):
        total, saved, size = number(block[1]), block[2], number(block[3])
        preview, after = text[block.end() : block.end() + size], text[block.end() + size :]
        _, closed, following = after.partition(CLOSING)
        if not after.startswith("\n") or not closed or not ROW_ENDS.match(following):
            return None
    elif notice := _unsaved_notice(text):
        total, saved, preview = number(notice[1]), "", text[: notice.start()]
    else:
        return None
    if total <= len(preview) or row.intact:
        return None
    if metadata := METADATA.match(preview):
        elision = ELISION.search(preview, metadata.end())
        ends = (preview[: elision.start()], preview[elision.end() :]) if elision else (preview, "")
        return Spill(*ends, total, saved, metadata.end())
    # The turn's budget applies after the wrapper is put on, which then takes up part of the preview.
    return Spill(preview, "", total, saved, preview.find("\n\n") + 2 if preview.startswith(WRAPPER_START) else 0)


def _unsaved_notice(text: str) -> re.Match[str] | None:
    if text.find("[Truncated: ", SHORTEST_PREVIEW, LONGEST_PREVIEW + 200) < 0:
        return None
    # The real one comes last: the preview may quote others.
    notices = list(UNSAVED.finditer(text, SHORTEST_PREVIEW, LONGEST_PREVIEW + 200))
    notice = next((each for each in notices[::-1] if each.start() <= LONGEST_PREVIEW), None)
    if not notice or not ROW_ENDS.match(text, notice.end()):
        return None
    # A preview is full, or else stops at the end of a line.
    is_cut_there = notice.start() == LONGEST_PREVIEW or text[notice.start() - 1] == "\n"
    return notice if is_cut_there or METADATA.match(text, 0, notice.start()) else None


def was_for_the_step(row: Row, spill: Spill) -> bool:
    """A step's budget is twice a result's. So if it was the step, the other results together outweighed this one."""
    size = spill.total - spill.frame
    return size <= LARGEST_THRESHOLD and sum(map(_size_before, row.step)) - size > size


def step_budget(window: int | None) -> int:
    """In characters. Newer builds scale it down for a model with a small window."""
    return min(max(int(window * BUDGET_PER_TOKEN), SMALLEST_BUDGET), STEP_BUDGET) if window else STEP_BUDGET


def preview_size(text: str) -> int:
    """How much of a result its preview holds, without the wrapper that may open it."""
    line_end = text.rfind("\n", 0, LONGEST_PREVIEW)
    frame = text.find("\n\n") + 2 if text.startswith(WRAPPER_START) else 0
    return (line_end + 1 if line_end > SHORTEST_PREVIEW else LONGEST_PREVIEW) - frame


def over_the_budget(texts: Sequence[str], budget: int) -> Iterator[int]:
    """The places of the results that Hermes replaces, largest first, until a step fits."""
    total = sum(map(len, texts))
    for place in sorted(range(len(texts)), key=lambda place: -len(texts[place])):
        if total > budget and len(texts[place]) > PREVIEW_ROW and "<persisted-output>" not in texts[place]:
            total -= len(texts[place]) - PREVIEW_ROW
            yield place


def _size_before(text: str) -> int:
    marker = OPENING.match(text) or _unsaved_notice(text)
    size = number(marker[1]) if marker else len(text)
    return size if size <= LARGEST_THRESHOLD else len(text)
