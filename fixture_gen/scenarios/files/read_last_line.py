from ...inputs.dye import Dye, Text
from ...measures.count import Count
from ...scenario import Case, Format, Role, Scenario
from ...script import Found, call


def reading_all(ending: str, *, limit: int | Found, lines: int = 21) -> Case:
    """The model looks at the top of a file of `lines` lines, and then asks for `limit` of them."""
    script = [call("read_file", path="list.txt", limit=1), call("read_file", path="list.txt", limit=limit)]
    text = Text(10 * lines - 1 + len(ending), per_line=1, after=ending)
    return Case("", script, [Count(Dye(lines), ["end"], "lines", call=2)], files={"list.txt": text})


STATED_LENGTH = Found(r'"total_lines": ([0-9]+)')

SCENARIO = Scenario(
    "read-last-line",
    [
        Format(
            "unflagged",
            extra=[
                reading_all("\n", limit=STATED_LENGTH).named("a file whose last line is ended", Role.WITNESS),
                reading_all("", limit=21).named("an unended last line that just fits the page", Role.QUOTE),
                reading_all("", limit=STATED_LENGTH).named("as many lines as Hermes says there are", Role.FAR_OVER),
                reading_all("", limit=STATED_LENGTH, lines=150).named("the same of a file of 150 lines"),
            ],
        )
    ],
)
