"""Reads the preview that Hermes leaves of a result. Two limits produce it, and the marker does not say which."""

import re
from collections.abc import Callable, Iterable

from ..events import Row
from ..findings import Cut, Finding, share
from ..messages import WRAPPER_START, subject_of
from ..rule import ROW, Check, on_found
from ..values import NUMBER, number

OPENING = re.compile(
    rf"<persisted-output>\nThis tool result was too large \(({NUMBER}) characters, [^\n]{{1,20}}\)\.\n"
    rf"Full output saved to: ([^\n]{{1,4096}})\n(?:[^\n]{{1,1000}}\n){{0,6}}\nPreview \(first ({NUMBER}) chars\):\n"
)
CLOSING = "\n</persisted-output>"
ELISION = re.compile(rf"\[\.\.\. {NUMBER} chars elided \.\.\.\]\n?")
UNSAVED = re.compile(
    rf"\n\n\[Truncated: tool response was ({NUMBER}) chars\. Full output could not be saved[^\]\n]{{0,40}}\]"
)
SHORTEST_PREVIEW, LONGEST_PREVIEW = 750, 1_500
LARGEST_THRESHOLD = 100_000


def on_spill(detect: Callable[[Cut, Row], Iterable[Cut]]) -> list[Check]:
    return on_found(_spill_in, detect, ROW)


def _spill_in(row: Row) -> Cut | None:
    text = row.text
    if "\n" not in text:  # as in all JSON
        return None
    if block := OPENING.match(text):
        total, saved, size = number(block[1]), block[2], number(block[3])
        preview, after = text[block.end() : block.end() + size], text[block.end() + size :]
        # Newer builds put the end of a command's output between the preview and the closing tag.
        between, closed, following = after.partition(CLOSING)
        if not after.startswith("\n") or not closed or not _ends_the_row(following):
            return None
        preview += between[elision.end() :] if (elision := ELISION.search(between, 0, 100)) else ""
    elif notice := _unsaved_notice(text):
        total, saved, preview = number(notice[1]), "", text[: notice.start()]
    else:
        return None
    if total <= len(preview) or row.intact:
        return None
    # The turn's budget applies after the wrapper is put on, which then takes up part of the preview.
    wrapper = preview.find("\n\n") + 2 if preview.startswith(WRAPPER_START) else 0
    kind, subject = "saved" if saved else "not saved", subject_of(row.result.arguments)
    return Cut(len(preview) - wrapper, total - wrapper, "chars", kind=kind, subject=subject, saved=saved, kept=preview)


def _unsaved_notice(text: str) -> re.Match[str] | None:
    # The real one comes last: the preview may quote others.
    notices = list(UNSAVED.finditer(text, SHORTEST_PREVIEW, LONGEST_PREVIEW + 200))
    notice = next((each for each in notices[::-1] if each.start() <= LONGEST_PREVIEW), None)
    if not notice or not _ends_the_row(text[notice.end() : notice.end() + 2]):
        return None
    # A preview is full, or else stops at the end of a line.
    return notice if notice.start() == LONGEST_PREVIEW or text[notice.start() - 1] == "\n" else None


def _ends_the_row(following: str) -> bool:
    """Whatever Hermes appends to a row comes after a blank line."""
    return following[:2] in ("", "\n\n")


def was_for_the_step(row: Row, cut: Cut) -> bool:
    """A step's budget is twice a result's. So if it was the step, the other results together outweighed this one."""
    if cut.total is None or cut.total > LARGEST_THRESHOLD:
        return False
    return sum(map(_size_before, row.step)) - cut.total > cut.total


def _size_before(text: str) -> int:
    marker = OPENING.match(text) or _unsaved_notice(text)
    size = number(marker[1]) if marker else len(text)
    return size if size <= LARGEST_THRESHOLD else len(text)


def tell_preview(cut: Cut) -> str:
    return f"the model saw a preview, {share(cut)}" + ("; the rest was not saved" if cut.kind == "not saved" else "")


def ask_for_the_rest(finding: Finding) -> str:
    if finding.cut.saved:
        return f"Use the terminal to search or read the full result in {finding.cut.saved}."
    return "Make that call again in smaller parts, one at a time."
