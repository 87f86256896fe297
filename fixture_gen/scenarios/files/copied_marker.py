from ...inputs.dye import Text
from ...measures.compaction import LeftInRow
from ...rig.probe import TOOLSET
from ...scenario import Case, Format, Role, Scenario
from ...script import DONE, Ask, Found, call, together
from ..shared.compaction import conversation, two_turns

# The model copies the text of its first call as it now reads it. What is then on disk is read back and counted.
COPY = together(
    call("write_file", path="b.txt", content=Found(r'"content": ?"(red000000[^"]*)"')),
    call("probe_read", path="b.txt"),
)


def copying(text: Text, *, compact: bool) -> Case:
    write = call("write_file", path="a.txt", content=text)
    script = [*two_turns(write), DONE, Ask("Copy it."), COPY] if compact else [write, COPY]
    copy = 4 if compact else 2
    measure = LeftInRow(text, ["end"], row=copy + 1, call=copy, total_knowable=False)
    return conversation(script, [measure], toolsets=("file", TOOLSET))


TEXT = Text(3_999, per_line=0)
LOOKALIKE = Text(213, per_line=0, after="...[truncated]")

SCENARIO = Scenario(
    "copied-marker",
    [
        Format(
            "a copied call",
            extra=[
                copying(TEXT, compact=False).named("no compaction", Role.WITNESS),
                copying(TEXT, compact=True).named("copied after a compaction", Role.FAR_OVER),
                copying(LOOKALIKE, compact=False).named("a text that is meant to end in the marker", Role.QUOTE),
                copying(Text(899, per_line=0, separator=","), compact=True).named("a shorter list, copied likewise"),
            ],
        )
    ],
)
