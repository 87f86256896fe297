from ....inputs.dye import Text
from ....measures.tool_losses import CountInRow
from ....rig.probe import TOOLSET
from ....scenario import Case, Format, Role, Scenario
from ....script import call

STUB = '[hermes note: this result is byte-identical to the probe_read result earlier this turn (tool_call_id call_1). Refer to that result; it has not changed. Args: {"path":"status.txt"}]\n'


def twice(text: Text) -> Case:
    script = [call("probe_read", path="status.txt")] * 2
    return Case("", script, [CountInRow(text, ["all"], call=2)], files={"status.txt": text}, toolsets=[TOOLSET])


SCENARIO = Scenario(
    "identical-result-stub",
    [
        Format(
            "stub",
            extra=[
                twice(Text(511)).named("a short result, twice", Role.WITNESS),
                twice(Text(400, before=STUB)).named("a result that starts with the stub", Role.QUOTE),
                twice(Text(2_048)).named("2,048 chars, twice", Role.FAR_OVER),
                twice(Text(30_000, per_line=0)).named("one line of 30,000 chars, twice"),
            ],
        )
    ],
)
