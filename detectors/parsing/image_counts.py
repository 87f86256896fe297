"""Counts the images in a conversation, and in a request on any wire."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...base.values import mapping, string, text_in
from ...host.wires import BY_RESULT_KIND, IMAGE_PARTS
from .files.pixels import Size, data_of_part, images_in, parts_of, size_of_data
from .messages import SUMMARY_START, Step, steps_newest_first

PLACEHOLDERS = ("[screenshot removed", "[Attached image — stripped")
DESCRIPTION = re.compile(r"\[The (?:user|assistant|tool result) attached an image\. Here's what it contains:\n")
MOST_SIZES = 128
RESULT_KINDS = tuple(BY_RESULT_KIND)
FLATTENED, HANDLE = "\n[screenshot]", "\n[Image attached"
IMAGE_TOOLS = ("vision_analyze", "browser_vision", "computer_use")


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
    for message in [each for each in request if type(each) is dict and type(each.get("content")) is not str]:
        content = message.get("content") or message.get("output")
        if not content or type(content) is str:
            continue
        from_a_tool = message.get("role") == "tool" or "output" in message
        for part in content if type(content) is list else parts_of(content):
            kind = part.get("type") if type(part) is dict else None
            if kind in IMAGE_PARTS:
                images.append(part)
                loaded += from_a_tool
            elif kind in RESULT_KINDS:
                images += (inside := images_in(part.get("content")))
                loaded += len(inside)
    return Sent(len(images), loaded, list(map(data_of_part, images[-MOST_SIZES:])))


def holds_descriptions(request: list[Any]) -> bool:
    return any(DESCRIPTION.match(text_in(mapping(message).get("content"))) for message in request)


def flattened_in(history: list[Any]) -> tuple[int, int]:
    """How many attached images, and how many loaded ones, the session store has turned into a word."""
    flattened = [message for message in history if isinstance(message, dict) and _is_flattened(message)]
    texts = [message["content"] for message in flattened if message.get("role") == "user"]
    attached = sum(min(text.count(FLATTENED), text.count(HANDLE)) for text in texts)
    return attached, sum(map(_flattened_results, steps_newest_first(history))) if len(flattened) > len(texts) else 0


def _is_flattened(message: Mapping[str, Any]) -> bool:
    return string(message.get("content")).endswith(FLATTENED)


def _flattened_results(step: Step) -> int:
    # The oldest builds store a row without its tool's name.
    calls = [string(row.get("tool_call_id")) for row in step.rows if _is_flattened(row)]
    functions = step.calls() if calls else {}
    return sum(functions.get(call, {}).get("name") in IMAGE_TOOLS for call in calls)
