"""Turns a trajectory, which Hermes saves in the ShareGPT shape, back into messages of the chat shape."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ...base.values import mapping, string

ROLES = {"human": "user", "gpt": "assistant", "tool": "tool"}
# Hermes writes each as one line of JSON, so a tag that a result merely quotes never has a line to itself.
CALL = re.compile(r"^<tool_call>\n(.*)\n</tool_call>$", re.MULTILINE)
RESPONSE = re.compile(r"^<tool_response>\n(.*)\n</tool_response>$", re.MULTILINE)


def trajectory_messages(entries: list[Any]) -> Iterator[Any]:
    """Yields None for what cannot be read. The system entry is left out: it is not the prompt that the model had."""
    for entry, following in zip(map(mapping, entries), map(mapping, [*entries[1:], None]), strict=False):
        role, text = ROLES.get(_speaker(entry)), string(entry.get("value"))
        if role == "tool":
            yield from _responses(entry) or [None]
        elif role == "assistant":
            yield {"role": role, "content": CALL.sub("", text).strip(), "tool_calls": _calls(text, following)}
        elif _speaker(entry) != "system":
            yield role and {"role": role, "content": entry.get("value")}


def _speaker(entry: Any) -> str:
    return string(entry.get("from")).strip().lower()


def _responses(entry: Any) -> list[Any]:
    found = map(_parse, RESPONSE.findall(string(entry.get("value")))) if _speaker(entry) == "tool" else ()
    return [response | {"role": "tool"} if isinstance(response, dict) else None for response in found]


def _calls(text: str, following: Any) -> list[dict[str, Any]]:
    """Only the responses have ids, in the order of the calls. Any call before those was the model's own prose."""
    responses = _responses(following)
    calls = [mapping(_parse(call)) for call in CALL.findall(text)]
    return [
        {"id": mapping(response).get("tool_call_id"), "function": call}
        for call, response in zip(calls[max(len(calls) - len(responses), 0) :], responses, strict=False)
    ]


def _parse(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
