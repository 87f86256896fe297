from collections.abc import Iterator

from .....base.values import whole_number
from ....findings import Cut, Told
from ....rule import Rule, on
from ....tracking.trackers.tool_calls import CallsDropped
from ....tracking.view.lacks import Missing
from ....tracking.view.pieces import DELEGATIONS

TOOL = "delegate_task"
DEFAULT_CAPS = (3, 10)


def detect(event: CallsDropped) -> Iterator[Cut]:
    kept = [call_id for call_id, tool in event.kept.items() if tool == TOOL]
    cap = whole_number(event.machine.setting("delegation.max_concurrent_children")) if kept else None
    if len(kept) in ((cap,) if cap else DEFAULT_CAPS):
        total = len(kept) + event.made - len(event.kept)
        yield Cut(len(kept), total, "calls", certain=False, lacks=[Missing(DELEGATIONS)], tool=TOOL, call_id=kept[-1])


RULE = Rule(
    id="delegate-call-cap",
    title="delegate_task calls beyond the cap of one reply are dropped",
    topic="tools",
    told=Told.NOBODY,
    emitter="run_agent.py",
    happens="Hermes runs as many delegate_task calls of one reply as `delegation.max_concurrent_children` allows, and "
    "removes the others from the reply itself. The model sees no error and no sign that it ever made them.",
    fix="ask the agent which tasks were not started, and to start them.",
    unproved_setting="delegation.max_concurrent_children",
    gaps="Hermes drops duplicate calls in the same way, so a duplicate beside a full set of subagents passes for a "
    "loss. Nothing is left of the dropped calls in stored history.",
    checks=[on(CallsDropped, detect)],
    tell=lambda cut: f"only {cut.seen} of {cut.total} calls in one reply ran; some tasks may never have been started",
    rest=lambda finding: "Some of your delegate_task calls were dropped. Check which tasks never ran, and run them.",
)
