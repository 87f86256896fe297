"""The limits sheet: what a model cannot learn from any one result, with the numbers that were measured."""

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
    request = request.copy()
    for key in PROMPT_KEYS:
        if request.get(key):
            request[key] = _extended(request[key], sheet)
            return request
    messages = request.get("messages")
    if messages and isinstance(messages, list) and isinstance(messages[0], dict):
        first = messages[0].copy()
        if first.get("role") in PROMPT_ROLES:
            first["content"] = _extended(first.get("content"), sheet)
            request["messages"] = messages = messages.copy()
            messages[0] = first
    return request


def _extended(prompt: Any, sheet: str) -> Any:
    if isinstance(prompt, str):
        return f"{prompt}\n\n{sheet}"
    return [*prompt, {"type": "text", "text": sheet}] if isinstance(prompt, list) else prompt
