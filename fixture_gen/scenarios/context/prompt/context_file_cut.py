from ....inputs.dye import Text
from ....scenario import Case, Format, Ladder, Role, Scenario
from ...shared.rules_files import RULES, in_subfolder, on_each_wire, persona, prompted

HEADING = len(f"## {RULES}\n\n")  # it counts towards the cap
QUOTED = f"\n\n[...truncated {RULES}: kept 1400+400 of 90013 chars. Use file tools to read the full file.]\n\n"
QUOTED_END = "\n\n[...truncated AGENTS.md: 42,999 chars total]"


def rules_of(chars: int) -> Case:
    return prompted(Text(chars), "middle")


SCENARIO = Scenario(
    "context-file-cut",
    [
        *on_each_wire(
            rules_of(2_000).named("2,000 chars"),
            rules_of(192_000).named("192,000 chars"),
            [
                rules_of(80_000).named("80,000 chars", Role.FIX, config={"context_file_max_chars": 90_000}),
                persona(Text(80_000), "middle").named("the persona file"),
                prompted(Text(3_000, after=QUOTED + "More."), "middle").named("a quoted marker", Role.QUOTE),
            ],
            Ladder(rules_of, "chars", witness=2_000, thresholds=[20_000 - HEADING, 48_000 - HEADING]),
        ),
        Format(
            "a subfolder's file",
            extra=[
                in_subfolder(Text(2_000), "end", "middle").named("2,000 chars", Role.WITNESS),
                in_subfolder(Text(128_000), "end", "middle").named("128,000 chars", Role.FAR_OVER),
                in_subfolder(Text(3_000, after=QUOTED_END), "end", "middle").named("a quoted marker", Role.QUOTE),
                in_subfolder(Text(33_000, per_line=0), "end", "middle").named("one line of 33,000 chars"),
            ],
        ),
    ],
)
