"""The stand-in MCP server, as a scenario configures and calls it."""

from ...rig.sandbox import PYTHON, WORK

SERVER = {"mcp_servers.dye": {"command": PYTHON, "args": ["-I", "-S", f"{WORK}/stdio_server.py"]}}
TOOLSET = "mcp-dye"
TOOL = "mcp__dye__read"  # older builds name it `mcp_dye_read`, and correct a near miss themselves
