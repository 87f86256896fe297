"""What one look into a gap shows. It keeps names and hashes, and none of the text."""

from collections.abc import Sequence
from typing import NamedTuple

from ..tracking.view.spans import Span
from .landmarks import Landmark, Landmarks, landmarks_in, name_in, outline_of, sections_in
from .missing_text import MissingText
from .question import Question
from .relevance import Relevance, only_in_the_gap
from .word_index import WordIndex


class Inspection(NamedTuple):
    path: str
    line_ranges: list[tuple[int, int]]
    spans: list[Span]
    landmarks: Landmarks | None
    relevance: Relevance
    lacks_the_end: bool
    is_from_earlier: bool  # than this turn
    # Only these let the model's reply be matched with the source.
    words: WordIndex | None = None
    sections: Sequence[Landmark] = ()
    missing_names: frozenset[str] = frozenset()  # of those sections, unless a seen one has the same


def inspect(
    missing: MissingText, question: Question, *, is_from_earlier: bool = False, words: WordIndex | None = None
) -> Inspection:
    outline = outline_of(missing)
    landmarks = landmarks_in(outline, missing) if outline else None
    relevance = only_in_the_gap(question, missing, outline, is_from_earlier=is_from_earlier)
    lacks_the_end = missing.missing[-1][1] >= len(missing.text.rstrip())
    inspection = Inspection(
        missing.path, missing.line_ranges, missing.spans, landmarks, relevance, lacks_the_end, is_from_earlier
    )
    if not words:
        return inspection
    sections = list(sections_in(outline, missing)) if outline else []
    names = frozenset(each.name for each in sections).difference(map(name_in, outline.seen if outline else ()))
    return inspection._replace(words=words, sections=sections, missing_names=names)
