from ....inputs.dye import Text
from ....measures.count import Count
from ....scenario import Case, Format, Ladder, Role, Scenario
from ....script import call

OLD_NOTICE = "\n\n... [OUTPUT TRUNCATED - 70000 chars omitted out of 120000 total] ...\n\n"
NEW_NOTICE = "\n\n... [OUTPUT TRUNCATED - 70,175 chars omitted out of 120,101 total] ...\n\n"


def printing(text: Text, command: str = "cat output.txt") -> Case:
    return Case("", [call("terminal", command=command)], [Count(text, ["middle"])], files={"output.txt": text})


SCENARIO = Scenario(
    "terminal-head-tail",
    [
        Format(
            "notice",
            Ladder(lambda chars: printing(Text(chars)), "chars", witness=500, thresholds=[50_000]),
            [
                printing(Text(49_500)).named("just under the cap"),
                printing(Text(120_000, separator="漢")).named("another script"),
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
