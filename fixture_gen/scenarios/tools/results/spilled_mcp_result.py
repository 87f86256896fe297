from ....inputs.dye import Text
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ....script import call
from ...shared.mcp import SERVER, TOOL, TOOLSET
from ...shared.spill import BLOCK


def serving(text: Text) -> Case:
    script = [call(TOOL, path="result")]
    measures = [Count(text, ["end"])]
    return Case("", script, measures, files={"result": text}, config=SERVER, toolsets=[TOOLSET], driver="with_mcp")


SCENARIO = Scenario(
    "spilled-mcp-result",
    [
        Format(
            "stdio server",
            extra=[
                serving(Text(3_000)).named("a short result", Role.WITNESS),
                serving(Text(49_000, per_line=0, before=BLOCK)).named(
                    "one just under the cap that starts with the block", Role.QUOTE
                ),
                # Any larger, and the threshold for all tools would take it on every build.
                serving(Text(99_000, per_line=0)).named("99,000 chars", Role.FAR_OVER),
                serving(Text(60_000)).named("60,000 chars in lines"),
            ],
        )
    ],
    packages=["mcp"],
)
