from ....inputs.dye import Text
from ....measures.compaction import Removed
from ....scenario import Format, Role, Scenario
from ....script import Ask, Reply, Step
from ...shared.compaction import PADDING, TAG, conversation, full, glance, two_turns
from ...shared.wires import on_every_wire

MEASURES = [Removed(summarised=True)]
QUOTING: list[Step] = [
    Ask(Text(19)),
    Reply(Text(19, "tan")),
    Ask(f"{TAG} What does this line mean?"),
    Reply(f"{TAG} is a tag."),
]

SINGLE_STEPS: list[Step] = [
    glance(0),
    glance(4),
    glance(1, PADDING),
    Reply(Text(19, "end")),
    Ask("Carry on."),
    full(glance(2)),
]

SCENARIO = Scenario(
    "compaction-summary",
    on_every_wire(
        Format(
            "the middle",
            extra=[
                conversation([glance(0)], MEASURES).named("no compaction", Role.WITNESS),
                conversation(two_turns(glance(0), beside=[glance(3)]), MEASURES).named("a compaction", Role.FAR_OVER),
                conversation(QUOTING, MEASURES).named("messages that open with the summary's tag", Role.QUOTE),
                conversation(SINGLE_STEPS, MEASURES).named("a compaction of two single steps"),
            ],
        )
    ),
)
