from ....inputs.dye import Text
from ....measures.compaction import Summarised
from ....scenario import Case, Format, Role, Scenario
from ...shared.compaction import conversation, glance, two_turns
from ...shared.wires import on_every_wire


def saying(text: Text) -> Case:
    return conversation(two_turns(glance(0), said=text), [Summarised(text)])


SCENARIO = Scenario(
    "summary-input-cap",
    on_every_wire(
        Format(
            "one message",
            extra=[
                saying(Text(6_000)).named("6,000 chars", Role.WITNESS),
                saying(Text(6_001)).named("6,001 chars"),
                saying(Text(24_000)).named("24,000 chars", Role.FAR_OVER),
                saying(Text(5_000, after="\n...[truncated]...\n")).named("one that quotes the marker", Role.QUOTE),
            ],
        )
    ),
)
