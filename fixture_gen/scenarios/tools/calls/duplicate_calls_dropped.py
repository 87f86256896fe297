from dataclasses import replace

from ....inputs.dye import Dye, Lines
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ....script import Reply, call, together

# Each run prints the next token, so the dye shows how often it ran.
COMMAND = "echo >> runs; sed -n $(grep -c '' runs)p queue.txt"
NEXT = call("terminal", command=COMMAND)


def taking(*script: Reply) -> Case:
    dye = Dye(sum(len(reply.calls) for reply in script))
    return Case("", script, [Count(dye, ["end"], "calls")], files={"queue.txt": Lines(dye)})


SCENARIO = Scenario(
    "duplicate-calls-dropped",
    [
        Format(
            "in one reply",
            extra=[
                taking(together(NEXT, call("terminal", command=f"{COMMAND}; true"))).named(
                    "two calls that differ", Role.WITNESS
                ),
                taking(NEXT, NEXT).named("the same call in two replies", Role.QUOTE),
                taking(together(NEXT, NEXT, NEXT, NEXT)).named("the same call four times", Role.FAR_OVER),
                taking(replace(together(NEXT, NEXT), text="Two more.")).named("the same call twice, after some words"),
            ],
        )
    ],
)
