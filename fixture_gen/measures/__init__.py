"""Truth: what the stand-in servers received. Nothing here reads a marker or asks a detector."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from ...base.values import strings_in as strings_in
from ...host.wires import messages_of, results_in

MAIN = "main"
HELPER = "helper"


@dataclass(frozen=True)
class Received:
    """The servers' logs. A model request has `route`, `wire`, `status` and `body`; a web request, `path` and `body`."""

    model: list[dict[str, Any]]
    web: list[dict[str, Any]]
    returned: Any = None  # what the case's driver returned

    def bodies(self, route: str = MAIN) -> list[dict[str, Any]]:
        return [request["body"] for request in self.model if request["route"] == route]


@dataclass(frozen=True)
class Truth:
    lost: bool  # something of the shape that the scenario names went missing
    whole: bool  # nothing at all went missing
    # The right (seen, total) in each unit that a finding may use.
    amounts: Mapping[str, tuple[int | None, int | None]] = field(default_factory=dict)
    call_id: str | None = None  # the call that a finding must name; None leaves that open
    total_knowable: bool = True  # False where the result holds nothing that a total could come from


class Measure(Protocol):
    def truth(self, received: Received) -> Truth: ...

    def excerpt(self, received: Received) -> str:
        """What the model got in the place that is measured. FORMATS.md and the snapshots show it."""


def tool_rows(body: Mapping[str, Any]) -> dict[str, Any]:
    """The content of each tool result in a request of any wire, by call id."""
    return dict(results_in(messages_of(body)))
