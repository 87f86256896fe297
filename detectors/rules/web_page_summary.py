import re
from collections.abc import Iterator

from ..events import ToolResult
from ..findings import Cut, Finding, Told, share
from ..follow_ups import brings_new_text
from ..rule import Rule, on_result
from ..values import NUMBER, number, string
from ._fetches import pages_of

KEPT = 5_000
HELPER_FAILED = re.compile(rf"\n\n\[Content truncated — showing first {KEPT:,} of ({NUMBER}) chars\.[^\]]{{0,400}}\]")
SUMMARY_CUT = "\n\n[... summary truncated for context management ...]"


def detect(result: ToolResult) -> Iterator[Cut]:
    for page in pages_of(result):
        content, url = string(page.get("content")), string(page.get("url"))
        # A notice counts only at the very place where Hermes cuts.
        if (notice := HELPER_FAILED.fullmatch(content, KEPT)) and number(notice[1]) > KEPT:
            yield Cut(KEPT, number(notice[1]), "chars", kind="helper failed", subject=url, kept=content)
        elif content[KEPT:] == SUMMARY_CUT:
            yield Cut(0, None, "chars", kind="summary cut", subject=url, kept=content)


def tell(cut: Cut) -> str:
    if cut.kind == "summary cut":
        return "the model saw the start of a helper model's summary, and not the page"
    return f"the model saw the first {share(cut)}, because the helper model that summarises pages failed"


def made_good_by(finding: Finding, later: ToolResult) -> bool:
    url, aim = finding.cut.subject, string(later.arguments.get("url") or later.arguments.get("command"))
    return bool(url) and url in aim and (later.tool != "terminal" or brings_new_text(later, finding.cut.kept))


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
    gaps="The usual case is missed: a summary that fits looks exactly like a short page, and no hook fires for the "
    "helper's request. A notice is missed too where inline images were removed from the text before it.",
    checks=[on_result(detect, "web_extract")],
    tell=tell,
    made_good_by=made_good_by,
    rest=lambda finding: f"Download {finding.cut.subject} with the terminal and read the page itself.",
)
