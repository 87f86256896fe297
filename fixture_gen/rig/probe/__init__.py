"""The probe: a Hermes plugin that logs what any plugin would be handed, and changes nothing unless a case asks."""

import contextlib
import functools
import importlib.util
import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from .side_channels import listen
from .web import connect_web

HOOKS_NAME = "hooks.json"  # the sandbox puts it beside this file
LOG_NAME = "probe.jsonl"
API_NAME = "probe-api.json"
CONTEXT_NAME = "probe-context.txt"  # a case that puts this in the home has it added to each user message
TOOLSET = "probe"
# Tools that return a file as it is. Hermes gives a tool its limits by the form of its name.
TOOLS = ("probe_read", "mcp_probe_read")
OPTIONAL_PACKAGES = ("PIL", "anthropic", "mcp")

_lock = threading.Lock()


def register(ctx: Any) -> None:
    hooks = json.loads(Path(__file__).with_name(HOOKS_NAME).read_bytes())
    known = getattr(sys.modules.get("hermes_cli.plugins"), "VALID_HOOKS", hooks)
    for hook in hooks:
        if hook in known:
            ctx.register_hook(hook, functools.partial(_log, hook))
    api = {
        "hooks": sorted(known),
        "ctx": sorted(name for name in dir(type(ctx)) if not name.startswith("_")),
        "packages": [name for name in OPTIONAL_PACKAGES if importlib.util.find_spec(name)],
    }
    # Written from a hook, because the home is emptied between loading and each case.
    for hook in ("on_session_start", "pre_llm_call"):
        ctx.register_hook(hook, lambda **_: _describe(api))
    ctx.register_hook("pre_llm_call", _context)
    ctx.register_hook("pre_llm_call", lambda **_: listen(ctx, known, _log))
    parameters = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
    for name in TOOLS:
        schema = {"name": name, "description": "Returns a file as it is.", "parameters": parameters}
        ctx.register_tool(name=name, toolset=TOOLSET, schema=schema, handler=_read)
    with contextlib.suppress(Exception):  # only the web scenarios need it, and they will say what is missing
        connect_web(ctx)


def _log(hook: str, /, **payload: Any) -> None:
    if reply := payload.get("assistant_message"):
        calls = [
            {"function": _fields(call.function, "name", "arguments")}
            for call in getattr(reply, "tool_calls", None) or ()
        ]
        payload["assistant_message"] = _fields(reply, "content") | {"tool_calls": calls}
    line = json.dumps([hook, payload], default=lambda value: f"<{type(value).__name__}>", skipkeys=True)
    with _lock, Path(os.environ["HERMES_HOME"], LOG_NAME).open("a", encoding="utf-8") as log:
        log.write(line + "\n")


def _fields(value: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(value, name, None) for name in names}


def _describe(api: dict[str, list[str]]) -> None:
    Path(os.environ["HERMES_HOME"], API_NAME).write_text(json.dumps(api), encoding="utf-8")


def _context(**_: Any) -> dict[str, str] | None:
    path = Path(os.environ["HERMES_HOME"], CONTEXT_NAME)
    return {"context": path.read_text(encoding="utf-8")} if path.exists() else None


def _read(arguments: dict[str, Any], **_: Any) -> str:
    return Path(os.environ["TERMINAL_CWD"], arguments["path"]).read_text(encoding="utf-8")
