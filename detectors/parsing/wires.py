"""Reads an outgoing request, whichever wire it goes over. A new wire's shapes are added here."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..values import items, mapping, string, text_in

RESPONSES_MODE = "codex_responses"  # Hermes's name for the Responses wire
PROMPT_ROLES = ("system", "developer")
PROMPT_KEYS = ("instructions", "system")  # where a request keeps its prompt apart from its messages
MESSAGE_KEYS = ("messages", "input")
IMAGE_PARTS = ("image", "image_url", "input_image")


def prompt_in(payload: Mapping[str, Any]) -> str:
    """The system prompt in a request hook's payload, where the build gives it."""
    if prompt := payload.get("system_prompt"):
        return text_in(prompt)
    messages = payload.get("request_messages")
    first = mapping(messages[0]) if messages and isinstance(messages, list) else {}
    return text_in(first.get("content")) if first.get("role") in PROMPT_ROLES else ""


def results_in(request: list[Any]) -> Iterator[tuple[str, Any]]:
    """The call id and the content of each tool result."""
    for message in map(mapping, request):
        if message.get("role") == "tool":
            yield string(message.get("tool_call_id")), message.get("content")
        elif "output" in message:
            yield string(message.get("call_id")), message["output"]
        else:
            for part in map(mapping, items(message.get("content"))):
                if part.get("type") == "tool_result":
                    yield string(part.get("tool_use_id")), part.get("content")
