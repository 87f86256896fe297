import re
from collections.abc import Iterator

from .....base.values import NUMBER, number, string
from ....events import ToolResult
from ....findings import Cut, Told, share, under_half
from ....rule import Rule, on_result
from ....tracking.view.lacks import Unfinished
from ....tracking.view.pieces import result_of

NOTICE = re.compile(rf'\n\n\[\.\.\. ({NUMBER}) more lines truncated(?:, use | — [^"\n]{{1,80}}"([^"\n]+)")[^\n]*\]\Z')
LONGEST_NOTICE = 4_500
SAVED = "saved"


def detect(result: ToolResult) -> Iterator[Cut]:
    # A page's own words stand after a role and a colon, so no line of a snapshot can be the notice.
    snapshot = result.text("snapshot")
    if notice := NOTICE.search(snapshot, max(len(snapshot) - LONGEST_NOTICE, 0)):
        seen, saved = snapshot.count("\n", 0, notice.start()) + 1, notice[2] or ""
        url, lacks = string(result.arguments.get("url")), [Unfinished(result_of(result))]
        yield Cut(
            seen, seen + number(notice[1]), "lines", kind=SAVED * bool(saved), subject=url, saved=saved, lacks=lacks
        )


RULE: Rule = Rule(
    id="browser-snapshot-cut",
    title="A long page snapshot is cut",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/browser_tool.py; later tools/browser_tool_snapshot.py",
    happens="A browser snapshot ends after 8,000 characters, or 15,000 on newer builds, with a notice. Newer builds "
    "save the whole snapshot. Older ones advise another snapshot, which is cut in the same place.",
    fix="ask the agent to extract the page, or to query the part that it needs.",
    gaps="Where an older build has a helper model summarise the snapshot instead, nothing is reported. The scenario's "
    "browser is a stand-in that speaks Camofox's protocol.",
    checks=[on_result(detect, "browser_navigate", "browser_snapshot", key="snapshot")],
    tell=lambda cut: f"the model saw the first {share(cut)} of the page",
    fix_for=lambda cut: "ask the agent to read the saved snapshot." if cut.kind == SAVED else RULE.fix,
    deserves_card=under_half,
)
