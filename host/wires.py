"""The protocols over which Hermes talks to a model. The plugin, history and the harness all go by this one table.

For the harness to record a new one, `fixture_gen/rig/servers/wires/NAME.py` must also say how a model answers on it.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple


class Wire(NamedTuple):
    name: str
    api_mode: str  # Hermes's name for it
    base: str  # what its client expects a base URL to end with
    path: str
    messages_key: str
    prompt_key: str  # empty where the prompt is the first message
    image_part: str
    result_kind: str  # the `type`, or else the `role`, of a tool's result
    result_id_key: str
    result_content_key: str = "content"
    packages: tuple[str, ...] = ()  # that a plain install of Hermes lacks


CHAT = Wire("chat", "chat_completions", "/v1", "/chat/completions", "messages", "", "image_url", "tool", "tool_call_id")
ANTHROPIC = Wire(
    "anthropic", "anthropic_messages", "", "/messages", "messages", "system", "image",
    "tool_result", "tool_use_id", packages=("anthropic",),
)  # fmt: skip
RESPONSES = Wire(
    "responses", "codex_responses", "/v1", "/responses", "input", "instructions", "input_image",
    "function_call_output", "call_id", "output",
)  # fmt: skip
WIRES = {wire.name: wire for wire in (CHAT, ANTHROPIC, RESPONSES)}

MESSAGE_KEYS = tuple(dict.fromkeys(wire.messages_key for wire in WIRES.values()))
PROMPT_KEYS = tuple(wire.prompt_key for wire in WIRES.values() if wire.prompt_key)
PROMPT_ROLES = ("system", "developer")
IMAGE_PARTS = tuple(wire.image_part for wire in WIRES.values())
BY_RESULT_KIND = {wire.result_kind: wire for wire in WIRES.values()}


def messages_key(request: Mapping[str, Any]) -> str:
    return next((key for key in MESSAGE_KEYS if key in request), MESSAGE_KEYS[0])


def messages_of(request: Mapping[str, Any]) -> list[Any]:
    messages = request.get(messages_key(request))
    return messages if isinstance(messages, list) else []


def prompt_of(request: Mapping[str, Any]) -> Any:
    """The system prompt, on a wire that keeps it apart from the messages."""
    return next(filter(None, map(request.get, PROMPT_KEYS)), None)


def results_in(messages: list[Any], *, nested: bool = False) -> Iterator[tuple[str, Any]]:
    """The call id and the content of each tool result, which is a message or a part of one."""
    for item in messages:
        if isinstance(item, dict):
            if wire := BY_RESULT_KIND.get(str(item.get("type") or item.get("role"))):
                yield str(item.get(wire.result_id_key) or ""), item.get(wire.result_content_key)
            elif not nested and isinstance(item.get("content"), list):
                yield from results_in(item["content"], nested=True)
