from collections.abc import Iterator
from dataclasses import replace

from ....base.values import rounded_up
from ...events import ToolResult
from ...findings import WRONG_HINT, Cut, Finding, Told, share, under_half
from ...parsing.results.web_footers import CutPage, cut_pages
from ...rule import Rule, Setting, on_found
from ..shared.pages import cut_of

NOT_SAVED = "not saved"
MOST_IN_ONE_RESULT = 80_000  # a much longer one would become a preview


def detect(pages: list[CutPage], result: ToolResult) -> Iterator[Cut]:
    for page in pages:
        # The model's own limit overrides the setting.
        cut, needs = cut_of(page), None if "char_limit" in result.arguments else rounded_up(page.total)
        yield replace(cut, needs=needs, kind="" if cut.saved else NOT_SAVED, facts=_right_lines(page, result))


def _right_lines(page: CutPage, result: ToolResult) -> dict[str, int]:
    """Hermes's hint begins at the line after the head, which is wrong if the head ends in the middle of a line."""
    copy = result.machine.read(page.saved, len(page.head.encode(errors="replace")) + 4) if page.saved else None
    is_in_mid_line = copy and copy.startswith(page.head) and copy[len(page.head) :][:1] not in ("\n", "\r", "")
    return {WRONG_HINT: page.head.count("\n") + 1} if is_in_mid_line and "\n" in page.head else {}


def note(cut: Cut) -> str:
    line = cut.facts.get(WRONG_HINT, 1)
    return f"The omitted part begins within line {line} of the saved copy. Read from offset={line}, not {line + 1}."


def fix_for(cut: Cut) -> str:
    return "ask the agent to extract the page again with a larger `char_limit`." if cut.kind == NOT_SAVED else RULE.fix


def rest(finding: Finding) -> str:
    if finding.cut.saved:
        return f"Read the omitted middle of that page from {finding.cut.saved}."
    if (total := finding.cut.total or 0) > MOST_IN_ONE_RESULT:
        return f"Download {finding.cut.subject} to a file with the terminal, and read that in pages."
    return f"Extract {finding.cut.subject} again with char_limit={rounded_up(total)}."


RULE = Rule(
    id="web-head-tail",
    aliases=["web_extract.head_tail_truncation"],
    title="A long web page loses its middle",
    topic="web",
    told=Told.MODEL,
    emitter="tools/web_tools.py; later tools/web_tools_truncate.py",
    happens="web_extract keeps the first three quarters and the last quarter of its limit, saves the whole page, and "
    "adds a footer that says where. Builds without this limit have a helper model summarise long pages instead.",
    fix="ask the agent to read the rest of the page from its saved copy.",
    gaps="A whole page passes for a cut if it reproduces the full layout, with the right sizes, for its own URL. "
    "The total is of the page's text, without its inline images.",
    checks=[on_found(ToolResult, cut_pages, detect, "web_extract")],
    tell=lambda cut: f"the model saw {share(cut)}; the middle was cut",
    fix_for=fix_for,
    deserves_card=under_half,
    note=note,
    rest=rest,
    setting=Setting("web.extract_char_limit"),
    sheet="web_extract drops the middle of a page over {threshold}; read the saved copy.",
)
