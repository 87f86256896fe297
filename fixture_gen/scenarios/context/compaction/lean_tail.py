from ....inputs.dye import Text
from ....measures.compaction import LeftInRow
from ....scenario import Case, Format, Role, Scenario
from ....script import Reply, Step, call
from ...shared.compaction import conversation, full, glance

READ = call("probe_read", path="result")
RESULT = Text(6_000)
POINTER = "[read_file output demoted at compaction — 2,176 chars preserved in session history.]\n"


def reading(script: list[Step], text: Text, number: int) -> Case:
    return conversation(script, [LeftInRow(text, ["all"], row=number, call=number)], {"result": text}, config={})


# The long message just fills what a lean compaction keeps. So the read is among the recent messages, six steps back.
SIX_STEPS_BACK: list[Step] = [
    glance(0),
    glance(1, Text(5_000, "tan")),
    Reply(Text(38_000, "pad"), READ.calls),
    *(glance(number) for number in range(2, 7)),
    full(glance(7)),
]

SCENARIO = Scenario(
    "lean-tail",
    [
        Format(
            "a recent result",
            extra=[
                reading([READ], RESULT, 1).named("no compaction", Role.WITNESS),
                reading(SIX_STEPS_BACK, RESULT, 3).named("six steps before a compaction", Role.FAR_OVER),
                reading([READ], Text(300, before=POINTER), 1).named("a result that opens like a pointer", Role.QUOTE),
                reading(SIX_STEPS_BACK, Text(2_500, per_line=0), 3).named("a shorter result, of one line"),
            ],
        )
    ],
)
