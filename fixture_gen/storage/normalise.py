"""Takes out of a run whatever differs between runs and machines, and whatever is Hermes's own prose."""

import functools
import itertools
import json
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

from ...host.wires import MESSAGE_KEYS, PROMPT_KEYS, PROMPT_ROLES
from ..inputs.dye import TOKEN
from ..measures import HELPER
from ..rig.rig import Run
from ..rig.servers.own_requests import tools_of
from ..scenario import Case

# Timings, sizes that count the system prompt, second copies of what is kept elsewhere, and constants.
DROPPED_ARGUMENTS = frozenset({
    "api_duration", "api_request_id", "approx_input_tokens", "assistant_message", "ended_at",
    "first_chunk_at", "middleware_trace", "moa_references", "request", "request_char_count", "response",
    "sender_id", "started_at", "telemetry_schema_version", "tool_count",
})  # fmt: skip
DROPPED_KEYS = re.compile(r"timestamp|_db_\w+|_row_id|duration_(?:ms|seconds)|\w+_uids?|cache_control")
KEPT_OF_A_REQUEST = ("model", *MESSAGE_KEYS, *PROMPT_KEYS, "reasoning")
SKILL_INDEX = ("<available_skills>\n", "</available_skills>")
TOOL_HOOKS = ("transform_tool_result", "post_tool_call")
ID_ARGUMENT = re.compile(r"(?:\w+_)?(turn|session|task|subagent)_id")
FIXED_IDS = ("session", "task", "default")
VARYING = (
    (r"out-\d+-\d+-[0-9a-f]+\.log", "out-0-0-0.log"),
    (r"\b\d{8}_\d{6}_[0-9a-f]{6}\b", "00000000_000000_000000"),
    (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "00000000-0000-0000-0000-000000000000"),
    (r"__HERMES_CWD_[0-9a-f]+__", "__HERMES_CWD_000000000000__"),
)


def normalise(run: Run, case: Case, places: Mapping[str, str]) -> dict[str, Any]:
    """`places` gives the real path or address behind each stand-in name."""
    files = (PurePosixPath(path).name for path in (*case.files, *case.home))
    names = {name for name in files if "." in name}  # a bare word could stand anywhere in Hermes's prose
    dropped = DROPPED_ARGUMENTS - {channel.partition(".")[2] for channel in case.channels}
    hooks = [[hook, _without(payload, dropped)] for hook, payload in run.hooks]
    requests = [entry | {"body": _kept(entry["body"], case)} for entry in run.received.model]
    recording = {
        # Calls and helper requests that run side by side finish in any order.
        "hooks": _sort_runs(hooks, lambda event: event[0] in TOOL_HOOKS, _call_order),
        "model": _sort_runs(requests, lambda entry: entry["route"] == HELPER, json.dumps),
        "web": run.received.web,
        "returned": run.received.returned,
    }
    stand_ins = {real: name for name, real in places.items()} | _stand_in_ids(recording["hooks"])

    @functools.cache
    def steady(text: str) -> str:
        for real in sorted(stand_ins, key=len, reverse=True):
            text = text.replace(real, stand_ins[real])
        for pattern, replacement in (*VARYING, *case.scrub):
            text = re.sub(pattern, replacement, text)
        return text

    return {key: _clean(part, names, steady) for key, part in recording.items()}


def _without(payload: dict[str, Any], keys: frozenset[str]) -> dict[str, Any]:
    return {key: value for key, value in payload.items() if key not in keys}


def _kept(body: dict[str, Any], case: Case) -> dict[str, Any]:
    configured = ["max_tokens"] if "model.max_tokens" in case.config else []
    names = {"tool_names": sorted(tools_of(body))} if "tool_registry" in case.channels else {}
    return {key: body[key] for key in (*KEPT_OF_A_REQUEST, *configured) if key in body} | names


def _call_order(event: list[Any]) -> tuple[int, str]:
    call_id = event[1].get("tool_call_id") or ""
    return len(call_id), call_id


def _sort_runs(items: Iterable[Any], unordered: Callable[[Any], bool], key: Callable[[Any], Any]) -> list[Any]:
    runs = itertools.groupby(items, unordered)
    return [item for shuffled, run in runs for item in (sorted(run, key=key) if shuffled else run)]


def _stand_in_ids(hooks: list[list[Any]]) -> dict[str, str]:
    ids: dict[str, str] = {}
    for _, payload in hooks:
        for key, value in sorted(payload.items()):
            kind = ID_ARGUMENT.fullmatch(key)
            if kind and isinstance(value, str) and len(value) > 5 and value not in (*FIXED_IDS, *ids):
                ids[value] = f"{kind[1]}-{1 + sum(name.startswith(kind[1]) for name in ids.values())}"
    return ids


def _clean(value: Any, names: set[str], steady: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return steady(value)
    if isinstance(value, list):
        return [_clean(item, names, steady) for item in value]
    if not isinstance(value, dict):
        return value
    prompts = ("content",) if value.get("role") in PROMPT_ROLES else (*PROMPT_KEYS, "system_prompt")
    return {
        key: _clean(_scenario_part(item, names) if key in prompts else item, names, steady)
        for key, item in sorted(value.items())
        if not DROPPED_KEYS.fullmatch(key)
    }


def _scenario_part(prompt: Any, names: set[str]) -> Any:
    """Of a system prompt, the lines that hold dye or name a file of the scenario, with the blank lines after them."""
    if isinstance(prompt, list):
        return [{"type": part.get("type"), "text": _scenario_part(part.get("text"), names)} for part in prompt]
    if not isinstance(prompt, str):
        return prompt
    lines = re.findall(r"[^\n]+\n*", prompt)
    # Dye in the skill index is known as such only by the tags around it.
    tags = SKILL_INDEX if TOKEN.search(prompt.partition(SKILL_INDEX[0])[2].partition(SKILL_INDEX[1])[0]) else ()
    return "".join(
        line for line in lines if TOKEN.search(line) or line.startswith(tags) or any(name in line for name in names)
    )
