from ...inputs.dye import Dye, Joined, Lines, Text
from ...measures.count import Count
from ...scenario import Case, Format, Ladder, Role, Scenario
from ...script import call

MARKER = "... [truncated]"


def reading(line: Text, following: int = 0, **arguments: int) -> Case:
    """`following` short lines come after the long one."""
    content = Joined((line, "\n", Lines(Dye(following, "tan")))) if following else line
    measure = Count(line, ["end"], total_knowable=not arguments)
    return Case("", [call("read_file", path="data.json", **arguments)], [measure], files={"data.json": content})


def one_line(chars: int) -> Case:
    return reading(Text(chars, per_line=0))


SCENARIO = Scenario(
    "long-line-clamp",
    [
        Format(
            "marked line",
            Ladder(one_line, "chars", witness=300, thresholds=[2_000]),
            [
                reading(Text(6_000, per_line=0), following=20).named("among short lines"),
                reading(Text(6_000, per_line=0), following=20, limit=5).named("in a page of a longer file"),
                reading(Text(6_000, per_line=0, separator="é")).named("not ASCII"),
                reading(Text(2_000, per_line=0, after=MARKER)).named(
                    "a whole line that ends in the marker", Role.QUOTE
                ),
                one_line(6_000).named("a lowered cap", config={"tool_output.max_line_length": 777}),
                one_line(80_000).named("a raised cap", Role.FIX, config={"tool_output.max_line_length": 81_000}),
            ],
        )
    ],
)
