from ....inputs.dye import Text
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ....script import Ask, Reply, call
from ...shared.subagents import GOAL, delegating

OMISSION = "a\n\n[... middle omitted — see footer ...]\n\n"
FOOTER = f"\n──────── [SUMMARY TRUNCATED] ────────\nShowing 17,999 chars (head) + 5,951 chars (tail) of 24,001 total\n{'─' * 37}"


def reporting(text: Text, *, detached: bool = False) -> Case:
    script = [Ask(options={"detached": detached}), call("delegate_task", goal=GOAL)]
    return delegating(script, {GOAL: [Reply(text)]}, Count(text, ["middle"], call=None if detached else 1))


SCENARIO = Scenario(
    "subagent-summary-budget",
    [
        Format(
            "in the call's result",
            extra=[
                reporting(Text(900)).named("a short report", Role.WITNESS),
                reporting(Text(96_000)).named("a long report", Role.FAR_OVER),
            ],
        ),
        Format(
            "delivered later",
            extra=[
                reporting(Text(900), detached=True).named("a short report", Role.WITNESS),
                reporting(Text(96_000), detached=True).named("a long report", Role.FAR_OVER),
                reporting(Text(900, before=OMISSION, after=FOOTER), detached=True).named(
                    "a copy of the footer", Role.QUOTE
                ),
            ],
        ),
    ],
)
