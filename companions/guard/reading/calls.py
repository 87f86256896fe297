"""Reads one tool call, with what earlier ones left in its terminal."""

import contextlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .acts import MOST_CHARS, Overrun, Reading, absolute
from .shell.expansion import Scope
from .shell.interpreter import Shell

PATCH_LINE = re.compile(r"^\*\*\* *(Update|Add|Delete|Move) +(?:File|to): *(.+?)(?: *-> *(.+?))?\s*?$", re.MULTILINE)


class Terminal:
    """What a shell's earlier commands have exported. Hermes keeps that across calls, turns and subagents."""

    def __init__(self) -> None:
        self._exports: dict[str, Sequence[str | None]] = {}
        self._knows_all = True

    def scope(self, cwd: str | None, environment: Mapping[str, str]) -> Scope:
        variables: dict[str, Sequence[str | None]] = {name: [value] for name, value in environment.items()}
        return Scope(cwd, variables | self._exports, {*variables, *self._exports}, knows_all=self._knows_all)

    def remember(self, scope: Scope) -> None:
        names = (name for name in scope.exported if name != "HERMES_HOME" and scope.value(name) != os.environ.get(name))
        self._exports, self._knows_all = {name: scope.values(name) for name in names}, scope.knows_all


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
