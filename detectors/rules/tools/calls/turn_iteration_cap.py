from collections.abc import Iterator

from ....findings import Cut, Told
from ....rule import RestIs, Rule, never, on
from ....tracking.trackers.exchanges import WrappedUp
from ...shared.requests import stopped


def detect(event: WrappedUp) -> Iterator[Cut]:
    if not event.in_subagent:
        yield Cut(event.steps, None, "steps")


RULE = Rule(
    id="turn-iteration-cap",
    aliases=["turn-and-subagent-caps"],
    title="A turn is stopped at its iteration cap",
    topic="tools",
    told=Told.BOTH,
    emitter="agent/chat_completion_helpers.py; earlier run_agent.py",
    happens="When a turn has used up its model calls, Hermes asks the model, in the user's name, to sum up without "
    "tools. The answer can read like finished work.",
    fix="tell the agent to carry on, or raise `agent.max_turns`.",
    gaps="How many more steps the work needed is unknown. A turn whose wrap-up brings no answer can be missed.",
    checks=[on(WrappedUp, detect)],
    tell=lambda cut: f"the turn {stopped(cut)}",
    deserves_card=never,
    rest=lambda finding: "Carry on from where the iteration cap stopped you.",
    rest_is=RestIs.TASK,
)
