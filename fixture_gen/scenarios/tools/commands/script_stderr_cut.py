from ....inputs.dye import Text
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ...shared.scripts import running


def failing(text: Text, stream: str = "sys.stderr") -> Case:
    code = f"import sys\nprint(text, end='', file={stream}, flush=True)\nsys.exit(1)"
    return running(code, text, Count(text, ["end"], total_knowable=False))


SCENARIO = Scenario(
    "script-stderr-cut",
    [
        Format(
            "unmarked",
            extra=[
                failing(Text(1_500)).named("a short complaint", Role.WITNESS),
                failing(Text(9_900, before="\n--- stderr ---\n")).named(
                    "one just under the cap that quotes the heading", Role.QUOTE
                ),
                failing(Text(40_000)).named("40,000 chars", Role.FAR_OVER),
                # More than a pipe holds, so Hermes has read its share before the script ends.
                failing(Text(200_000), "sys.__stderr__").named("200,000 chars, written as a subprocess would"),
                failing(Text(90_000, per_line=0), "sys.__stderr__").named("one line of 90,000 chars, written likewise"),
            ],
        )
    ],
)
