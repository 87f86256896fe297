"""Dye counted where `Count` cannot: in one result alone, or where the size of a loss is not to be had."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..inputs.dye import Dye
from ..script import call_id
from . import Received, Truth, strings_in, tool_rows
from .count import Count


@dataclass(frozen=True)
class CountInRow(Count):
    """Counts only in the result of `call`, for dye that an earlier result holds too."""

    def truth(self, received: Received) -> Truth:
        row = tool_rows(received.bodies(self.route)[self.request])[call_id(self.call or 1)]
        return super().truth(Received([{"route": self.route, "body": {"row": row}}], []))


@dataclass(frozen=True)
class Finished:
    """Whether the dye that the first call prints last has arrived. How much more there was, nobody can know."""

    last: Dye

    def truth(self, received: Received) -> Truth:
        finished = len(self.last.numbers_in(self.excerpt(received))) == self.last.count
        return Truth(lost=not finished, whole=finished, amounts={"output": (None, None)}, call_id=call_id(1))

    def excerpt(self, received: Received) -> str:
        return "\n".join(strings_in(tool_rows(received.bodies()[-1])[call_id(1)]))


@dataclass(frozen=True)
class OnlyPart:
    """How much of a text of several dyes is in the first call's result. Each token stands for an equal share."""

    dyes: Sequence[Dye]
    chars: int
    total_knowable: bool = True

    def truth(self, received: Received) -> Truth:
        row, count = self.excerpt(received), sum(dye.count for dye in self.dyes)
        arrived = sum(len(dye.numbers_in(row)) for dye in self.dyes)
        amounts = dict.fromkeys(("chars", "bytes"), (self.chars * arrived // count, self.chars))
        return Truth(arrived < count, arrived == count, amounts, call_id(1), self.total_knowable)

    def excerpt(self, received: Received) -> str:
        return "\n".join(strings_in(tool_rows(received.bodies()[-1])[call_id(1)]))


@dataclass(frozen=True)
class OnDisk:
    """How many of the values that the model set out to copy are in the file, which a later call prints."""

    dye: Dye
    written_by: int
    shown_by: int

    def truth(self, received: Received) -> Truth:
        masked = self.dye.count - len(self.dye.numbers_in(self.excerpt(received)))
        was_written = "No such file" not in self.excerpt(received)
        return Truth(bool(masked) and was_written, not masked, {"secrets": (0, masked)}, call_id(self.written_by))

    def excerpt(self, received: Received) -> str:
        return "\n".join(strings_in(tool_rows(received.bodies()[-1])[call_id(self.shown_by)]))
