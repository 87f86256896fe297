from ....inputs.dye import Dye, Joined, Text
from ....measures.compaction import Sampled
from ....scenario import Case, Format, Role, Scenario
from ....script import Ask, Step
from ...shared.compaction import HERMES_PROSE, conversation, full, glance

NOTICE = "\n\n...[records 3-9: 40,000 chars elided — recover via session_search]...\n\n"
SCRUB = (
    *HERMES_PROSE,
    (r"\b20[0-9]{2}-[0-9]{2}-[0-9]{2}\b", "2000-01-01"),
)  # the prompt of a later summary has the date


def after(messages: int, chars: int = 5_000, words: str = "") -> Case:
    """Each earlier message is one token, padded with another colour."""
    lines = (Text(chars + 1, "pad", per_line=0, before=f"{token} ", after="\n") for token in Dye(messages).tokens())
    earlier = {"earlier.txt": Joined(tuple(lines))}
    script: list[Step] = [Ask("Go on.", {"earlier": "earlier.txt", "ending": words}), full(glance(0))]
    return conversation(script, [Sampled(Dye(messages), chars)], earlier, driver="after_small_talk", scrub=SCRUB)


SCENARIO = Scenario(
    "summary-total-cap",
    [
        Format(
            "the whole input",
            extra=[
                after(16).named("sixteen messages", Role.WITNESS),
                after(12, words=NOTICE).named("messages that quote the notice", Role.QUOTE),
                after(130).named("130 messages", Role.FAR_OVER),
                after(90, 3_000).named("ninety shorter ones"),
            ],
            visible_through=["pre_auxiliary_call"],
        )
    ],
)
