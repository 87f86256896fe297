from collections.abc import Iterator

from ....events import ToolResult
from ....findings import Cut, Told, share
from ....rule import RestIs, Rule, never, on_result
from ....tracking.view.lacks import StopsShort
from ....tracking.view.pieces import file_named

CAP = 5_000_000


def detect(result: ToolResult) -> Iterator[Cut]:
    if (total := result.count("output_total_chars") or 0) > CAP:
        saved = result.text("full_output_path")
        yield Cut(CAP, total, "chars", saved=saved, lacks=[StopsShort(file_named(saved))])


RULE = Rule(
    id="saved-output-capped",
    title="The saved copy of a huge output is itself cut",
    topic="tools",
    told=Told.NOBODY,
    emitter="tools/environments/base.py; later base_output.py beside it",
    happens="Where a long output of the terminal is saved, the copy holds only its start. The result still offers it "
    "as the full output, and the one notice is the file's last line.",
    fix="have the command write its output to a file of your own.",
    gaps="The cut is inferred from the total in the result, and the saved file is not opened. The copy of what "
    "execute_code printed is capped too, but its result does not say how much was printed.",
    checks=[on_result(detect, "terminal", key="full_output_path")],
    tell=lambda cut: f"the saved copy holds only the first {share(cut)}",
    deserves_card=never,  # the cut of the output itself has one
    note=lambda cut: (
        f"The saved copy stops after {CAP:,} characters. If you need the rest, run this again with its output sent "
        "to a file."
    ),
    rest=lambda finding: (
        f"Run that again with its output sent to a file, and search or read what follows its first {CAP} characters."
    ),
    rest_is=RestIs.CALL,
)
