"""What one session owes its model, and what became of the last request for more."""

import math
import time

from ...base.labels import in_code
from ...commands.shared.gap_text import in_lines
from ...detectors.findings import Finding
from ...detectors.gaps.missing_text import newest_of
from ...detectors.tracking.view.pieces import file_named
from ...detectors.tracking.view.sources import Kind
from ...detectors.tracking.view.spans import LINE, Span, union, without
from ...detectors.tracking.view.view import View
from ..store.hits import Hit
from .requests import Request

SIZE_SLACK = 0.02  # a second run may print other times, and a file is counted in bytes


class Mending:
    def __init__(self) -> None:
        self.request = ""  # that is to go with the next message
        self.has_pins = False
        self.lost_skills: list[Finding] = []  # of which the model was not told
        self.pinned = ""  # fixed at each compaction, so that the provider's cache lasts until the next
        self.compactions_seen = 0
        self.outcome = ""  # of the last request
        self._asked: tuple[Hit, Request] | None = None
        self._is_under_way = False
        self._began = 0.0

    def ask(self, hit: Hit, request: Request) -> None:
        self._asked, self._is_under_way, self.outcome = (hit, request), False, ""

    def begin_turn(self) -> None:
        self._is_under_way, self._began = self._asked is not None, time.time()

    def news(self, view: View) -> str:
        """Empty unless this turn was to fetch something."""
        if not (self._asked and self._is_under_way):
            return ""
        hit, request = self._asked
        outcome = _of_a_file(request, view) if request.path else _of_a_call(hit, view, self._began)
        self.outcome = f"[{hit.number}] {outcome}"
        return self.outcome

    def end_turn(self, view: View) -> None:
        if self.news(view):
            self._asked, self._is_under_way = None, False


def _of_a_file(request: Request, view: View) -> str:
    source, asked = view.find(file_named(request.path)), _as_lines(request.spans)
    left = without(request.spans, source.seen) if source else request.spans
    if not left:
        return f"The model now has {asked}." + " More is missing; ask again for the next part." * (not request.is_all)
    if source and any(part.spans is None and not part.gone for part in source.parts):
        return f"Something arrived, but nothing shows whether it was {asked}."
    return f"The model still lacks {'some of ' * any(start % LINE for start, _ in left)}{_as_lines(left)}."


def _of_a_call(hit: Hit, view: View, began: float) -> str:
    gaps = hit.finding.gaps if hit.finding else ()
    if any(newest_of(gap.source).whole for gap in gaps):
        return "The model now has all of it."
    cut = hit.finding.cut if hit.finding else None
    size = cut.total if cut and cut.unit in ("chars", "bytes") else None
    for file in (each for each in view if each.name.kind is Kind.FILE and (each.since or 0) >= began and each.whole):
        if size and isinstance(file.version, int) and math.isclose(file.version, size, rel_tol=SIZE_SLACK):
            return f"The model now has all of {in_code(file.name.label)}, which is as large as the output was."
    if any(gap.shrank() for gap in gaps):
        return "More of it has reached the model, though perhaps not all."
    return "Nothing shows that the missing part has reached the model."


def _as_lines(spans: list[Span]) -> str:
    return in_lines([(first + 1, last) for first, last in union((a // LINE, -(-b // LINE)) for a, b in spans)])
