import hashlib
import re
from collections.abc import Callable, Iterable

from ..events import ToolResult
from ..findings import Cut, Finding, Told, share
from ..follow_ups import brings_new_text, read_the_copy
from ..rule import RESULT, Check, Rule, Setting, on_found
from ..values import NUMBER, items, number, rounded_up, string
from ._fetches import pages_of

OMISSION = "\n\n[... middle omitted — see footer ...]\n\n"
BANNER = "\n\n──────── [TRUNCATED] ────────\n"
LAST_LINE = "\n" + "─" * 29
SIZES = re.compile(rf"Showing ({NUMBER}) chars \(head\) \+ ({NUMBER}) chars \(tail\) of ({NUMBER}) total")
SAVED = re.compile(r"^Full text saved to: (.+)$", re.MULTILINE)
NAMED_AFTER_URL = re.compile(r"-([0-9a-f]{10})\.md$")
LONGEST_FOOTER = 10_000
LEAST_KEPT = 1_000  # half of the smallest limit that Hermes accepts


def on_cut_pages(detect: Callable[[Cut], Iterable[Cut]]) -> list[Check]:
    return on_found(
        _cut_pages, lambda pages, _: (cut for page in pages for cut in detect(page)), RESULT, tools=["web_extract"]
    )


def _cut_pages(result: ToolResult) -> list[Cut]:
    pages = [(string(page.get("content")), string(page.get("url"))) for page in pages_of(result)]
    return [cut for text, url in pages if text.endswith(LAST_LINE) and (cut := _read_footer(text, url, result))]


def _read_footer(content: str, url: str, result: ToolResult) -> Cut | None:
    banner = content.rfind(BANNER, -LONGEST_FOOTER)
    sizes = SIZES.match(content, banner + len(BANNER)) if banner >= 0 else None
    if not sizes:
        return None
    head, tail, total = map(number, sizes.groups())
    # The footer is text in a stranger's page. It counts only if it describes the very text that it ends.
    if banner != head + len(OMISSION) + tail or not content.startswith(OMISSION, head):
        return None
    saved = found[1] if (found := SAVED.search(content, sizes.end())) else ""
    if not LEAST_KEPT <= head + tail < total or _saved_for_another(saved, [url, *items(result.arguments.get("urls"))]):
        return None
    # The model's own limit overrides the setting.
    needs = None if "char_limit" in result.arguments else rounded_up(total)
    return Cut(head + tail, total, "chars", needs=needs, subject=url, saved=saved, kept=content)


def _saved_for_another(saved: str, urls: list[object]) -> bool:
    name = NAMED_AFTER_URL.search(saved)
    digests = (hashlib.sha256(string(url).encode(errors="replace")).hexdigest()[:10] for url in urls)
    return name is not None and name[1] not in digests


def made_good_by(finding: Finding, later: ToolResult) -> bool:
    url, arguments = finding.cut.subject, later.arguments
    fetched_again = items(arguments.get("urls")) == [url] or (bool(url) and url in string(arguments.get("command")))
    if fetched_again:
        return brings_new_text(later, finding.cut.kept, finding.cut.saved)
    return read_the_copy(finding, later)


def rest(finding: Finding) -> str:
    if finding.cut.saved:
        return f"Read the omitted middle of that page from {finding.cut.saved}."
    return f"Extract {finding.cut.subject} again with a larger char_limit."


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
    gaps="A whole page passes for a cut if it reproduces the full layout, with the right sizes, for its own URL.",
    checks=on_cut_pages(lambda page: [page]),
    tell=lambda cut: f"the model saw {share(cut)}; the middle was cut",
    made_good_by=made_good_by,
    rest=rest,
    setting=Setting("web.extract_char_limit"),
    sheet="web_extract drops the middle of a page over {threshold}; read the saved copy.",
)
