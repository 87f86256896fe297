"""Counts the images in a conversation, and in a request on any wire."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..messages import SUMMARY_START
from ..values import mapping, string, text_in
from ._pixels import IMAGE_PARTS, Size, data_of_part, images_in, parts_of, size_of_data

PLACEHOLDERS = ("[screenshot removed", "[Attached image — stripped")
DESCRIPTION = re.compile(r"\[The (?:user|assistant|tool result) attached an image\. Here's what it contains:\n")
MOST_SIZES = 128


class Carrier(NamedTuple):
    """A message that holds images, or a trace of a compaction."""

    place: int
    attached: int
    loaded: list[tuple[str, str]]
    trace: int


class Held:
    """The images in the conversation."""

    def __init__(self) -> None:
        self.attached = 0
        self.loaded: list[tuple[str, str]] = []  # each one's call and tool, oldest first
        self.compactions = 0  # changes whenever a compaction leaves a trace

    @property
    def count(self) -> int:
        return self.attached + len(self.loaded)


class Sent(NamedTuple):
    """The images in a request."""

    images: int = 0
    loaded: int = 0
    newest: Sequence[str] = ()  # their data, which is read only if the request is sent again

    def sizes(self) -> list[Size | None]:
        return [size_of_data(data) for data in self.newest]


def carriers_in(history: list[Any], start: int = 0) -> list[Carrier]:
    carriers = []
    for place, message in enumerate(map(mapping, history[start:]), start):
        content = message.get("content")
        if isinstance(content, str):
            if trace := _trace(message, content):
                carriers.append(Carrier(place, 0, [], trace))
        elif content:
            trace = sum(_trace(message, string(mapping(part).get("text"))) for part in parts_of(content))
            images, row = len(images_in(content)), (string(message.get("tool_call_id")), string(message.get("name")))
            attached, loaded = (0, [row] * images) if message.get("role") == "tool" else (images, [])
            if images or trace:
                carriers.append(Carrier(place, attached, loaded, trace))
    return carriers


def held_by(carriers: Iterable[Carrier]) -> Held:
    held = Held()
    for _, attached, loaded, trace in carriers:
        held.attached += attached
        held.loaded += loaded
        held.compactions += trace
    return held


def _trace(message: Mapping[str, Any], text: str) -> int:
    if text.startswith(SUMMARY_START) or message.get("_compressed_summary"):
        return hash(text)
    return text.startswith(PLACEHOLDERS)


def sent_in(request: list[Any]) -> Sent:
    images, loaded = [], 0
    for message in request:
        if not isinstance(message, dict) or type(content := message.get("content") or message.get("output")) is str:
            continue
        from_a_tool = message.get("role") == "tool" or "output" in message
        for part in parts_of(content) if content else ():
            kind = part.get("type") if isinstance(part, dict) else None
            if kind in IMAGE_PARTS:
                images.append(part)
                loaded += from_a_tool
            elif kind == "tool_result":
                images += (inside := images_in(part.get("content")))
                loaded += len(inside)
    return Sent(len(images), loaded, [data_of_part(image) for image in images[-MOST_SIZES:]])


def holds_descriptions(request: list[Any]) -> bool:
    return any(DESCRIPTION.match(text_in(mapping(message).get("content"))) for message in request)


def plain_rows(request: list[Any]) -> set[str]:
    """The calls whose result is a string, on the chat wire."""
    rows = (message for message in map(mapping, request) if isinstance(message.get("content"), str))
    return {string(row.get("tool_call_id")) for row in rows}
