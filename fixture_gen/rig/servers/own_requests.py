"""Tells the requests that a build adds of its own, for a title or a review, from those that a script is for."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ....host.wires import messages_key, prompt_of
from ...measures import strings_in

Body = Mapping[str, Any]
Signature = tuple[str, str]
OPENING = 40  # characters by which a text is recognised


def messages_of(body: Body) -> Sequence[Mapping[str, Any]]:
    messages = body.get(messages_key(body)) or ()
    return [{"role": "user", "content": messages}] if isinstance(messages, str) else messages


def tools_of(body: Body) -> set[str]:
    return {tool_key(tool.get("function", tool).get("name", "")) for tool in body.get("tools") or ()}


def tool_key(name: str) -> str:
    """Builds differ in how many underscores the name of an MCP tool has."""
    return name.replace("__", "_")


def signature_of(body: Body) -> Signature:
    """What stays the same from turn to turn: its instructions, which come last if it copies the conversation."""
    messages = messages_of(body) or [{}]
    first = _text(prompt_of(body) or messages[0].get("content"))
    last = _text(messages[-1].get("content")) if has_answers(body) else ""
    return first.partition("\n")[0][:OPENING], last.partition("\n")[0][:OPENING]


def has_answers(body: Body) -> bool:
    return any(map(_is_answer, messages_of(body)))


def ends_with_any(body: Body, asks: Iterable[str]) -> bool:
    """Whether one of these texts stands after the model's last answer."""
    messages = messages_of(body)
    start = max((at + 1 for at, message in enumerate(messages) if _is_answer(message)), default=0)
    return _holds_any([message for message in messages[start:] if message.get("role") == "user"], asks)


def holds_any(body: Body, asks: Iterable[str]) -> bool:
    return _holds_any([message for message in messages_of(body) if message.get("role") == "user"], asks)


def _holds_any(messages: Sequence[Mapping[str, Any]], asks: Iterable[str]) -> bool:
    text = "\n".join(_text(message.get("content")) for message in messages)
    return any(ask.strip()[:OPENING] in text for ask in asks)


def _is_answer(message: Mapping[str, Any]) -> bool:
    return message.get("role") == "assistant" or message.get("type") == "function_call"


def _text(content: Any) -> str:
    if isinstance(content, list):
        content = [part.get("text") if isinstance(part, dict) else part for part in content]
    return "\n".join(strings_in(content))


class OwnRequests:
    """The kinds of request that one build adds to an ordinary turn. A smoke turn shows them."""

    def __init__(self) -> None:
        self._known: set[tuple[Signature, frozenset[str]]] = set()

    def learn(self, body: Body) -> None:
        self._known.add((signature_of(body), frozenset(tools_of(body))))

    def __contains__(self, body: Body) -> bool:
        return (signature_of(body), frozenset(tools_of(body))) in self._known
