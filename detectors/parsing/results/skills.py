"""Reads the names of skills out of calls, and out of the signs that a compaction leaves."""

import re
from collections.abc import Mapping
from typing import Any

from ....base.values import string, text_in
from ..compaction_marks import summary_in

RELOAD = re.compile(r"skill_view\(name='([^'\n]{1,200})'\)")
MARKER = re.compile(r"^(?:- )?\[SKILL_PRUNED:[^\]\n]{0,100}?" + RELOAD.pattern, re.MULTILINE)
HEADER = "[Skills pruned during compression — reload before acting on these tasks]\n"
TASK_LIST = "[Your active task list was preserved across context compression]"
NAME = re.compile(r"\w[\w.: -]*")  # an ellipsis is not a name


def skill_asked_for(tool: str, arguments: Mapping[str, Any]) -> str:
    """The skill whose instructions a call asks for, if any."""
    return _name_of(string(arguments.get("name"))) if tool == "skill_view" and not arguments.get("file_path") else ""


def skills_said_to_be_lost(message: Mapping[str, Any]) -> list[str]:
    text = text_in(message.get("content"))
    names = MARKER.findall(summary_in(message))
    if message.get("role") == "user" and HEADER in text and (text.startswith(HEADER) or TASK_LIST in text):
        names += RELOAD.findall(text.rpartition(HEADER)[2].partition("\n")[0])
    return list(filter(None, map(_name_of, names)))


def marks_as_lost(message: Mapping[str, Any], name: str) -> bool:
    """A stub that only names the call does not say that the instructions are gone."""
    text = text_in(message.get("content")) if message.get("role") == "tool" else ""
    in_a_stub = (
        text.startswith("[") and "[SKILL_PRUNED:" in text[:1_000] and name in map(_name_of, RELOAD.findall(text))
    )
    return in_a_stub or name in skills_said_to_be_lost(message)


def _name_of(asked: str) -> str:
    """A skill can be asked for with or without its category."""
    name = asked[:500].strip().rpartition("/")[2]
    return name if NAME.fullmatch(name) else ""
