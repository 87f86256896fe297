from collections.abc import Iterator

from .....base.values import items, mapping
from ....events import ToolResult
from ....findings import Cut, Told
from ....rule import Rule, on_result
from ....tracking.view.lacks import Missing
from ....tracking.view.pieces import DELEGATIONS


def detect(result: ToolResult) -> Iterator[Cut]:
    endings = [mapping(report).get("status") for report in items(result.data.get("results"))]
    if late := endings.count("timeout"):
        yield Cut(len(endings) - late, len(endings), "reports", lacks=[Missing(DELEGATIONS)])


def tell(cut: Cut) -> str:
    who = "the subagent" if cut.total == 1 else f"{(cut.total or 0) - (cut.seen or 0)} of {cut.total} subagents"
    return f"{who} ran out of time, and the model got an error in place of the work"


RULE = Rule(
    id="subagent-timeout",
    title="A subagent is abandoned when its time runs out",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/delegate_tool.py",
    happens="A subagent that runs past its timeout is stopped, and its parent gets an error in place of a report. "
    "The default is ten minutes up to 0.16; later builds have none unless one is set.",
    fix="ask the agent to delegate smaller tasks.",
    unproved_setting="delegation.child_timeout_seconds",
    gaps="A subagent that ran detached reports in a later message, which is not examined. The scenario lowers the "
    "shortest timeout that Hermes allows, which is 30 seconds.",
    checks=[on_result(detect, "delegate_task", key="results")],
    tell=tell,
)
