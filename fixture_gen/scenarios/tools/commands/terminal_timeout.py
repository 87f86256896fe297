from ....inputs.dye import Text
from ....measures.tool_losses import Finished
from ....scenario import Case, Format, Role, Scenario
from ....script import call

TEXT = Text(199)


def commanding(command: str, text: Text = TEXT, **arguments: int) -> Case:
    script = [call("terminal", command=command, **arguments)]
    return Case("", script, [Finished(text.dye)], files={"output.txt": text})


SCENARIO = Scenario(
    "terminal-timeout",
    [
        Format(
            "killed",
            extra=[
                commanding("cat output.txt; exit 124").named("a command that exits 124 by itself", Role.WITNESS),
                commanding("cat output.txt", Text(199, after="\n[Command timed out after 1s]")).named(
                    "output that ends in the notice", Role.QUOTE
                ),
                commanding("sleep 60; cat output.txt", timeout=1).named(
                    "a minute's work with a second allowed", Role.FAR_OVER
                ),
                commanding("seq 400; sleep 60; cat output.txt", timeout=1).named(
                    "a command that prints and then hangs"
                ),
            ],
        )
    ],
)
