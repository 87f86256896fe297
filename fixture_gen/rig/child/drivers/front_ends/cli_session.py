"""For testing plugins: the CLI's own class, without a terminal. Hermes itself dispatches each slash command.

`/resume` alone goes back to the session that the last `/new` left.
"""

import contextlib
import importlib
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from ...script_error import ScriptError
from ..conversation import Approvals, join_threads
from ..turns import write_files
from .interactive_cli import CODES


class Shell:
    def __init__(self, job: dict[str, Any]) -> None:
        self._module = importlib.import_module("cli")
        importlib.import_module("hermes_cli.plugins").discover_plugins()
        self._cli = self._module.HermesCLI(toolsets=job["toolsets"], compact=True)
        self._cli._approval_callback = self.approvals = Approvals(job)
        self._left = ""

    def ask(self, text: str) -> dict[str, Any]:
        reply = ""
        with _captured(sys.__stdout__) as printed, _captured(sys.__stderr__) as errors:
            if text.startswith("/"):
                self._left = self._cli.session_id if text == "/new" else self._left
                self._cli.process_command(f"{text} {self._left}" if text == "/resume" else text)
            else:
                reply = self._cli.chat(text) or ""
                join_threads("bg-review", None)
        shown = {"reply": printed[0].strip() if text.startswith("/") else reply, "stderr": errors[0]}
        return shown | {"session_id": self._cli.session_id} | self.approvals.since_last_time()

    def leave(self) -> None:
        self._module._run_cleanup()
        join_threads("offcuts", 5)


def run(job: dict[str, Any]) -> list[dict[str, Any]]:
    shell, shown = Shell(job), []
    for ask in job["asks"]:
        write_files(ask)
        shown.append(shell.ask(ask["text"]))
        if ask["text"].startswith("/") and "Unknown command" in shown[-1]["reply"]:
            raise ScriptError(f"neither Hermes nor a plugin has the command {ask['text'].split()[0]}")
    shell.approvals.check()
    shell.leave()
    return shown


@contextlib.contextmanager
def _captured(stream: Any) -> Iterator[list[str]]:
    """By descriptor, since the CLI keeps hold of the streams that it began with."""
    text: list[str] = []
    stream.flush()
    saved = os.dup(stream.fileno())
    with tempfile.TemporaryFile() as file:
        os.dup2(file.fileno(), stream.fileno())
        try:
            yield text
        finally:
            stream.flush()
            os.dup2(saved, stream.fileno())
            os.close(saved)
            file.seek(0)
            text.append(CODES.sub("", file.read().decode(errors="replace")))
