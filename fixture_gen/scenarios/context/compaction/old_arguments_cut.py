from ....inputs.dye import Text
from ....measures.compaction import InArguments
from ....rig.probe import TOOLSET
from ....scenario import Case, Format, Role, Scenario
from ....script import call
from ...shared.compaction import conversation, two_turns
from ...shared.wires import on_every_wire


def writing(text: Text, *, compact: bool) -> Case:
    write = call("write_file", path="a.txt", content=text)
    script = two_turns(write) if compact else [write]
    return conversation(script, [InArguments(text, ["end"])], toolsets=("file", TOOLSET))


TEXT = Text(4_000, per_line=0)
LOOKALIKE = Text(214, per_line=0, after="...[truncated]")

SCENARIO = Scenario(
    "old-arguments-cut",
    on_every_wire(
        Format(
            "a written file",
            extra=[
                writing(TEXT, compact=False).named("no compaction", Role.WITNESS),
                writing(TEXT, compact=True).named("4,000 chars, then a compaction", Role.FAR_OVER),
                writing(LOOKALIKE, compact=True).named("a short text that ends in the marker", Role.QUOTE),
                writing(Text(900, per_line=2, separator="é"), compact=True).named("900 chars in accented lines"),
            ],
        )
    ),
)
