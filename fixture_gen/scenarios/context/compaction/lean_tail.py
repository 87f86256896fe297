from dataclasses import replace

from ....inputs.dye import Text
from ....measures.compaction import LeftInRow
from ....scenario import Case, Format, Role, Scenario
from ....script import Reply, Step, call
from ...shared.compaction import conversation, full, glance
from ...shared.wires import on_every_wire

READ = call("probe_read", path="result")
RESULT = Text(6_000)
POINTER = "[read_file output demoted at compaction — 2,176 chars preserved in session history.]\n"


def reading(script: list[Step], text: Text, number: int) -> Case:
    return conversation(script, [LeftInRow(text, ["all"], row=number, call=number)], {"result": text}, config={})


def six_steps_back(copies: int = 1) -> list[Step]:
    """The long message just fills what a lean compaction keeps, so the read is among the recent messages."""
    return [
        glance(0),
        glance(1, Text(5_000 // copies, "tan")),
        Reply(Text(38_000 // copies, "pad"), READ.calls),
        *(glance(number) for number in range(2, 7)),
        full(glance(7)),
    ]


def sent_over(case: Case, wire: str) -> Case:
    # On the Responses wire Hermes keeps a second copy of what the model said, and counts both.
    is_doubled = wire == "responses" and case.role is Role.FAR_OVER
    return replace(case, wire=wire, script=six_steps_back(copies=2) if is_doubled else case.script)


SCENARIO = Scenario(
    "lean-tail",
    on_every_wire(
        Format(
            "a recent result",
            extra=[
                reading([READ], RESULT, 1).named("no compaction", Role.WITNESS),
                reading(six_steps_back(), RESULT, 3).named("six steps before a compaction", Role.FAR_OVER),
                reading([READ], Text(300, before=POINTER), 1).named("a result that opens like a pointer", Role.QUOTE),
                reading(six_steps_back(), Text(2_500, per_line=0), 3).named("a shorter result, of one line"),
            ],
        ),
        sent_over,
    ),
)
