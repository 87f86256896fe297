"""The words for what is in a gap."""

from collections.abc import Sequence

from ...base.labels import in_code
from ...detectors.gaps.inspection import Inspection
from ...detectors.gaps.relevance import Mention
from ...detectors.tracking.view.spans import LINE
from .output import counted

MOST_RANGES = 3
ALL_WAS_WANTED = "You asked for all of it."


def only_there(mention: Mention) -> str:
    if mention.is_by_the_reply:
        section = f", under {in_code(mention.word)}" if mention.word else ""
        return f"The passage that best fits this turn is in the part that was cut, near line {mention.line:,}{section}."
    if mention.is_a_passage:
        about = f"The passage on {in_code(mention.word)} that best matches your words"
        return f"{about} is in the part that was cut, line {mention.line:,}."
    where = "is named in what the model saw, but begins" if mention.heading else "is only"
    return f"{in_code(mention.word)} {where} in the part that was cut, line {mention.line:,}."


def what_is_missing(inspection: Inspection) -> str:
    is_partial = all(start % LINE for start, _ in inspection.spans) and all(
        first == last for first, last in inspection.line_ranges
    )
    lines = "the rest of " * is_partial + in_lines(inspection.line_ranges)
    if not (marks := inspection.landmarks):
        return f"Missing: {lines}."
    names = ", ".join(f"{in_code(name)} ({line:,})" for name, line in marks.first)
    more = marks.count_in_all - len(marks.first)
    return f"Missing: {lines}, with {names}" + (f" and {counted(more, 'more ' + marks.kind)}." if more else ".")


def in_lines(ranges: Sequence[tuple[int, int]]) -> str:
    spelt = [f"{first:,}" if first == last else f"{first:,} to {last:,}" for first, last in ranges[:MOST_RANGES]]
    more = f" and {counted(len(ranges) - MOST_RANGES, 'more range')}" if len(ranges) > MOST_RANGES else ""
    is_one_line = len(ranges) == 1 and ranges[0][0] == ranges[0][1]
    return f"line{'s' * (not is_one_line)} {', '.join(spelt)}{more}"
