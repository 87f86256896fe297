from ..dye import Text
from ..measures.count import Count
from ..sandbox import PYTHON, WORK
from ..scenario import Case, Format, Role, Scenario
from ..script import call
from ._spill import BLOCK

SERVER = {"mcp_servers.dye": {"command": PYTHON, "args": ["-I", "-S", f"{WORK}/stdio_server.py"]}}


def serving(text: Text) -> Case:
    # Older builds name the tool `mcp_dye_read`, and correct a near miss themselves.
    script = [call("mcp__dye__read", path="result")]
    measures = [Count(text, ["end"])]
    return Case("", script, measures, files={"result": text}, config=SERVER, toolsets=["mcp-dye"], driver="with_mcp")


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
            ],
        )
    ],
    packages=["mcp"],
)
