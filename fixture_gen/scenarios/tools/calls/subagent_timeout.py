from dataclasses import replace

from ....inputs.dye import Dye
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ....script import Ask, Reply, call
from ...shared.subagents import GOAL, SCRUB, delegating

STUCK = "Wait for the okapis"
DIAGNOSTIC = (r"subagent-timeout-[\w-]+\.log", "subagent-timeout.log")


def delegating_to(*goals: str, words: str = "") -> Case:
    """The subagent that finishes reports the first token."""
    dye = Dye(len(goals))
    asked = (
        call("delegate_task", tasks=[{"goal": goal} for goal in goals])
        if goals[1:]
        else call("delegate_task", goal=goals[0])
    )
    script = [Ask(options={"stuck_on": STUCK}), asked]
    case = delegating(script, {GOAL: [Reply(dye.tokens()[0] + words)]}, Count(dye, ["all", "end"], "reports"))
    return replace(case, scrub=(*SCRUB, DIAGNOSTIC))


SCENARIO = Scenario(
    "subagent-timeout",
    [
        Format(
            "inside its call",
            extra=[
                delegating_to(GOAL).named("a subagent that finishes", Role.WITNESS),
                delegating_to(GOAL, words=' "status": "timeout"').named("a report that quotes the status", Role.QUOTE),
                delegating_to(STUCK).named("a subagent that hangs", Role.FAR_OVER),
                delegating_to(GOAL, STUCK).named("one of two hangs"),
            ],
        )
    ],
)
