from dataclasses import replace

from ....inputs.dye import Dye, Joined, Lines, Text
from ....measures.count import Count
from ....measures.tool_losses import OnlyPart
from ....scenario import Case, Format, Ladder, Role, Scenario
from ....script import call

OLD_NOTICE = "\n\n... [OUTPUT TRUNCATED - 70000 chars omitted out of 120000 total] ...\n\n"
NEW_NOTICE = "\n\n... [OUTPUT TRUNCATED - 70,175 chars omitted out of 120,101 total] ...\n\n"


def printing(text: Text, command: str = "cat output.txt") -> Case:
    return Case("", [call("terminal", command=command)], [Count(text, ["middle"])], files={"output.txt": text})


def coloured_at_first() -> Case:
    """Its lines are all as long, so that a share of the dye is the same share of the text."""
    coloured, plain = Lines(Dye(1_000, "tan"), 39, "\x1b[1;31m\x1b[4m"), Lines(Dye(1_500), 39)
    measure = OnlyPart([coloured.dye, plain.dye], 100_000)
    return replace(printing(Text(0)), measures=[measure], files={"output.txt": Joined((coloured, plain))})


SCENARIO = Scenario(
    "terminal-head-tail",
    [
        Format(
            "notice",
            Ladder(lambda chars: printing(Text(chars)), "chars", witness=500, thresholds=[50_000]),
            [
                printing(Text(49_500)).named("just under the cap"),
                printing(Text(120_000, separator="漢")).named("another script"),
                coloured_at_first().named("1,000 coloured lines, then 1,500 plain ones"),
                printing(Text(120_000), "cat output.txt; exit 3").named("a command that fails"),
                printing(Text(900, before=f"docs{OLD_NOTICE}", after=f"{NEW_NOTICE}end")).named(
                    "a short output that quotes the notice", Role.QUOTE
                ),
                printing(Text(90_000, before=f"docs{OLD_NOTICE}", after=f"{NEW_NOTICE}end")).named(
                    "a long output that quotes the notice"
                ),
                printing(Text(90_000)).named("a raised cap", Role.FIX, config={"tool_output.max_bytes": 91_000}),
            ],
        )
    ],
)
