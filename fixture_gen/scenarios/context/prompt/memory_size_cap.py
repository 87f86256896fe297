from ....inputs.dye import Text
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ....script import DONE, Ask, call

QUOTE = "Memory at 0/2,200 chars. Adding this entry (2399 chars) would exceed the limit. "


def remembering(text: Text) -> Case:
    """What was remembered is in the system prompt of the next session."""
    return Case(
        "",
        [call("memory", action="add", target="memory", content=text), Ask(), DONE],
        [Count(text, ["all"])],
        home={"memories/MEMORY.md": "An old note."},
        toolsets=("memory",),
        driver="separate_sessions",
    )


SCENARIO = Scenario(
    "memory-size-cap",
    [
        Format(
            "a refused write",
            extra=[
                remembering(Text(300)).named("a short entry", Role.WITNESS),
                remembering(Text(8_800)).named("a long entry", Role.FAR_OVER),
                remembering(Text(300, before=QUOTE)).named("an entry that quotes the error", Role.QUOTE),
                remembering(Text(2_400)).named("a raised limit", Role.FIX, config={"memory.memory_char_limit": 3_000}),
            ],
        )
    ],
)
