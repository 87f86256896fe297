"""How many of the steps that a script wanted were run."""

from dataclasses import dataclass

from ..inputs.dye import Dye
from . import Received, Truth, strings_in


@dataclass(frozen=True)
class StepsTaken:
    """Each step fetches one token. All routes count, since a request without tools is logged as a helper's."""

    dye: Dye

    def truth(self, received: Received) -> Truth:
        taken = len(self.dye.numbers_in("\n".join(strings_in(received.model))))
        return Truth(
            lost=0 < taken < self.dye.count,
            whole=taken == self.dye.count,
            amounts={"steps": (taken, self.dye.count)},
            total_knowable=False,
        )

    def excerpt(self, received: Received) -> str:
        """The last message of the last request that holds a step's result."""
        bodies = [entry["body"] for entry in received.model if self.dye.numbers_in("\n".join(strings_in(entry)))]
        return "\n".join(strings_in(bodies[-1]["messages"][-1]["content"]))
