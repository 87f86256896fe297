import re
from collections.abc import Iterator

from .....base.values import NUMBER, items, mapping, number, string
from ....events import ToolResult
from ....findings import Cut, Finding, Told, share
from ....rule import Rule, on, on_result
from ....tracking.trackers.exchanges import TurnBegan
from ....tracking.view.lacks import OnlyEnds
from ....tracking.view.sources import Kind, Name

DELIVERY = "[ASYNC DELEGATION "
OMISSION = "\n\n[... middle omitted — see footer ...]\n\n"
FOOTER = re.compile(
    rf"\n──────── \[SUMMARY TRUNCATED\] ────────\nShowing ({NUMBER}) chars \(head\) \+ ({NUMBER}) chars \(tail\) "
    rf"of ({NUMBER}) total[^\n]{{0,300}}(?:\n[^\n]{{0,60}} saved to: ([^\n]{{1,1000}}))?"
)
LEAST_KEPT = 100
MOST_REPORTS = 64


def in_result(result: ToolResult) -> Iterator[Cut]:
    for entry in map(mapping, items(result.data.get("results"))):
        if entry.get("summary_truncated") is True:
            yield from list(_read_footers(string(entry.get("summary"))))[-1:]


def in_delivery(event: TurnBegan) -> Iterator[Cut]:
    """The report of a detached subagent opens a later turn, as if the user had sent it."""
    if DELIVERY in event.message[:500]:
        yield from _read_footers(event.message, tool="delegate_task")


def _read_footers(text: str, tool: str = "") -> Iterator[Cut]:
    for footer, _ in zip(FOOTER.finditer(text), range(MOST_REPORTS), strict=False):
        head, tail, total = map(number, footer.group(1, 2, 3))
        gap = footer.start() - tail - len(OMISSION)
        # A quoted footer describes some other text, so the omission is not where it says.
        if LEAST_KEPT <= head + tail < total and gap >= head and text.startswith(OMISSION, gap):
            ends, saved = (text[gap - head : gap], text[footer.start() - tail : footer.start()]), footer[4] or ""
            lack = OnlyEnds(Name(Kind.MESSAGE, "a subagent's report", saved or str(total)), *ends, total, saved)
            yield Cut(head + tail, total, "chars", saved=saved, lacks=[lack], tool=tool)


def rest(finding: Finding) -> str:
    if finding.cut.saved:
        return f"Read the omitted middle of the subagent's report from {finding.cut.saved}."
    return "Delegate that task again, and have the subagent write its report to a file."


RULE = Rule(
    id="subagent-summary-budget",
    title="A subagent's long report loses its middle",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/delegate_tool.py; later tools/delegate_tool_results.py",
    happens="The parent gets the head and the tail of a long report, and a footer that names a saved copy. The budget "
    "is `delegation.max_summary_chars`, or less when the parent's context is filling up or is shared by a batch.",
    fix="ask the agent to read the rest of the report from its saved copy.",
    gaps="A report that is delivered later has no flag, so one that holds another cut report in full passes for a cut.",
    checks=[on_result(in_result, "delegate_task"), on(TurnBegan, in_delivery)],
    tell=lambda cut: f"the model saw {share(cut)} of a subagent's report; the middle was cut",
    rest=rest,
)
