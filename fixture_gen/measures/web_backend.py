"""What became of a search or a page beyond the tool's own result."""

from dataclasses import dataclass

from ..inputs.dye import Dye, Text
from ..rig.servers.web_server import SPARE_SEARCH
from ..script import call_id
from . import Received, Truth, strings_in, tool_rows


def _row(received: Received, call: int) -> str:
    return "\n".join(strings_in(tool_rows(received.bodies()[-1]).get(call_id(call))))


@dataclass(frozen=True)
class ServedBySpare:
    """Whether the results of the first call came from the second vendor, by the web server's log."""

    hits: Dye

    def truth(self, received: Received) -> Truth:
        arrived = len(self.hits.numbers_in(_row(received, 1)))
        swapped = any(request["path"] == SPARE_SEARCH for request in received.web)
        return Truth(
            lost=swapped,
            whole=not swapped and arrived == self.hits.count,
            amounts={"results": (0 if swapped else arrived, arrived)},
            call_id=call_id(1),
        )

    def excerpt(self, received: Received) -> str:
        return _row(received, 1)


@dataclass(frozen=True)
class EndOfCopy:
    """How far the saved copy of the first call's page reaches. The second call prints its end."""

    page: Text

    def truth(self, received: Received) -> Truth:
        dye = self.page.dye
        reach = max(dye.numbers_in(_row(received, 2)), default=-1) + 1
        return Truth(
            lost=0 < reach < dye.count,
            whole=dye.count in (reach, len(dye.numbers_in(_row(received, 1)))),
            amounts={"chars": (self.page.chars * reach // dye.count, self.page.chars)},
            call_id=call_id(1),
        )

    def excerpt(self, received: Received) -> str:
        return _row(received, 2)


@dataclass(frozen=True)
class Searches:
    """How many of the searches that the model wanted reached the web server."""

    wanted: int

    def truth(self, received: Received) -> Truth:
        made = sum(request["path"] == "/search" for request in received.web)
        amounts = {"searches": (made, self.wanted)}
        return Truth(lost=0 < made < self.wanted, whole=made == self.wanted, amounts=amounts, total_knowable=False)

    def excerpt(self, received: Received) -> str:
        """The turn's answer: a blocked search can end the turn before the model is asked again."""
        return str(received.returned["answers"][-1])
