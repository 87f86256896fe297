from ...measures.pictures import Images
from ...scenario import Case, Format, Role, Scenario
from ...script import DONE, call, together
from ..shared.vision import HEADERS_ONLY, SMALL, load, seeing

CAP = 3
GOAL = "Study the strip closely, and report on it."
QUOTED = "vision_analyze refused: this image has already been loaded into context 3 time(s) in this session"
# The report to the parent holds timings and random ids, and is no part of this limit.
REPORT = (r'(?s)\A\{"results": .*', "(the subagent's report)")


def delegated(loads: int) -> Case:
    # Loads in one step run side by side, so those within the cap get a step of their own.
    each = [load(SMALL, question=f"Detail {number}?") for number in range(loads)]
    steps = [together(*group) for group in (each[:CAP], each[CAP:]) if group]
    return seeing(
        [SMALL],
        [call("delegate_task", goal=GOAL)],
        [Images([SMALL], call=2 + number, route=GOAL) for number in range(loads)],
        toolsets=("vision", "delegation"),
        subagents={GOAL: [*steps, DONE]},
        scrub=(*HEADERS_ONLY, REPORT),
    )


SCENARIO = Scenario(
    "image-repeat-cap",
    [
        Format(
            "subagent",
            extra=[
                delegated(CAP).named("three loads", Role.WITNESS),
                delegated(4 * CAP).named("twelve loads", Role.FAR_OVER),
                seeing([SMALL], [load(SMALL, question=QUOTED)], [Images([SMALL], call=1)]).named(
                    "a question that quotes the refusal", Role.QUOTE
                ),
                delegated(CAP + 1).named("one more load, in a step of its own"),
            ],
        )
    ],
)
