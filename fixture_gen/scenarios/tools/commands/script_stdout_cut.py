from ....inputs.dye import Text
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ...shared.scripts import running

NOTICE = "\n\n... [OUTPUT TRUNCATED - 70,000 chars omitted out of 120,000 total] ...\n\n"


def printing(text: Text) -> Case:
    return running("print(text, end='')", text, Count(text, ["middle"]))


def from_a_subprocess(text: Text) -> Case:
    code = "import subprocess\nsubprocess.run(['cat'], input=text, text=True)"
    return running(code, text, Count(text, ["middle", "end"], total_knowable=False))


SCENARIO = Scenario(
    "script-stdout-cut",
    [
        Format(
            "printed",
            extra=[
                printing(Text(2_000)).named("a short output", Role.WITNESS),
                printing(Text(49_000, before=NOTICE, after=f"{NOTICE}end")).named(
                    "an output just under the cap that quotes the notice", Role.QUOTE
                ),
                printing(Text(200_000)).named("200,000 chars", Role.FAR_OVER),
            ],
        ),
        Format(
            "written by a subprocess",
            extra=[
                from_a_subprocess(Text(2_000)).named("a short output", Role.WITNESS),
                from_a_subprocess(Text(66_000, before="\x1b[31m")).named("66,000 chars with one colour code"),
                from_a_subprocess(Text(200_000)).named("200,000 chars", Role.FAR_OVER),
            ],
        ),
    ],
)
