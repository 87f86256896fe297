"""OpenAI chat completions."""

import json
from collections.abc import Iterator
from typing import Any

from . import Event, Said


def whole(said: Said) -> dict[str, Any]:
    choice = {"index": 0, "message": _message(said), "finish_reason": _finish_reason(said)}
    return _envelope(said, "chat.completion") | {"choices": [choice], "usage": _usage(said)}


def stream(said: Said) -> Iterator[Event]:
    envelope = _envelope(said, "chat.completion.chunk")
    delta = _message(said)
    for index, call in enumerate(delta.get("tool_calls", ())):
        call["index"] = index
    yield "", envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield "", envelope | {"choices": [{"index": 0, "delta": {}, "finish_reason": _finish_reason(said)}]}
    yield "", envelope | {"choices": [], "usage": _usage(said)}
    yield "", "[DONE]"


def _envelope(said: Said, kind: str) -> dict[str, Any]:
    return {"id": "scripted", "object": kind, "created": 0, "model": said.model}


def _message(said: Said) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": said.text or (None if said.calls else "")}
    if said.reasoning:
        message["reasoning_content"] = said.reasoning
    if said.calls:
        message["tool_calls"] = [
            {
                "id": call_id,
                "type": "function",
                "function": {
                    "name": tool,
                    "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
                },
            }
            for call_id, tool, arguments in said.calls
        ]
    return message


def _finish_reason(said: Said) -> str:
    return "length" if said.cut_off else "tool_calls" if said.calls else "stop"


def _usage(said: Said) -> dict[str, Any]:
    total = said.prompt_tokens + said.completion_tokens
    usage = {"prompt_tokens": said.prompt_tokens, "completion_tokens": said.completion_tokens, "total_tokens": total}
    return usage | ({"prompt_tokens_details": {"cached_tokens": said.cached_tokens}} if said.cached_tokens else {})
