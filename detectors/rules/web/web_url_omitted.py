from collections.abc import Iterator

from ....base.values import items, string
from ...events import ToolResult
from ...findings import Cut, Finding, Told
from ...parsing.results.fetches import MOST_URLS, pages_of, urls_asked_for
from ...rule import Rule, on_result
from ..shared.pages import fetch_singly, not_fetched, urls_missing


def detect(result: ToolResult) -> Iterator[Cut]:
    if len(items(result.data.get("results"))) >= len(items(result.arguments.get("urls"))):
        return
    asked = [url for url in dict.fromkeys(urls_asked_for(result)[:MOST_URLS]) if url]
    answered = [string(page.get("url")) for page in pages_of(result)]
    if 0 < len(answered) < len(asked):
        missing = [url for url in asked if url not in answered]
        # After a redirect, one entry can stand for two URLs.
        certain = set(answered) <= set(asked)
        yield not_fetched(len(answered), len(asked), missing, certain=certain)


def tell(cut: Cut) -> str:
    return (
        f"only {cut.seen} of {cut.total} URLs came back; the rest {'were' if cut.certain else 'may have been'} left out"
    )


def note(cut: Cut) -> str:
    how = "download them with the terminal" if cut.certain else "fetch them again"
    entries = f"This result has entries for only {cut.seen} of {cut.total} URLs."
    return f"{entries} Check which are missing, and {how} before you rely on them."


def rest(finding: Finding) -> str:
    if not finding.cut.certain:  # it may have been redirected to a site that Hermes blocks
        return fetch_singly(finding)
    # Asked again, the backend may leave it out again, and 0.20 has cached the next page under its address.
    return f"Download these with the terminal, since web_extract left them out: {', '.join(urls_missing(finding))}."


RULE = Rule(
    id="web-url-omitted",
    title="A URL that the backend leaves out gets no entry",
    topic="web",
    told=Told.NOBODY,
    emitter="tools/web_tools.py",
    happens="web_extract passes on the pages that its backend returned. Where the backend neither returns a URL nor "
    "reports it as failed, the result is one entry short, with no error.",
    fix="ask the agent to fetch the missing URL by itself, or with the browser.",
    gaps="Two spellings of one address pass for a loss if the backend answers them with a single entry.",
    checks=[on_result(detect, "web_extract")],
    tell=tell,
    deserves_card=lambda cut: cut.certain,
    note=note,
    rest=rest,
)
