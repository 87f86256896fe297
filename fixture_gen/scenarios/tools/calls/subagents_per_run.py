from ....inputs.dye import Dye
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ....script import Ask, Reply, call
from ...shared.subagents import GOAL, delegating

QUOTE = "Delegation budget for this one-shot run is exhausted (2/2 subagents used). "


def one_after_another(count: int, before: str = "") -> Case:
    dye = Dye(count)
    subagents = {f"{GOAL} of herd {number}.": [Reply(before + token)] for number, token in enumerate(dye.tokens())}
    script = [Ask(options={"one_shot": True}), *(call("delegate_task", goal=goal) for goal in subagents)]
    return delegating(script, subagents, Count(dye, ["end"], "subagents", call=None, total_knowable=False))


SCENARIO = Scenario(
    "subagents-per-run",
    [
        Format(
            "refused",
            extra=[
                one_after_another(2).named("two subagents", Role.WITNESS),
                one_after_another(1, QUOTE).named("a subagent that quotes the refusal", Role.QUOTE),
                one_after_another(8).named("eight subagents", Role.FAR_OVER),
                one_after_another(3, "A report\nof several lines.\n").named("one too many, after longer reports"),
            ],
        )
    ],
)
