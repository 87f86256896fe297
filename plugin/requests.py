"""The two changes that middleware makes to an outgoing request, on any wire. The request given is left as it is."""

from typing import Any

from ..detectors.values import items, mapping
from .cards import without_card

Request = dict[str, Any]


def without_cards(request: Request) -> Request:
    """Newer builds store a reply together with the card that was appended to it."""
    key = "messages" if "messages" in request else "input"
    messages = items(request.get(key))
    replies = [each for each in messages if type(each) is dict and each.get("role") == "assistant"]
    cleaned = {id(reply): clean for reply in replies if reply.get("content") and (clean := _clean(reply)) is not reply}
    return request | {key: [cleaned.get(id(message), message) for message in messages]} if cleaned else request


def _clean(holder: Any, key: str = "content") -> Any:
    content = mapping(holder).get(key)
    cleaned = without_card(content) if isinstance(content, str) else content
    if isinstance(content, list):
        cleaned = [_clean(part, "text") for part in content]
    return holder if cleaned == content else holder | {key: cleaned}


def with_sheet(request: Request, sheet: str) -> Request:
    """For builds that have middleware but no way to add to the system prompt."""
    for key in ("instructions", "system"):
        if request.get(key):
            return request | {key: _extended(request[key], sheet)}
    messages = items(request.get("messages"))
    if messages and mapping(messages[0]).get("role") in ("system", "developer"):
        first = messages[0] | {"content": _extended(messages[0].get("content"), sheet)}
        return request | {"messages": [first, *messages[1:]]}
    return request


def _extended(prompt: Any, sheet: str) -> Any:
    if isinstance(prompt, list):
        return [*prompt, {"type": "text", "text": sheet}]
    return f"{prompt}\n\n{sheet}" if isinstance(prompt, str) else prompt
