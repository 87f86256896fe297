"""The limits sheet: what a model cannot learn from any one result, with the numbers that were measured."""

import functools
from collections.abc import Mapping
from typing import Any

from ...base.values import whole_number
from ...detectors.findings import Told
from ...detectors.registry import all_rules
from ...detectors.rule import Rule
from ...evidence.standing import Standing
from ...host.machine import Machine
from ...host.wires import PROMPT_KEYS, PROMPT_ROLES
from ..store.settings import Settings

MOST_CHARS = 999
HEADING = "Tool limits, as measured on {build}:"
CLOSING = "If a result was cut, fetch the rest or say so."


def make_sheet(standings: Mapping[str, Standing], settings: Settings, machine: Machine) -> str:
    lines: list[str] = []
    heading = ""
    # What Hermes tells nobody comes first, in case the rest does not fit.
    for rule in sorted(all_rules().values(), key=lambda rule: rule.told is not Told.NOBODY):
        standing = standings[rule.id]
        wanted = rule.sheet and rule.id not in settings.muted and standing.may_speak(strict=settings.strict)
        if wanted and (threshold := _threshold(rule, standing, machine)):
            heading = heading or HEADING.format(build=standing.measured_on)
            line = "- " + rule.sheet.format(threshold=threshold)
            if len("\n".join([heading, *lines, line, CLOSING])) <= MOST_CHARS:
                lines.append(line)
    return "\n".join([heading, *lines, CLOSING]) if lines else ""


def _threshold(rule: Rule, standing: Standing, machine: Machine) -> str:
    if not standing.cell or not standing.cell.thresholds:
        return ""
    size, unit = next(iter(standing.cell.thresholds.values()))
    # The user's own setting counts only where a scenario showed that it moves the limit.
    if rule.setting and rule.setting.key in standing.cell.fixes:
        size = whole_number(machine.setting(rule.setting.key)) or size
    return f"{size:,} {unit}"


def with_sheet(request: dict[str, Any], sheet: str) -> dict[str, Any]:
    """For builds that have middleware but no way to add to the system prompt."""
    for key in PROMPT_KEYS:
        if request.get(key):
            return request | {key: _extended(request[key], sheet)}
    messages = request.get("messages")
    first = messages[0] if messages and isinstance(messages, list) else None
    if isinstance(first, dict) and first.get("role") in PROMPT_ROLES:
        messages, prompt = request["messages"].copy(), first.get("content")
        messages[0] = first | {"content": _joined(prompt, sheet) if type(prompt) is str else _extended(prompt, sheet)}
        return request | {"messages": messages}
    return request


@functools.lru_cache(maxsize=8)  # every request of a session has the same prompt
def _joined(prompt: str, sheet: str) -> str:
    return f"{prompt}\n\n{sheet}"


def _extended(prompt: Any, sheet: str) -> Any:
    if isinstance(prompt, list):
        return [*prompt, {"type": "text", "text": sheet}]
    return _joined(prompt, sheet) if isinstance(prompt, str) else prompt
