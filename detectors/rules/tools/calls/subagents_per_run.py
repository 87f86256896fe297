import re
from collections.abc import Iterator

from ....events import ToolResult
from ....findings import Cut, Told
from ....rule import Rule, never, on_result

REFUSAL = re.compile(r"Delegation budget for this one-shot run is exhausted \(([0-9]{1,6})/")


def detect(result: ToolResult) -> Iterator[Cut]:
    if refusal := REFUSAL.match(result.text("error")):
        yield Cut(int(refusal[1]), None, "subagents")


RULE = Rule(
    id="subagents-per-run",
    title="A one-shot run may start only two subagents",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/delegate_tool.py",
    happens="In a run that ends after one query, further delegations are refused and the model is told to do the "
    "work itself.",
    fix="give the task in an interactive session.",
    unproved_setting="delegation.oneshot_max_children",
    gaps="The scenario marks its run as one-shot with the variable that `hermes chat -q` sets.",
    checks=[on_result(detect, "delegate_task", key="error")],
    tell=lambda cut: f"a delegation was refused after {cut.seen} subagents",
    deserves_card=never,  # the model does the work itself
)
