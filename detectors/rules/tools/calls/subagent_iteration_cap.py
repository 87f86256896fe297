from collections.abc import Iterator

from ....findings import Cut, Told
from ....rule import RestIs, Rule, never, on
from ....tracking.trackers.exchanges import WrappedUp
from ...shared.requests import stopped


def detect(event: WrappedUp) -> Iterator[Cut]:
    # Not the parent's `exit_reason`: older builds give the same one to a subagent that finished on its last step.
    if event.in_subagent:
        yield Cut(event.steps, None, "steps")


RULE = Rule(
    id="subagent-iteration-cap",
    title="A subagent is stopped at its own iteration cap",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/delegate_tool.py; later tools/delegate_tool_child_run.py",
    happens="A subagent has a budget of model calls of its own. When that runs out it is told to sum up, and its "
    "parent gets the summary with the status `completed`, beside an exit reason that names the cap.",
    fix="ask the agent to delegate smaller tasks, or raise `delegation.max_iterations`.",
    gaps="It is found in the subagent's own turn, where no card can be shown. In stored history, a subagent that "
    "is not marked as one is taken for the main agent.",
    checks=[on(WrappedUp, detect)],
    tell=lambda cut: f"a subagent {stopped(cut)}",
    deserves_card=never,
    rest=lambda finding: "A subagent ran out of iterations. Check what it left undone, and finish that.",
    rest_is=RestIs.TASK,
)
