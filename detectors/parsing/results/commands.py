"""Reads the calls of `terminal`."""

import posixpath
import re
import shlex

from ....base.values import string
from ...events import ToolResult

_PATH = r"""(?:'[^'\n]++'|"[^"$`\\\n]++"|[^\s'"|;&<>*?$`(){}\[\]\\-][^\s'"|;&<>*?$`(){}\[\]\\]*+)"""
CAT = re.compile(rf"\s*+(?:cd ({_PATH}) && )?cat ({_PATH})\s*+")
CHANGE_OF_FOLDER = re.compile(r"(?<![\w-])(?:cd|pushd)\b")


def file_printed_by(result: ToolResult) -> str:
    """The file, if the command does nothing but print one. A background process's result names its command."""
    found = CAT.fullmatch(string(result.arguments.get("command")) or result.text("command"))
    if not found or result.arguments.get("background"):
        return ""
    parts = [shlex.split(part)[0] for part in found.groups() if part]
    return posixpath.join(string(result.arguments.get("workdir")), *parts)


def may_leave_its_folder(result: ToolResult) -> bool:
    arguments = result.arguments
    return bool(arguments.get("workdir") or CHANGE_OF_FOLDER.search(string(arguments.get("command"))))
