from ...inputs.dye import Dye, Joined, Lines
from ...measures.count import Count
from ...scenario import Case, Format, Ladder, Role, Scenario
from ...script import call

QUOTED = '"truncated": true, "hint": "Use offset=501 to continue reading (showing 1-500 of 501 lines)"\n'


def reading(lines: int, ending: Lines | str = "", **arguments: int) -> Case:
    content = Joined((Lines(Dye(lines)), ending))
    script = [call("read_file", path="log.txt", **arguments)]
    return Case("", script, [Count(Dye(lines), ["end"], "lines")], files={"log.txt": content})


SCENARIO = Scenario(
    "read-page",
    [
        Format(
            "default page",
            Ladder(reading, "lines", witness=20, thresholds=[500, 2_000]),
            [
                reading(20, QUOTED).named("a file that quotes the hint", Role.QUOTE),
                reading(20, Lines(Dye(80, "tan")), limit=20).named("a range that the model chose"),
            ],
        ),
        Format("largest page", Ladder(lambda lines: reading(lines, limit=10_000), "lines", 600, thresholds=[2_000])),
    ],
)
