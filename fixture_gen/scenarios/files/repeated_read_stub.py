from ...inputs.dye import Dye, Joined, Lines
from ...measures.tool_losses import CountInRow
from ...scenario import Case, Format, Role, Scenario
from ...script import call

QUOTED = '{"status": "unchanged", "dedup": true, "content_returned": false, "already_read": 3}\n'
DYE = Dye(20)


def reading(*limits: int, opening: str = "", dye: Dye = DYE, width: int = 0) -> Case:
    script = [call("read_file", path="notes.txt", limit=limit) for limit in limits]
    measures = [CountInRow(dye, ["all"], "lines", at, total_knowable=False) for at in range(1, len(limits) + 1)]
    return Case("", script, measures, files={"notes.txt": Joined((opening, Lines(dye, width)))})


SCENARIO = Scenario(
    "repeated-read-stub",
    [
        Format(
            "stub, then refusal",
            extra=[
                reading(50, 60).named("a second read with another limit", Role.WITNESS),
                reading(50, opening=QUOTED).named("a file that quotes the stub", Role.QUOTE),
                reading(50, 50, 50).named("the same read three times", Role.FAR_OVER),
                reading(200, 200, dye=Dye(120), width=60).named("a longer file, read twice"),
            ],
        )
    ],
)
