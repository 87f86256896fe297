from dataclasses import replace

from ...inputs.dye import Dye, Joined, Lines
from ...inputs.recipes import Input
from ...measures.count import Count
from ...scenario import Case, Format, Role, Scenario
from ...script import call

DYE = Dye(3)
MASKS = "ghp_ma...0000 and «redacted:ghp_…»\n"


def reading(content: Input, dye: Dye = DYE) -> Case:
    script = [call("read_file", path="notes.txt")]
    return Case("", script, [Count(dye, ["all"], "secrets")], files={"notes.txt": content})


def printing(content: Input) -> Case:
    return replace(reading(content), script=[call("terminal", command="cat notes.txt")])


SCENARIO = Scenario(
    "secret-masked",
    [
        Format(
            "in a file",
            extra=[
                reading(Lines(DYE)).named("plain words", Role.WITNESS),
                reading(Joined((MASKS, Lines(DYE)))).named("a file that quotes the masks", Role.QUOTE),
                reading(Lines(DYE, prefix="ghp_madeup")).named("words that begin as keys do", Role.FAR_OVER),
                reading(Lines(Dye(7), 48, "Use sk-madeup"), Dye(7)).named("seven of another kind, inside sentences"),
            ],
        ),
        Format(
            "through the terminal",
            extra=[
                printing(Lines(DYE)).named("plain words", Role.WITNESS),
                printing(Joined((MASKS, Lines(DYE)))).named("a file that quotes the masks", Role.QUOTE),
                printing(Lines(DYE, prefix="ghp_madeup")).named("words that begin as keys do", Role.FAR_OVER),
            ],
        ),
    ],
)
