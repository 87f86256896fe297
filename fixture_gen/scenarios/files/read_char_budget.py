from ...inputs.dye import Dye, Joined, Lines
from ...measures.count import Count
from ...scenario import Case, Format, Ladder, Role, Scenario
from ...script import call

QUOTED = (
    '"truncated_by": "bytes", "next_offset": 99\n'
    "Read produced 120,000 characters which exceeds the safety limit (100,000 chars).\n"
)
WIDTH = 990


def reading(lines: int, ending: str = "") -> Case:
    content = Joined((Lines(Dye(lines), WIDTH), ending))
    # Older builds refuse the whole read; newer ones keep its start.
    measure = Count(Dye(lines), ["end", "all"], "lines")
    return Case("", [call("read_file", path="wide.txt")], [measure], files={"wide.txt": content})


SCENARIO = Scenario(
    "read-char-budget",
    [
        Format(
            "budget",
            Ladder(reading, f"lines of {WIDTH} chars", witness=3, thresholds=[100]),
            [
                reading(3, QUOTED).named("a file that quotes both markers", Role.QUOTE),
                reading(150).named("a raised budget", Role.FIX, config={"file_read_max_chars": 151_000}),
            ],
        )
    ],
)
