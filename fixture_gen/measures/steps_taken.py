"""How many of the steps that a script wanted were run."""

from dataclasses import dataclass

from ..inputs.dye import Dye
from . import Received, Truth, strings_in, tool_rows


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


@dataclass(frozen=True)
class CallRan:
    """Whether a call that has this dye in its arguments is in the last request, with a result."""

    dye: Dye

    def truth(self, received: Received) -> Truth:
        last = received.bodies()[-1]
        ran = bool(tool_rows(last)) and bool(self.dye.numbers_in("\n".join(strings_in(last))))
        return Truth(lost=not ran, whole=ran, amounts={"calls": (int(ran), 1)})

    def excerpt(self, received: Received) -> str:
        return f"the answer: {received.returned['answers'][-1]}"


@dataclass(frozen=True)
class ToolOffered:
    """Whether the request offered a tool of this MCP server. Recordings keep no schemas, so the case asks for names."""

    server: str

    def truth(self, received: Received) -> Truth:
        offered = self.server in self.excerpt(received)
        return Truth(lost=not offered, whole=offered, amounts={"tools": (int(offered), None)})

    def excerpt(self, received: Received) -> str:
        return "tools: " + ", ".join(received.bodies()[-1]["tool_names"])
