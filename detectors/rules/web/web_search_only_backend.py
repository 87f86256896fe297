import re
from collections.abc import Iterator

from ...events import ToolResult
from ...findings import Cut, Told
from ...parsing.results.fetches import urls_asked_for
from ...rule import Rule, on_result
from ...tracking.view.lacks import Missing
from ...tracking.view.pieces import named
from ...tracking.view.sources import Kind

REFUSAL = re.compile(r"[\w ()-]{1,60} is a search-only backend")


def detect(result: ToolResult) -> Iterator[Cut]:
    if REFUSAL.match(result.text("error")) and (asked := list(dict.fromkeys(urls_asked_for(result)))):
        # The backend is the cause, and no one URL.
        yield Cut(0, len(asked), "urls", lacks=[Missing(named(Kind.PAGE, url)) for url in asked])


RULE = Rule(
    id="web-search-only-backend",
    aliases=["web_extract.ddgs_autodetect_dead"],
    title="A backend that only searches makes every web_extract fail",
    topic="web",
    told=Told.MODEL,
    emitter="tools/web_tools.py; later tools/web_tools_extract.py",
    happens="SearXNG, DuckDuckGo and Brave's free plan cannot fetch pages. With one of them as the backend for all web "
    "calls, each web_extract returns an error and the model is left with snippets.",
    fix="choose a web backend that fetches pages, with `hermes tools`.",
    unproved_setting="web.extract_backend",
    gaps="The scenario chooses SearXNG. That Hermes can pick DuckDuckGo by itself was read, and not run. "
    "The wheels up to 0.15.1 load none of these backends, so there the scenario's other one fetches.",
    checks=[on_result(detect, "web_extract", key="error")],
    tell=lambda cut: "no page was fetched, because the web backend can only search",
)
