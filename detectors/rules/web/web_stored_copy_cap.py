from collections.abc import Iterator

from ...events import ToolResult
from ...findings import Cut, Told, share
from ...parsing.results.web_footers import CutPage, cut_pages
from ...rule import Rule, never, on_found
from ...tracking.view.lacks import StopsShort
from ...tracking.view.pieces import file_named

CAP = 2_000_000


def detect(pages: list[CutPage], _: ToolResult) -> Iterator[Cut]:
    for page in pages:
        if page.saved and page.total > CAP:
            lacks = [StopsShort(file_named(page.saved))]
            yield Cut(CAP, page.total, "chars", subject=page.url, saved=page.saved, lacks=lacks)


RULE = Rule(
    id="web-stored-copy-cap",
    aliases=["web-extract-stored-copy-2m-cap"],
    title="The saved copy of a huge page is cut too",
    topic="web",
    told=Told.NOBODY,
    emitter="tools/web_tools.py; later tools/web_tools_truncate.py",
    happens="Hermes saves only the start of a huge page, while the footer calls the file complete. The one notice is "
    "the last line of that file, so a search of the copy misses the rest without a word.",
    fix="ask the agent to download that page with the terminal.",
    gaps="The cut is inferred from the total in the footer, and the saved file is not opened.",
    checks=[on_found(ToolResult, cut_pages, detect, "web_extract")],
    tell=lambda cut: f"the saved copy holds only the first {share(cut)}",
    deserves_card=never,  # the cut of the page itself has one
    note=lambda cut: (
        f"The saved copy is not the complete page: it holds the first {share(cut)}. "
        "Download the URL with the terminal if you need the rest."
    ),
    rest=lambda finding: (
        f"Download {finding.cut.subject} to a file with the terminal, and search or read what follows its first "
        f"{CAP} characters."
    ),
)
