"""What a detector reports."""

import enum
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .tracking.view.lacks import Lack, Missing, OnlyEnds
from .tracking.view.sources import Gap, Kind

WRONG_HINT = "wrong hint"  # among a cut's facts: Hermes told the model, but sent it to the wrong place
# Among a cut's facts, where its sizes count colour codes: the total without them, or None if that is not known.
PLAIN_TOTAL = "plain total"
ROUGH_TOTAL = "rough total"  # among the facts of a cut without a total: Hermes's, which counts another form of the text
ESCAPE = re.compile(r"\\(?:u[0-9a-f]{4}|.)")


class Told(enum.Enum):
    """Whom Hermes itself tells about a cut."""

    NOBODY = "nobody"
    MODEL = "the model"
    USER = "the user"
    BOTH = "the model and the user"
    MODEL_OR_BOTH = "the model, and on some surfaces the user"
    USER_AT_MOST = "not the model; the user on some surfaces"
    SCRIPT = "only the script that made the call"
    UNKNOWN = "not known"


@dataclass(frozen=True)
class Cut:
    seen: int | None
    total: int | None
    unit: str
    certain: bool = True
    kind: str = ""  # which of its rule's forms this is: a fixed word, never the user's text
    told: Told | None = None  # where it differs from the rule's
    needs: int | None = None  # the value of the rule's setting that would have avoided it
    # The rest can hold the user's text. It stays in memory, and `Rule.tell` does not use it.
    subject: str = ""  # the file, URL or name that was cut
    saved: str = ""  # where Hermes put a whole copy
    # What is missing, for the view. A later result that brings some of it is a follow-up.
    lacks: Sequence[Lack] = field(default=(), repr=False)
    detail: str = ""  # a clause that names what went, or why
    text: str = field(default="", repr=False)  # the missing part, where it is the user's to read and is nowhere else
    place: str = ""  # the full path, where the subject alone would be the same in another project
    suspects: Sequence[str] = ()  # other plugins that could have made the cut on purpose
    facts: Mapping[str, Any] = field(default_factory=dict)  # whatever else the rule wants back
    # For a cut found in a request: the call whose result it hit.
    tool: str = ""
    call_id: str = ""


@dataclass(frozen=True, eq=False)
class Finding:
    rule: str
    session_id: str
    tool: str
    call_id: str
    cut: Cut
    arguments: Mapping[str, Any] = field(default_factory=dict, repr=False)
    gaps: Sequence[Gap] = field(default=(), repr=False)

    @property
    def followed_up(self) -> bool:
        """Whether the model has since got some of what was missing."""
        return any(gap.shrank() for gap in self.gaps)

    @property
    def source(self) -> str:
        """What was cut, as the user knows it: the file, the URL, the name, or else the command."""
        if self.cut.subject:
            return self.cut.subject
        return next((gap.source.name.label for gap in self.gaps if gap.source.name.kind is Kind.COMMAND), "")

    def as_json(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "session_id": self.session_id or None,
            "tool": self.tool or None,
            "tool_call_id": self.call_id or None,
            "certainty": "certain" if self.cut.certain else "possible",
            "seen": self.cut.seen,
            "total": self.cut.total,
            "unit": self.cut.unit,
        }


def share(cut: Cut) -> str:
    """`14,950 of 24,116 chars (62%)`, or as much of that as is known."""
    if cut.seen is None:
        return f"part of {cut.total:,} {cut.unit}" if cut.total else f"part of the {cut.unit}"
    if not cut.total:
        return f"{cut.seen:,} {cut.unit}"
    # Rounding must not turn a loss into 100%, or something into 0%.
    percent = min(round(100 * cut.seen / cut.total), 99 if cut.seen < cut.total else 100)
    return f"{cut.seen:,} of {cut.total:,} {cut.unit} ({'<1' if cut.seen and not percent else percent}%)"


def under_half(cut: Cut) -> bool:
    total = cut.facts.get(ROUGH_TOTAL, cut.total)
    return cut.seen is not None and total is not None and 2 * cut.seen < total


def as_one_story(earlier: Sequence[Cut], last: Cut) -> Cut:
    """Of a result that was cut twice: what finally arrived, of all that there was."""
    sized = [cut for cut in earlier if cut.unit == last.unit and cut.seen and cut.total]
    if not sized or last.seen is None or last.total is None:
        return last
    # What comes before the first cut text is the tool's envelope, and no part of it.
    opening = json.dumps(_head_of(sized[0])[:12], ensure_ascii=False)[1:-1]
    envelope = max(_head_of(last).find(opening), 0) if _head_of(last).startswith("{") else 0
    # Two rules can describe one cut, as of a long page that is also all on one line.
    by_subject = {cut.subject: (cut.total or 0) - (cut.seen or 0) for cut in sized[::-1]}
    subject = sized[0].subject or last.subject
    quoting = sum(len(each) - 1 for each in ESCAPE.findall(_head_of(last), envelope)) if envelope else 0
    has_one_source = sum(isinstance(lack, Missing) for lack in last.lacks) <= 1
    total = sized[0].total if envelope and has_one_source else last.total + sum(by_subject.values())
    # The preview was made after the codes had gone, so it is no share of a total that counts them.
    total = sized[0].facts.get(PLAIN_TOTAL, total)
    detail = last.detail if total else f"of {sized[0].total:,} before Hermes cleaned the output"
    return replace(last, seen=last.seen - envelope - quoting, total=total, subject=subject, detail=detail)


def _head_of(cut: Cut) -> str:
    return next((lack.head for lack in cut.lacks if isinstance(lack, OnlyEnds)), "")
