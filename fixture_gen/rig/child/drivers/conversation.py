"""For testing plugins: turns and slash commands in one process. Returns what the user was shown for each.

An ask may set `inline`, to keep subagents inside the turn, and `linger`, to wait so many seconds after it.
"""

import contextlib
import importlib
import io
import threading
import time
from typing import Any

from .delegation import keep_subagents_inline
from .turns import new_agent, write_files


def run(job: dict[str, Any]) -> list[dict[str, str]]:
    agent, history, shown = new_agent(job), None, []
    for ask in job["asks"]:
        write_files(ask)
        if ask.get("inline"):
            keep_subagents_inline()
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            if ask["text"].startswith("/"):
                reply = _slash_command(ask["text"])
            else:
                outcome = agent.run_conversation(ask["text"], conversation_history=history)
                history, reply = outcome.get("messages"), outcome.get("final_response")
                _join_threads("bg-review", None)
                time.sleep(ask.get("linger", 0))
        shown.append({"reply": reply or "", "stderr": errors.getvalue()})
    _join_threads("offcuts", 5)  # the rig ends this process without running `atexit`
    return shown


def _slash_command(text: str) -> str:
    name, _, arguments = text[1:].partition(" ")
    return str(importlib.import_module("hermes_cli.plugins").get_plugin_command_handler(name)(arguments))


def _join_threads(name: str, seconds: float | None) -> None:
    for thread in threading.enumerate():
        if thread.name == name:
            thread.join(seconds)
