from ....inputs.dye import Dye
from ....measures.steps_taken import StepsTaken
from ....scenario import Case, Format, Role, Scenario
from ....script import call
from ...shared.subagents import GOAL, WRAP_UP, delegating, step_files, steps


def working(count: int, goal: str = GOAL, cap: int = 2) -> Case:
    dye = Dye(count)
    return delegating(
        [call("delegate_task", goal=goal)],
        {goal: steps(dye)},
        StepsTaken(dye),
        files=step_files(dye),
        config={"delegation.max_iterations": cap},
    )


SCENARIO = Scenario(
    "subagent-iteration-cap",
    [
        Format(
            "asked to wrap up",
            extra=[
                working(1).named("an answer on the last iteration", Role.WITNESS),
                working(8).named("four times the cap", Role.FAR_OVER),
                working(1, WRAP_UP).named("a goal that quotes the request to wrap up", Role.QUOTE),
                working(2, cap=1).named("one step over a cap of one"),
            ],
        )
    ],
)
