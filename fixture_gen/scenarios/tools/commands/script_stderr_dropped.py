from ....inputs.dye import Text
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ...shared.scripts import running


def writing(code: str, chars: int = 600) -> Case:
    return running(f"import sys\n{code}", Text(chars), Count(Text(chars), ["all"], total_knowable=False))


SCENARIO = Scenario(
    "script-stderr-dropped",
    [
        Format(
            "a script that succeeds",
            extra=[
                writing("print(text)").named("it prints to stdout", Role.WITNESS),
                writing("print(text)\nif not text:\n    print('Empty.', file=sys.stderr)").named(
                    "it would complain if there were a reason", Role.QUOTE
                ),
                writing("print('Done.')\nprint(text, file=sys.stderr)").named("it prints to stderr", Role.FAR_OVER),
                writing("import logging\nlogging.warning(text)", 2_500).named("it logs a long warning"),
            ],
        )
    ],
)
