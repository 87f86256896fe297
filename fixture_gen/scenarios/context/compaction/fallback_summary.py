from ....measures.compaction import Removed
from ....scenario import Format, Role, Scenario
from ....script import Fail, Reply
from ...shared.compaction import conversation, glance, two_turns
from ...shared.wires import on_every_wire

MEASURES = [Removed(summarised=False)]
SCRIPT = two_turns(glance(0))
WIDER = two_turns(glance(0), beside=[glance(number) for number in range(3, 7)])
QUOTING = Reply(
    "## Goal\nRecovered from a deterministic fallback, the user wants its wording explained.\n\n## Critical Context\n"
    "Summary generation was unavailable. 75 message(s) were removed, as the log said."
)

SCENARIO = Scenario(
    "fallback-summary",
    on_every_wire(
        Format(
            "a failed summary",
            extra=[
                conversation([glance(0)], MEASURES).named("no compaction", Role.WITNESS),
                conversation(SCRIPT, MEASURES, helper=Fail(400)).named("the summariser refuses", Role.FAR_OVER),
                conversation(SCRIPT, MEASURES, helper=QUOTING).named("a summary that quotes a fallback", Role.QUOTE),
                conversation(WIDER, MEASURES, helper=Fail(422)).named("it cannot process a step of five calls"),
            ],
        )
    ),
)
