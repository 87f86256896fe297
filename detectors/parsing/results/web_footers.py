"""Reads the footer that `web_extract` puts under a page whose middle it has dropped."""

import hashlib
import re
from typing import NamedTuple

from ....base.values import NUMBER, items, number, string
from ...events import ToolResult
from .fetches import pages_of

OMISSION = "\n\n[... middle omitted — see footer ...]\n\n"
BANNER = "\n\n──────── [TRUNCATED] ────────\n"
LAST_LINE = "\n" + "─" * 29
SIZES = re.compile(rf"Showing ({NUMBER}) chars \(head\) \+ ({NUMBER}) chars \(tail\) of ({NUMBER}) total")
SAVED = re.compile(r"^Full text saved to: (.+)$", re.MULTILINE)
NAMED_AFTER_URL = re.compile(r"-([0-9a-f]{10})\.md$")
LONGEST_FOOTER = 10_000
LEAST_KEPT = 1_000  # half of the smallest limit that Hermes accepts


class CutPage(NamedTuple):
    url: str
    head: str
    tail: str
    total: int
    saved: str


def cut_pages(result: ToolResult) -> list[CutPage]:
    cuts = []
    for page in pages_of(result):
        text = string(page.get("content"))
        if text.endswith(LAST_LINE) and (cut := _read_footer(text, string(page.get("url")), result)):
            cuts.append(cut)
    return cuts


def _read_footer(content: str, url: str, result: ToolResult) -> CutPage | None:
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
    return CutPage(url, content[:head], content[banner - tail : banner], total, saved)


def _saved_for_another(saved: str, urls: list[object]) -> bool:
    name = NAMED_AFTER_URL.search(saved)
    digests = (hashlib.sha256(string(url).encode(errors="replace")).hexdigest()[:10] for url in urls)
    return name is not None and name[1] not in digests
