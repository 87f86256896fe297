from collections.abc import Iterator

from ....base.values import items, string
from ...events import ToolResult
from ...findings import Cut, Told
from ...parsing.results.fetches import MOST_URLS, pages_of, urls_asked_for
from ...rule import Rule, on_result
from ..shared.pages import not_fetched, urls_missing


def detect(result: ToolResult) -> Iterator[Cut]:
    if len(items(result.arguments.get("urls"))) <= MOST_URLS:
        return
    asked, pages = urls_asked_for(result), pages_of(result)
    taken = {*asked[:MOST_URLS], *(string(page.get("url")) for page in pages), ""}
    dropped = [url for url in dict.fromkeys(asked[MOST_URLS:]) if url not in taken]
    if dropped and 0 < len(pages) <= MOST_URLS:
        total = len(set(asked) - {""})
        yield not_fetched(total - len(dropped), total, dropped)


RULE = Rule(
    id="web-url-cap",
    aliases=["web_extract.url_cap_5"],
    title="web_extract fetches only the first URLs of a call",
    topic="web",
    told=Told.NOBODY,
    emitter="tools/web_tools.py",
    happens="URLs past the cap are dropped before anything is fetched. The result has no entry and no flag for them.",
    fix="ask the agent to fetch the remaining URLs in another call.",
    gaps="A call that fails as a whole is not examined.",
    checks=[on_result(detect, "web_extract")],
    tell=lambda cut: f"only {cut.seen} of {cut.total} URLs were fetched; the rest were dropped",
    note=lambda cut: (
        f"Only the first {MOST_URLS} URLs of this call were fetched. "
        f"The other {len(cut.facts['missing'])} were dropped: fetch them in another call before you rely on them."
    ),
    rest=lambda finding: f"Also fetch {', '.join(urls_missing(finding)[:MOST_URLS])}.",
    sheet="web_extract fetches only the first {threshold} of a call.",
)
