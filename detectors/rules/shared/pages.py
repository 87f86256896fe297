"""For the rules about pages that `web_extract` cut, or did not bring."""

from collections.abc import Sequence

from ...findings import Cut, Finding
from ...gaps.still_missing import still_missing
from ...parsing.results.web_footers import CutPage
from ...tracking.view.lacks import Missing, OnlyEnds
from ...tracking.view.pieces import named
from ...tracking.view.sources import Kind


def cut_of(page: CutPage) -> Cut:
    lack = OnlyEnds(named(Kind.PAGE, page.url), page.head, page.tail, page.total, page.saved)
    return Cut(len(page.head) + len(page.tail), page.total, "chars", subject=page.url, saved=page.saved, lacks=[lack])


def not_fetched(seen: int, total: int, missing: Sequence[str], *, certain: bool = True) -> Cut:
    lacks = [Missing(named(Kind.PAGE, url)) for url in missing]
    return Cut(seen, total, "urls", certain, subject=missing[0], lacks=lacks, facts={"missing": missing})


def urls_missing(finding: Finding) -> list[str]:
    """From the facts, since the view shortens a long address."""
    names, urls = {each.name for each in still_missing(finding)}, list(finding.cut.facts["missing"])
    return [url for url in urls if named(Kind.PAGE, url) in names] or urls


def fetch_singly(finding: Finding) -> str:
    return f"Fetch these again, one URL a call: {', '.join(urls_missing(finding))}."
