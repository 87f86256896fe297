from collections.abc import Iterator

from .....base.values import mapping
from ....findings import Cut, Told
from ....rule import Rule, on
from ....tracking.trackers.exchanges import ToolsetsListed


def detect(toolsets: ToolsetsListed) -> Iterator[Cut]:
    for name, server in mapping(toolsets.machine.setting("mcp_servers")).items():
        is_on = str(mapping(server).get("enabled", True)).lower() not in ("false", "no", "off", "0")
        if is_on and f"mcp-{name}" not in toolsets.names:
            yield Cut(0, None, "tools", subject=str(name))


RULE = Rule(
    id="mcp-tools-missing",
    title="An MCP server that does not start leaves the model without its tools",
    topic="tools",
    told=Told.USER_AT_MOST,
    emitter="tools/mcp_tool.py",
    happens="When a configured MCP server exits or cannot be reached, Hermes logs it and goes on. The model is offered "
    "none of its tools, and cannot know that they exist. Only the banner of the interactive CLI marks the server.",
    fix="run `hermes mcp test` with that server's name, mend what it reports, and run /reload-mcp.",
    gaps="It is checked once, when a session's first turn is answered. A server that was still starting then, or "
    "whose tools are all filtered out, looks the same.",
    checks=[on(ToolsetsListed, detect, once=True)],
    tell=lambda cut: "the model has none of this MCP server's tools",
)
