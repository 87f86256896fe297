"""For testing plugins: turns and slash commands in one process. Returns what the user was shown for each.

An ask may set `inline`, to keep subagents inside the turn, and `linger`, to wait so many seconds after it.
With `session` it begins a session of that id, and it takes `attach` and `surface` as the driver `attachments` does.
The first ask may name in `prepare` another driver whose setting-up it needs.
"""

import asyncio
import contextlib
import importlib
import inspect
import io
import os
import threading
import time
from typing import Any

from ..script_error import ScriptError
from . import attachments
from .delegation import keep_subagents_inline
from .services import with_mcp, with_programs
from .turns import new_agent, write_files

PREPARATIONS = {
    "attachments": attachments.prepare,
    "with_mcp": with_mcp.prepare,
    "with_programs": with_programs.prepare,
}


class Approvals:
    """Answers in the user's place. Once the script has no answer left, it denies."""

    def __init__(self, job: dict[str, Any]) -> None:
        self._answers, self._is_exact = job["approvals"], job["exact"]
        self._asked: list[str] = []
        self._told = 0
        if self._answers:
            os.environ["HERMES_INTERACTIVE"] = "1"
            importlib.import_module("tools.terminal_tool").set_approval_callback(self)

    def __call__(self, command: str, *_: Any, **__: Any) -> str:
        self._asked.append(command)
        return str([*self._answers[len(self._asked) - 1 :], "deny"][0])

    def since_last_time(self) -> dict[str, list[str]]:
        asked, self._told = self._asked[self._told :], len(self._asked)
        return {"approvals": asked} if self._answers else {}

    def check(self) -> None:
        if self._answers and self._is_exact and len(self._asked) != len(self._answers):
            raise ScriptError(f"the script answers {len(self._answers)} approvals, and Hermes asked {len(self._asked)}")


def run(job: dict[str, Any]) -> list[dict[str, Any]]:
    if driver := job["asks"][0].get("prepare"):
        PREPARATIONS[driver](job)
    approvals = Approvals(job)
    agent, history, shown = new_agent(job), None, []
    for ask in job["asks"]:
        write_files(ask)
        if ask.get("session"):
            agent, history = new_agent(job, session_id=ask["session"]), None
        if ask.get("inline"):
            keep_subagents_inline()
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            if ask["text"].startswith("/"):
                reply = _slash_command(ask["text"])
            else:
                outcome = agent.run_conversation(attachments.message_of(agent, ask), conversation_history=history)
                history, reply = outcome.get("messages"), outcome.get("final_response")
                join_threads("bg-review", None)
                time.sleep(ask.get("linger", 0))
        shown.append({"reply": reply or "", "stderr": errors.getvalue(), **approvals.since_last_time()})
    approvals.check()
    join_threads("offcuts", 5)  # the rig ends this process without running `atexit`
    return shown


def _slash_command(text: str) -> str:
    name, _, arguments = text[1:].partition(" ")
    if not (handler := importlib.import_module("hermes_cli.plugins").get_plugin_command_handler(name)):
        raise ScriptError(f'no plugin has the command /{name}; for one of Hermes\'s own, pass surface="cli"')
    answer = handler(arguments)
    return str(asyncio.run(answer) if inspect.iscoroutine(answer) else answer)


def join_threads(name: str, seconds: float | None) -> None:
    for thread in threading.enumerate():
        if thread.name == name:
            thread.join(seconds)
