import re
from collections.abc import Iterator

from ....base.values import string
from ...events import ToolResult
from ...findings import Cut, Told
from ...parsing.results.fetches import pages_of
from ...rule import Rule, on_result
from ..shared.pages import fetch_singly, not_fetched

TIMED_OUT = re.compile(r"Extract timed out after [0-9.]{1,12}s\b")


def detect(result: ToolResult) -> Iterator[Cut]:
    pages = pages_of(result)
    if missing := [string(page.get("url")) for page in pages if TIMED_OUT.match(string(page.get("error")))]:
        arrived = sum(bool(page.get("content")) for page in pages)  # from Hermes's cache
        yield not_fetched(arrived, arrived + len(missing), missing)


def timed_out(cut: Cut) -> int:
    return (cut.total or 0) - (cut.seen or 0)


def tell(cut: Cut) -> str:
    if timed_out(cut) == 1:
        return "the page timed out"
    return f"{timed_out(cut)} URLs timed out together; one slow page is enough to fail them all"


RULE = Rule(
    id="web-batch-timeout",
    aliases=["web_extract.batch_timeout"],
    title="One slow page fails a whole web_extract call",
    topic="web",
    told=Told.MODEL,
    emitter="tools/web_tools_extract.py",
    happens="The timeout covers the call and not each URL. When it runs out, every URL gets the same error, and the "
    "pages that were quick are lost with the slow one.",
    fix="ask the agent to fetch those URLs one at a time.",
    unproved_setting="web.extract_timeout",
    gaps="Where the keyless rescue is on and succeeds, another vendor's pages arrive and the timeout leaves no trace.",
    checks=[on_result(detect, "web_extract")],
    tell=tell,
    deserves_card=lambda cut: timed_out(cut) > 1,
    rest=fetch_singly,
)
