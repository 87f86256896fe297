from collections.abc import Iterator

from ....base.labels import printable
from ....base.values import items, mapping, string
from ...events import ToolResult
from ...findings import Cut, Told
from ...rule import Rule, never, on_result


def detect(result: ToolResult) -> Iterator[Cut]:
    data = mapping(result.data.get("data"))
    if (vendor := string(data.get("served_by"))) and "rescued_from" not in data:
        yield Cut(0, len(items(data.get("web"))), "results", detail=f"it was {printable(vendor, 40)}")


RULE = Rule(
    id="web-vendor-rotation",
    aliases=["web.keyless_ring_rotation"],
    title="Without a key, each web call may go to another vendor",
    topic="web",
    told=Told.MODEL,
    emitter="plugins/web/keyless_mcp.py",
    happens="Without a key, Hermes takes several free vendors in turn, and goes on to the next when one refuses. The "
    "same query can get different results, and several companies see the queries.",
    fix="choose one backend, and give it a key, with `hermes tools`.",
    unproved_setting="web.keyless_fallback",
    gaps="A search names its vendor only where that is not the one that Hermes asked for first. A fetch never does.",
    checks=[on_result(detect, "web_search")],
    tell=lambda cut: "another free vendor than the first choice answered this search",
    deserves_card=never,
)
