from ...inputs.dye import Dye
from ...measures.count import Count
from ...rig.servers.web_server import HIT_COLOUR
from ...scenario import Case, Format, Ladder, Role, Scenario
from ...script import Web
from ..shared.web_search import searching


def finding(hits: int, limit: int = 100) -> Case:
    wanted = Dye(min(hits, limit), HIT_COLOUR)
    return searching(Web(hits=hits), Count(wanted, ["end"], "results", total_knowable=False), limit)


SCENARIO = Scenario(
    "web-search-cap",
    [
        Format(
            "a full page",
            Ladder(finding, "results", witness=3, thresholds=[20]),
            [finding(80, limit=20).named("a search that asked for just a full page", Role.QUOTE)],
        )
    ],
)
