"""Takes cards out of an outgoing request, on any wire. The request given is left as it is."""

from collections.abc import Iterable
from typing import Any

from ...base.values import items, mapping
from ...host.wires import messages_key

HEADER_START = "Offcuts · "
FOOTER_STARTS = ("\ndetails: /limits", "\ndetails: /offcuts")
MOST_TURNS = 256

Request = dict[str, Any]


class CardRemover:
    """Newer builds store a reply together with the card that was appended to it.

    A turn adds no card before its end, so its later requests are looked at only where its first had one.
    """

    def __init__(self) -> None:
        self._places: dict[str, list[int]] = {}  # by turn

    def without_cards(self, request: Request, turn_id: str) -> Request:
        if (places := self._places.get(turn_id)) == []:
            return request
        key = messages_key(request)
        messages = items(request.get(key))
        cleaned = _cleaned(messages, places) if places else {}
        if not places or len(cleaned) < len(places):  # a compaction has moved them
            cleaned = _cleaned(messages, range(len(messages)))
            if len(self._places) >= MOST_TURNS:
                self._places = {}
            if turn_id:
                self._places[turn_id] = list(cleaned)
        if not cleaned:
            return request
        messages = messages.copy()
        for place, clean in cleaned.items():
            messages[place] = clean
        return request | {key: messages}


def _cleaned(messages: list[Any], places: Iterable[int]) -> dict[int, Any]:
    held = ((place, messages[place]) for place in places if place < len(messages))
    replies = ((place, each) for place, each in held if type(each) is dict and each.get("role") == "assistant")
    return {place: clean for place, reply in replies if reply.get("content") and (clean := _clean(reply)) is not reply}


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
