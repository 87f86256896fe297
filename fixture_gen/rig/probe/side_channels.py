"""Records the channels that are no hooks, for a case that asks for them, wherever the plugin would listen to them."""

import contextlib
import json
import logging
import os
import re
import sqlite3
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

ASKED_NAME = "probe-channels.json"  # the sandbox puts it in the home of such a case
Log = Callable[..., None]


def listen(ctx: Any, known_hooks: Collection[str], log: Log) -> None:
    path = Path(os.environ["HERMES_HOME"], ASKED_NAME)
    if not path.exists():
        return
    asked = json.loads(path.read_bytes())
    path.unlink()  # later turns find everything registered
    if hasattr(ctx, "register_middleware"):
        if "llm_execution" in asked["channels"]:
            ctx.register_middleware("llm_execution", _middleware(asked["prompt_keys"], log))
    elif "stored_prompt" in asked["channels"]:
        ctx.register_hook("pre_api_request", lambda session_id, **_: _log_stored_prompt(session_id, log))
    if "tool_registry" in asked["channels"]:
        ctx.register_hook("post_llm_call", lambda session_id, **_: _log_toolsets(session_id, log))
    for name, (loggers, pattern, unless) in asked["log_lines"].items() if "log" in asked["channels"] else ():
        for logger in loggers if unless not in known_hooks else ():
            logging.getLogger(logger).addFilter(_filter(name, pattern, log))


def _middleware(prompt_keys: Collection[str], log: Log) -> Callable[..., Any]:
    def middleware(request: Any, next_call: Callable[[Any], Any], session_id: str, turn_id: str, **_: Any) -> Any:
        if prompt := next(filter(None, map(request.get, prompt_keys)), None):
            log("llm_execution", session_id=session_id, turn_id=turn_id, system_prompt=prompt)
        return next_call(request)

    return middleware


def _log_stored_prompt(session_id: str, log: Log) -> None:
    address = Path(os.environ["HERMES_HOME"], "state.db").as_uri() + "?mode=ro"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
        for (prompt,) in database.execute("SELECT system_prompt FROM sessions WHERE id = ?", [session_id]).fetchall():
            log("stored_prompt", session_id=session_id, system_prompt=prompt)


def _log_toolsets(session_id: str, log: Log) -> None:
    names = sys.modules["tools.registry"].registry.get_registered_toolset_names()
    log("tool_registry", session_id=session_id, toolsets=sorted(name for name in names if name.startswith("mcp")))


def _filter(name: str, pattern: str, log: Log) -> Callable[[logging.LogRecord], bool]:
    def read(record: logging.LogRecord) -> bool:
        if found := re.match(pattern, record.getMessage()):
            fields: dict[str, Any] = found.groupdict()
            if error := sys.exception():
                fields["status_code"] = getattr(getattr(error, "response", error), "status_code", None)
                fields["error"] = {"type": type(error).__name__, "message": str(error)}
            log("log", line=name, session_id=getattr(record, "session_tag", "").strip(" []"), **fields)
        return True

    return read
