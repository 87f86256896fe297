from dataclasses import replace

from ....inputs.dye import Text
from ....measures.compaction import SummarySent
from ....scenario import Case, Format, Role, Scenario
from ....script import DONE, Ask, Reply, Step
from ...shared.compaction import PADDING, TAG, conversation, full, glance, two_turns

SUMMARY = Text(200, "sum")
# The summary cannot stand between a message of the user's and one of the model's, so it is joined to the second.
ONLY_TALK: list[Step] = [Ask(), DONE, Ask(), DONE, Ask(PADDING), DONE, Ask(), Reply(PADDING), Ask(), full(glance(0))]


def compacting(script: list[Step], wire: str = "responses") -> Case:
    return replace(conversation(script, [SummarySent(SUMMARY)]), helper=Reply(SUMMARY), wire=wire)


SCENARIO = Scenario(
    "summary-not-sent",
    [
        Format(
            "joined to an answer",
            extra=[
                compacting(two_turns(glance(0)), "chat").named("a compaction on the chat wire", Role.WITNESS),
                compacting([Reply(f"{TAG} is a tag."), Ask(), DONE]).named("an answer that quotes the tag", Role.QUOTE),
                compacting(two_turns(glance(0))).named("a compaction after calls", Role.FAR_OVER),
                compacting(ONLY_TALK).named("a compaction of long messages"),
                compacting([Ask(), DONE, Ask(), *ONLY_TALK[-3:]]).named("a compaction up to one long answer"),
                compacting([Ask(), DONE, Ask(), DONE, Ask(), *ONLY_TALK[-3:]]).named("the same, a turn later"),
            ],
        )
    ],
)
