"""Keeps a list of messages as it was when last shown. Hermes changes some messages, and their parts, in place."""

import operator
from itertools import compress, count
from typing import Any

DEPTH = 3  # a message's parts, one of those, and its image


class Copies:
    """A copy is never changed. It shares its strings with Hermes's message, so comparing the two reads no text."""

    def __init__(self) -> None:
        self.messages: list[Any] = []

    def renew(self, messages: list[Any]) -> int:
        """Returns how many of the first messages are as they were."""
        copies = self.messages
        unchanged = len(copies)
        copies += messages[unchanged:]  # which saves cutting `messages` down to their number
        if messages != copies:
            unchanged = min(common_start(messages, copies), unchanged)
        copies[unchanged:] = map(_copy_of_message, messages[unchanged:])
        return unchanged


def common_start(one: list[Any], other: list[Any]) -> int:
    """How many of their first items are equal."""
    return next(compress(count(), map(operator.ne, one, other)), min(len(one), len(other)))


def _copy_of_message(message: Any) -> Any:
    """Copying its calls would treble the time to compare. A change to one shows when the next turn begins."""
    if not isinstance(message, dict):
        return message
    copy = message.copy()
    if isinstance(content := copy.get("content"), list | dict):
        copy["content"] = copy_of_parts(content)
    return copy


def copy_of_parts(value: Any, depth: int = DEPTH) -> Any:
    if depth and isinstance(value, dict):
        return {key: item if type(item) is str else copy_of_parts(item, depth - 1) for key, item in value.items()}
    return [copy_of_parts(item, depth - 1) for item in value] if depth and isinstance(value, list) else value
