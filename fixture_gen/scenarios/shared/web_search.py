"""What the scenarios about `web_search` share."""

from ...measures import Measure
from ...scenario import Case
from ...script import Web, call


def searching(web: Web, measure: Measure, limit: int) -> Case:
    return Case("", [call("web_search", query="zebras", limit=limit)], [measure], web=web, toolsets=("web",))
