"""What a detector reports."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


class Told(enum.Enum):
    """Whom Hermes itself tells about a cut."""

    NOBODY = "nobody"
    MODEL = "the model"
    USER = "the user"
    BOTH = "the model and the user"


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
    kept: str = field(default="", repr=False)  # the text that got through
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
    return cut.seen is not None and cut.total is not None and 2 * cut.seen < cut.total
