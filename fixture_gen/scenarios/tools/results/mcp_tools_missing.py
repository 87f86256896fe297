from typing import Any

from ....measures.steps_taken import ToolOffered
from ....rig.sandbox import PYTHON
from ....scenario import Case, Format, Role, Scenario
from ....script import DONE, Ask, Step
from ...shared.mcp import SERVER, TOOLSET

EXITS = {"command": PYTHON, "args": ["-I", "-S", "-c", "pass"], "connect_timeout": 2}


def starting(name: str, role: Role, config: dict[str, Any]) -> Case:
    script: list[Step] = [Ask(options={"may_fail": True}), DONE]
    options: dict[str, Any] = {"toolsets": (TOOLSET, "probe"), "driver": "with_mcp", "channels": ["tool_registry"]}
    return Case(name, script, [ToolOffered("dye")], role, config=config, **options)


SCENARIO = Scenario(
    "mcp-tools-missing",
    [
        Format(
            "a local server",
            extra=[
                starting("a server that starts", Role.WITNESS, dict(SERVER)),
                starting(
                    "beside one that is off", Role.QUOTE, SERVER | {"mcp_servers.off": EXITS | {"enabled": False}}
                ),
                starting("a server that exits at once", Role.FAR_OVER, {"mcp_servers.dye": EXITS}),
                starting("a command that does not exist", Role.PLAIN, {"mcp_servers.dye": EXITS | {"command": "none"}}),
            ],
        )
    ],
    packages=["mcp"],
)
