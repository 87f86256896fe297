"""Takes cards out of an outgoing request, on any wire. The request given is left as it is."""

from typing import Any

from ...base.values import items, mapping
from ...host.wires import messages_key

HEADER_START = "Offcuts · "
FOOTER_STARTS = ("\ndetails: /limits", "\ndetails: /offcuts")

Request = dict[str, Any]


def without_cards(request: Request) -> Request:
    """Newer builds store a reply together with the card that was appended to it."""
    key = messages_key(request)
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


def without_card(reply: str) -> str:
    """A stored reply as the model wrote it."""
    footer = max(reply.rfind(start, -40) for start in FOOTER_STARTS)
    header = reply.rfind(f"\n\n{HEADER_START}", 0, footer) if footer > 0 else -1
    return reply[:header] if header >= 0 and "\n" not in reply[footer + 1 :].rstrip() else reply
