"""The words for what is in a gap."""

import re
from collections.abc import Sequence

from ...base.labels import in_code
from ...detectors.gaps.inspection import Inspection
from ...detectors.gaps.relevance import Mention
from ...detectors.tracking.view.spans import LINE
from .output import counted

MOST_RANGES = 3
ALL_WAS_WANTED = "Your message needs all of it."
END_WAS_WANTED = "You asked about its end, which was cut."
OVERWRITTEN = "The model then wrote the whole file anew, without having seen that part. Check that it lost nothing."
# A heading, a test's name or a search can hold a secret, and others may read a card.
SECRET = re.compile(
    r"(?i:((?:passw(?:or)?d|secret|token|credential|api.?key|_key)\w{0,20}[\"']? ?[=:] ?)\S.*)"
    r"|(://)[^\s/]{1,200}@.*"
    r"|(?<![A-Za-z0-9])(?=[A-Za-z0-9]{16})[A-Za-z]{0,40}[0-9]{1,40}[A-Za-z]{1,40}[0-9].*"
    r"|\b(?:sk-|gh[pousr]_|github_pat_|xox[a-z]-|AKIA|AIza|eyJ)[\w-]{10}.*"
)


def only_there(mention: Mention) -> str:
    if mention.is_by_the_reply:
        section = f", under {without_secrets(mention.word)}" if mention.word else ""
        return f"The passage that best fits this turn is in the part that was cut, near line {mention.line:,}{section}."
    if mention.is_a_passage:
        about = f"The passage on {without_secrets(mention.word)} that best matches your words"
        return f"{about} is in the part that was cut, line {mention.line:,}."
    where = "is named in what the model saw, but begins" if mention.heading else "is only"
    return f"{without_secrets(mention.word)} {where} in the part that was cut, line {mention.line:,}."


def what_is_missing(inspection: Inspection) -> str:
    is_partial = all(start % LINE for start, _ in inspection.spans) and all(
        first == last for first, last in inspection.line_ranges
    )
    lines = "the rest of " * is_partial + in_lines(inspection.line_ranges)
    if not (marks := inspection.landmarks):
        return f"Missing: {lines}."
    names = ", ".join(f"{without_secrets(name)} ({line:,})" for name, line in marks.first)
    more = marks.count_in_all - len(marks.first)
    return f"Missing: {lines}, with {names}" + (f" and {counted(more, 'more ' + marks.kind)}." if more else ".")


def in_lines(ranges: Sequence[tuple[int, int]]) -> str:
    longest = sorted(sorted(ranges, key=lambda each: each[0] - each[1])[:MOST_RANGES])
    spelt = [f"{first:,}" if first == last else f"{first:,} to {last:,}" for first, last in longest]
    more = f" and {counted(len(ranges) - MOST_RANGES, 'more range')}" if len(ranges) > MOST_RANGES else ""
    is_one_line = len(ranges) == 1 and ranges[0][0] == ranges[0][1]
    return f"line{'s' * (not is_one_line)} {', '.join(spelt)}{more}"


def without_secrets(name: str) -> str:
    return in_code(SECRET.sub(r"\1\2…", name))
