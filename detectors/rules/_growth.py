"""Says how much of the conversation is as the turn's last hook showed it, so that a request costs what is new in it."""

import operator
from itertools import compress, count
from typing import Any

from ..events import Hook

KEY = "growth"
DEPTH = 4  # a message, its calls or parts, one of those, and its function or image


def unchanged_messages(hook: Hook, messages: list[Any]) -> int:
    """How many of the first messages are equal to those of the last hook that asked. In a turn's first, 0."""
    asker, unchanged, copies = hook.turn_memory.get(KEY) or (None, 0, [])
    if asker is not hook:
        # The copies share their strings with Hermes's messages, so comparing reads no text.
        unchanged = len(copies)
        if messages[:unchanged] != copies:
            unchanged = next(compress(count(), map(operator.ne, messages, copies)), len(messages))
        copies[unchanged:] = [_copy(message, DEPTH) for message in messages[unchanged:]]
        hook.turn_memory[KEY] = hook, unchanged, copies
    return int(unchanged)


def _copy(value: Any, depth: int) -> Any:
    """Hermes changes some messages in place."""
    if depth and isinstance(value, dict):
        return {key: item if type(item) is str else _copy(item, depth - 1) for key, item in value.items()}
    return [_copy(item, depth - 1) for item in value] if depth and isinstance(value, list) else value
