"""Runs turns after connecting to the configured MCP servers, as each of Hermes's own front ends does."""

import importlib
import importlib.util
import shutil
from pathlib import Path
from typing import Any

from .. import turns


def run(job: dict[str, Any]) -> dict[str, Any]:
    prepare(job)
    return turns.run(job)


def prepare(job: dict[str, Any]) -> None:
    shutil.copy(Path(__file__).with_name("stdio_server.py"), Path.cwd())
    module = next(name for name in ("tools.mcp_tool_discovery", "tools.mcp_tool") if importlib.util.find_spec(name))
    if not importlib.import_module(module).discover_mcp_tools() and not job["asks"][0].get("may_fail"):
        raise RuntimeError("Hermes found no tool on the stand-in MCP server")
