import re
from collections.abc import Iterator

from ..events import ToolResult
from ..findings import Cut, Told
from ..rule import Rule, on_result
from ._fetches import fetched_later, urls_asked_for

REFUSAL = re.compile(r"[\w ()-]{1,60} is a search-only backend")


def detect(result: ToolResult) -> Iterator[Cut]:
    if REFUSAL.match(result.text("error")) and (asked := list(dict.fromkeys(urls_asked_for(result)))):
        yield Cut(0, len(asked), "urls", facts={"missing": asked})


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
    checks=[on_result(detect, "web_extract")],
    tell=lambda cut: "no page was fetched, because the web backend can only search",
    made_good_by=fetched_later,
)
