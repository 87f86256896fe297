from ....inputs.dye import Joined, Text
from ....inputs.recipes import Input
from ....measures.tool_losses import CountInRow
from ....rig.probe import TOOLSET
from ....scenario import Case, Format, Role, Scenario
from ....script import Found, call, together

JSON = Text(400_000, per_line=0, before='{"rows": "', after='"}')
LIST = Text(110_000, per_line=0, separator=",")


def paging(first_line: Text, result: Input) -> Case:
    """The model does as the preview advises. Older builds can save only once a shell has run."""
    script = [
        together(call("terminal", command="true"), call("probe_read", path="result")),
        call("read_file", path=Found(r"Full output saved to: (.+)"), limit=2),
    ]
    measure = CountInRow(first_line, ["end"], call=3)
    return Case("", script, [measure], files={"result": result}, toolsets=("terminal", "file", TOOLSET))


def in_lines(first_line: Text) -> Case:
    return paging(first_line, Joined((first_line, "\n", Text(110_000, "tan"))))


SCENARIO = Scenario(
    "spill-dead-end",
    [
        Format(
            "one line",
            extra=[
                in_lines(Text(199, per_line=0)).named("a result of many lines", Role.WITNESS),
                in_lines(Text(2_000, per_line=0, after="... [truncated]")).named(
                    "a first line that ends in the marker", Role.QUOTE
                ),
                paging(JSON, JSON).named("400,000 chars of JSON", Role.FAR_OVER),
                paging(LIST, LIST).named("a list of 110,000 chars, with no JSON around it"),
            ],
        )
    ],
)
