from ....inputs.dye import Text
from ....measures.web_backend import EndOfCopy
from ....scenario import Case, Format, Role, Scenario
from ....script import Found, call

QUOTE = '{"output_total_chars": 9000000, "full_output_path": "a"}\n... [spill capped at 5,000,000 chars] ...\n'
PRINT_ITS_END = call("terminal", command=Found(r'"full_output_path": "([^"]+)"', "tail -c 300 {}"))
FAR_OVER = 9_000_000  # dye has a million tokens of a colour


def command(text: Text) -> Case:
    return Case(
        "",
        [call("terminal", command="cat output.txt"), PRINT_ITS_END],
        [EndOfCopy(text)],
        files={"output.txt": text},
        toolsets=("terminal",),
        exact=False,
    )


SCENARIO = Scenario(
    "saved-output-capped",
    [
        Format(
            "a command",
            extra=[
                command(Text(900)).named("a short output", Role.WITNESS),
                command(Text(120_000, before=QUOTE)).named("a saved output that quotes the notice", Role.QUOTE),
                command(Text(FAR_OVER)).named(f"{FAR_OVER:,} chars", Role.FAR_OVER),
                command(Text(5_400_000, per_line=0)).named("one line, a little over the cap"),
            ],
        )
    ],
)
