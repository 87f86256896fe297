"""Counts the dye in the request that the model server received."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..inputs.dye import Dye, Text
from ..script import call_id
from . import MAIN, Received, Truth, strings_in, tool_rows

Shape = Literal["middle", "start", "end", "all", "scattered"]


@dataclass(frozen=True)
class Count:
    """How much of one input arrived: characters of a `Text`, or one `unit` for each token of a `Dye`."""

    source: Text | Dye
    shapes: Sequence[Shape]  # which part must be missing for the loss to be this rule's
    unit: str = "chars"
    call: int | None = 1  # the call that a finding must name, counted from 1
    total_knowable: bool = True
    route: str = MAIN
    request: int = -1

    @property
    def dye(self) -> Dye:
        return self.source.dye if isinstance(self.source, Text) else self.source

    def truth(self, received: Received) -> Truth:
        arrived = self.dye.numbers_in("\n".join(strings_in(received.bodies(self.route)[self.request])))
        shape = shape_of_loss(arrived, self.dye.count)
        totals = {self.unit: self.dye.count}
        if isinstance(self.source, Text):
            totals = {"chars": self.source.chars, "bytes": len(self.source.text().encode())}
        return Truth(
            lost=shape in self.shapes,
            whole=shape is None,
            amounts={unit: (total * len(arrived) // self.dye.count, total) for unit, total in totals.items()},
            call_id=call_id(self.call) if self.call else None,
            total_knowable=self.total_knowable,
        )

    def excerpt(self, received: Received) -> str:
        body = received.bodies(self.route)[self.request]
        row = tool_rows(body).get(call_id(self.call)) if self.call else None
        if row is not None:
            return "\n".join(strings_in(row))
        dyed = [text for text in strings_in(body) if self.dye.numbers_in(text)]
        return dyed[-1] if dyed else ""


def shape_of_loss(arrived: set[int], count: int) -> Shape | None:
    missing = [number for number in range(count) if number not in arrived]
    if not missing:
        return None
    if not arrived:
        return "all"
    if missing[-1] - missing[0] + 1 != len(missing):
        return "scattered"
    if missing[0] == 0:
        return "start"
    return "end" if missing[-1] == count - 1 else "middle"
