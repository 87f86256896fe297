"""What a witness reports."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

from ...events import ToolResult
from ..view.lacks import Lack, Unplaced
from ..view.pieces import names_in
from .shortfall import Shortfall


class Stage(enum.StrEnum):
    """Where the text went missing. The ledger stores these values."""

    SOURCE = "source"  # between a file and the tool's result
    LENGTH = "length"  # perhaps in the tool: its result is as long as a cap
    ROW = "row"  # between the result and the conversation
    HISTORY = "history"  # between one look at the conversation and the next
    REQUEST = "request"  # between the conversation and the request
    PROMPT = "prompt"  # between a file and the system prompt


class LossWitnessed(NamedTuple):
    """Text is missing, and no rule has said why."""

    stage: Stage
    seen: int
    total: int | None
    unit: str = "chars"
    certain: bool = True
    subject: str = ""
    tool: str = ""
    call_id: str = ""
    lacks: Sequence[Lack] = ()
    suspects: Sequence[str] = ()  # other plugins that could have done it on purpose


class SummaryNotSent(NamedTuple):
    """The conversation has a compaction's summary, and the request does not."""

    chars: int


Loss = LossWitnessed | SummaryNotSent


def loss_of(result: ToolResult, stage: Stage, short: Shortfall, subject: str = "") -> LossWitnessed:
    lacks = [Unplaced(name, result.call_id) for name in names_in(result)]
    return LossWitnessed(stage, *short[:2], subject=subject, tool=result.tool, call_id=result.call_id, lacks=lacks)
