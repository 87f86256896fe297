from collections.abc import Iterator

from ..events import ToolResult
from ..findings import Cut, Told
from ..rule import Rule, on_result
from ..values import string
from ._fetches import fetched_later, pages_of, urls_asked_for

CAP = 5


def detect(result: ToolResult) -> Iterator[Cut]:
    asked = urls_asked_for(result)
    if len(asked) <= CAP:
        return
    pages = pages_of(result)
    taken = {*asked[:CAP], *(string(page.get("url")) for page in pages), ""}
    dropped = [url for url in dict.fromkeys(asked[CAP:]) if url not in taken]
    if dropped and 0 < len(pages) <= CAP:
        total = len(set(asked) - {""})
        yield Cut(total - len(dropped), total, "urls", subject=dropped[0], facts={"missing": dropped})


RULE = Rule(
    id="web-url-cap",
    aliases=["web_extract.url_cap_5"],
    title="web_extract fetches only the first URLs of a call",
    topic="web",
    told=Told.NOBODY,
    emitter="tools/web_tools.py",
    happens="URLs past the cap are dropped before anything is fetched. The result has no entry and no flag for them.",
    fix="ask the agent to fetch the remaining URLs in another call.",
    gaps="A call that fails as a whole is not examined.",
    checks=[on_result(detect, "web_extract")],
    tell=lambda cut: f"only {cut.seen} of {cut.total} URLs were fetched; the rest were dropped",
    made_good_by=fetched_later,
    note=lambda cut: (
        f"Only the first {CAP} URLs of this call were fetched. The other {len(cut.facts['missing'])} were dropped: "
        "fetch them in another call before you rely on them."
    ),
    rest=lambda finding: f"Also fetch {', '.join(finding.cut.facts['missing'][:CAP])}.",
    sheet="web_extract fetches only the first {threshold} of a call.",
)
