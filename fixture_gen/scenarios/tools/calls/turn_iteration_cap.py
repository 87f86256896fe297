from ....inputs.dye import Dye
from ....measures.steps_taken import StepsTaken
from ....scenario import Case, Format, Role, Scenario
from ....script import Ask
from ...shared.subagents import WRAP_UP, step_files, steps


def working(count: int, prompt: str = "Go on.", cap: int = 2) -> Case:
    dye = Dye(count)
    return Case(
        "",
        [Ask(prompt), *steps(dye)],
        [StepsTaken(dye)],
        files=step_files(dye),
        toolsets=("probe",),
        agent={"max_iterations": cap},  # what the CLI and the gateway make of `agent.max_turns`
        exact=False,
    )


SCENARIO = Scenario(
    "turn-iteration-cap",
    [
        Format(
            "asked to wrap up",
            extra=[
                working(1).named("an answer on the last iteration", Role.WITNESS),
                working(8).named("four times the cap", Role.FAR_OVER),
                working(1, WRAP_UP).named("a user who types the request to wrap up", Role.QUOTE),
                working(2, cap=1).named("one step over a cap of one"),
            ],
        )
    ],
)
