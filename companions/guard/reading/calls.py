"""Reads one tool call, with what earlier ones left in its terminal."""

import contextlib
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from .acts import MOST_CHARS, Overrun, Reading, absolute
from .shell.expansion import Scope
from .shell.interpreter import Shell

PATCH_LINE = re.compile(r"^\*\*\* *(Update|Add|Delete|Move) +(?:File|to): *(.+?)(?: *-> *(.+?))?\s*?$", re.MULTILINE)


def new_scope(cwd: str | None, environment: Mapping[str, str]) -> Scope:
    return Scope(cwd, {name: [value] for name, value in environment.items()}, set(environment))


def read_call(tool: str, arguments: Mapping[str, Any], scope: Scope, concerns: Callable[[str], bool]) -> Reading:
    """Changes `scope` as the call would. Whatever was read before a limit was reached still counts."""
    reading = Reading(concerns)
    texts = {name: value for name, value in arguments.items() if isinstance(value, str)}
    try:
        with contextlib.suppress(re.error, UnicodeError, OSError):
            _read(tool, texts, scope, reading)
    except (Overrun, RecursionError):
        reading.is_opaque, scope.knows_all = True, False
    reading.lingers |= bool(arguments.get("background"))
    return reading


def _read(tool: str, texts: Mapping[str, str], scope: Scope, reading: Reading) -> None:
    def expanded(path: str) -> str:
        return re.sub(r"^~(?=/|$)", lambda _: scope.value("HOME") or os.path.expanduser("~"), path.strip())

    if tool in ("terminal", "execute_code"):
        text = texts.get("command" if tool == "terminal" else "code", "")
        if len(text) > MOST_CHARS:
            raise Overrun
        if texts.get("workdir"):
            scope.cwd = absolute(expanded(texts["workdir"]), scope.cwd, follow=True)
        shell = Shell(scope, reading)
        shell.script(text) if tool == "terminal" else shell.command(["python", "-c", text])
    elif tool == "write_file" or (tool == "patch" and texts.get("mode") != "patch" and "path" in texts):
        reading.write(expanded(texts.get("path", "")), scope.cwd)
    elif tool == "patch":
        lines = (line for line in texts.get("patch", "").splitlines() if line.startswith("***") and len(line) < 2_000)
        for verb, path, target in PATCH_LINE.findall("\n".join(lines)):
            if verb == "Delete" or target:
                reading.move(expanded(path), expanded(target), scope.cwd)
            else:
                reading.write(expanded(path), scope.cwd)
    else:
        reading.is_opaque = True
