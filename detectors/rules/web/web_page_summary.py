import re
from collections.abc import Iterator

from ....base.values import NUMBER, number, string
from ...events import ToolResult
from ...findings import Cut, Told, share
from ...parsing.results.fetches import pages_of
from ...rule import Rule, on, on_result
from ...tracking.trackers.results import PageSummarised
from ...tracking.view.lacks import OnlyEnds
from ...tracking.view.pieces import named
from ...tracking.view.sources import Kind

KEPT = 5_000
HELPER_FAILED = re.compile(rf"\n\n\[Content truncated — showing first {KEPT:,} of ({NUMBER}) chars\.[^\]]{{0,400}}\]")
SUMMARY_CUT = "\n\n[... summary truncated for context management ...]"


def detect(result: ToolResult) -> Iterator[Cut]:
    for page in pages_of(result):
        content, url = string(page.get("content")), string(page.get("url"))
        # A notice counts only at the very place where Hermes cuts.
        if (notice := HELPER_FAILED.fullmatch(content, KEPT)) and number(notice[1]) > KEPT:
            lack = OnlyEnds(named(Kind.PAGE, url), content[:KEPT], "", number(notice[1]))
            yield Cut(KEPT, lack.total, "chars", kind="helper failed", subject=url, lacks=[lack])
        elif len(content) == KEPT + len(SUMMARY_CUT) and content.endswith(SUMMARY_CUT):
            yield Cut(0, None, "chars", kind="summary cut", subject=url, lacks=[OnlyEnds(named(Kind.PAGE, url), "")])


def by_the_log(page: PageSummarised) -> Iterator[Cut]:
    if not page.summary.endswith(SUMMARY_CUT):
        lack = OnlyEnds(named(Kind.PAGE, page.url), "", "", page.chars)
        yield Cut(0, page.chars, "chars", kind="summary", told=Told.NOBODY, subject=page.url, lacks=[lack])


def tell(cut: Cut) -> str:
    if cut.kind == "summary":
        return f"the model saw a helper model's summary, and not the page of {cut.total:,} chars"
    if cut.kind == "summary cut":
        return "the model saw the start of a helper model's summary, and not the page"
    return f"the model saw the first {share(cut)}, because the helper model that summarises pages failed"


RULE = Rule(
    id="web-page-summary",
    title="A long web page is replaced by a helper model's summary",
    topic="web",
    told=Told.MODEL,
    emitter="tools/web_tools.py",
    happens="web_extract hands a long page to a helper model and returns its summary as if it were the page, with no "
    "saved copy. There is a notice only when the summary is itself cut, or when the helper fails and the start of "
    "the page is returned.",
    fix="ask the agent to open that page in the browser or download it with the terminal.",
    gaps="A summary that fits looks exactly like a short page, so it is known only from Hermes's log: not in stored "
    "history, nor while several turns run in one process. A notice is missed where inline "
    "images were removed from the text before it.",
    checks=[on_result(detect, "web_extract"), on(PageSummarised, by_the_log)],
    tell=tell,
    rest=lambda finding: f"Download {finding.cut.subject} to a file with the terminal, and read that file in pages.",
)
