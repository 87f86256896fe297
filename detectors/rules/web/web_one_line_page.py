from collections.abc import Iterator
from dataclasses import replace

from ...events import ToolResult
from ...findings import Cut, Told, share
from ...parsing.results.web_footers import CutPage, cut_pages
from ...rule import Rule, never, on_found
from ..shared.pages import cut_of


def detect(pages: list[CutPage], _: ToolResult) -> Iterator[Cut]:
    for page in pages:
        if page.saved and "\n" not in (page.head + page.tail).strip():
            yield replace(cut_of(page), certain=False)


RULE = Rule(
    id="web-one-line-page",
    aliases=["web_extract.pdf_from_url"],
    title="The saved copy of a page without line breaks cannot be paged",
    topic="web",
    told=Told.NOBODY,
    emitter="tools/web_tools.py; later tools/web_tools_truncate.py",
    happens="Some backends return a PDF or a data file as one line. The footer sends the model to line 2 of the saved "
    "copy, which does not exist, and read_file cuts line 1 long before the omitted part.",
    fix="ask the agent to read the saved copy with the terminal (fold or cut).",
    gaps="Only the head and the tail can be seen, and the middle may have line breaks. A page of a few very long "
    "lines is missed, and a raised line limit of read_file is not taken into account.",
    no_distinct_limit="It describes a cut of `web-head-tail`.",
    checks=[on_found(ToolResult, cut_pages, detect, "web_extract")],
    tell=lambda cut: f"the model saw {share(cut)}, and read_file may not reach the rest: the page looks like one line",
    deserves_card=never,  # the cut of the page itself has one, which a fruitless read does not withdraw
    note=lambda cut: (
        "This page seems to be one long line, so read_file cannot page its saved copy. "
        "Read the omitted middle with the terminal (fold or cut)."
    ),
    rest=lambda finding: f"Use the terminal to read the middle of {finding.cut.saved}, which is one long line.",
)
