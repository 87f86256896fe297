from collections.abc import Iterator

from ....base.values import items, mapping
from ...events import ToolResult
from ...findings import Cut, Told
from ...rule import Rule, never, on_result

CAP = 20


def detect(result: ToolResult) -> Iterator[Cut]:
    if (result.asked("limit") or 0) > CAP and len(items(mapping(result.data.get("data")).get("web"))) == CAP:
        yield Cut(CAP, None, "results", certain=False)


RULE = Rule(
    id="web-search-cap",
    aliases=["web_search.caps_and_snippets"],
    title="web_search returns fewer results than were asked for",
    topic="web",
    told=Told.NOBODY,
    emitter="plugins/web/tavily/provider.py and other providers; earlier tools/web_tools.py",
    happens="The tool accepts a limit of up to 100, but Hermes lowers it before it asks Tavily, Brave or Parallel. "
    "The result has no flag, and each row holds a snippet of its page, never the page.",
    fix="ask the agent to run several narrower searches.",
    gaps="A search that has exactly a full page of results looks the same. Only Tavily's provider was measured.",
    checks=[on_result(detect, "web_search")],
    tell=lambda cut: f"the search stopped at {cut.seen} results, fewer than were asked for; there may be more",
    deserves_card=never,
    note=lambda cut: (
        f"This search returned {cut.seen} results, the most that several backends give whatever the limit. "
        "There may be more: use narrower queries to find them."
    ),
)
