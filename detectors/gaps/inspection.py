"""What one look into a gap shows. It keeps a few names, and none of the text."""

from typing import NamedTuple

from ..tracking.view.spans import Span
from .landmarks import Landmarks, landmarks_in, outline_of
from .missing_text import MissingText
from .question import Question
from .relevance import Mention, only_in_the_gap


class Inspection(NamedTuple):
    line_ranges: list[tuple[int, int]]
    spans: list[Span]
    landmarks: Landmarks | None
    mentions: list[Mention]


def inspect(missing: MissingText, question: Question, *, exact_only: bool = False) -> Inspection:
    outline = outline_of(missing)
    mentions = only_in_the_gap(question, missing, outline, exact_only=exact_only)
    return Inspection(missing.line_ranges, missing.spans, landmarks_in(outline, missing) if outline else None, mentions)
