from ....inputs.dye import Dye
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ....script import Reply, call, together
from ...shared.subagents import GOAL, delegating


def handing_out(count: int, copies: int = 1, cap: int = 2) -> Case:
    dye = Dye(count)
    subagents = {f"{GOAL} of herd {number}.": [Reply(token)] for number, token in enumerate(dye.tokens())}
    return delegating(
        [together(*(call("delegate_task", goal=goal) for goal in list(subagents) * copies))],
        subagents,
        Count(dye, ["end"], "calls", call=None),
        config={"delegation.max_concurrent_children": cap},
    )


SCENARIO = Scenario(
    "delegate-call-cap",
    [
        Format(
            "dropped from the reply",
            extra=[
                handing_out(2).named("as many calls as the cap", Role.WITNESS),
                handing_out(8).named("four times the cap", Role.FAR_OVER),
                handing_out(1, copies=2).named("a call that is dropped as a duplicate", Role.QUOTE),
                handing_out(2, cap=1).named("one over a cap of one"),
            ],
        )
    ],
)
