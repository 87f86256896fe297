"""Dye counted where `Count` cannot: in one result alone, or where the size of a loss is not to be had."""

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
