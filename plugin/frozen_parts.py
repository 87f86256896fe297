"""Keeps a request's images as they were, where no middleware can examine a failed request before Hermes changes it.

Hermes strips or shrinks them in place, and only to try the same request again. The lists are the hook's own.
"""

import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..base.values import mapping
from ..detectors.tracking.copies import common_start, copy_of_parts

HISTORY, _ = MESSAGE_LISTS = ("conversation_history", "request_messages")
HOLD_PARTS = frozenset((list, dict))
CONTENT = operator.itemgetter("content")

Payload = Mapping[str, Any]


class FrozenParts:
    def __init__(self) -> None:
        self._attempt: object = None
        self._last: dict[str, tuple[list[Any], list[Any]]] = {}  # by list: the contents, and their copies
        self._history: list[Any] = []
        self._holders: list[Any] = []  # its messages that have parts

    def reader_of(self, request_hook: Payload) -> Callable[[Payload], Payload]:
        """What will give this payload as it is now."""
        attempt, frozen = request_hook.get("api_call_count"), []
        last, self._last, self._attempt = {} if attempt == self._attempt else self._last, {}, attempt
        for key in MESSAGE_LISTS:
            messages = request_hook.get(key) or []
            if holders := self._in_the_history(messages) if key == HISTORY else _holders_in(messages):
                contents, (earlier, copies) = list(map(CONTENT, holders)), last.get(key, ([], []))
                if contents != earlier:
                    same = common_start(contents, earlier)
                    copies = [*copies[:same], *map(copy_of_parts, contents[same:])]
                self._last[key] = contents, copies
                frozen.append((key, holders, copies))
        return partial(_with_copies, frozen) if frozen else mapping

    def _in_the_history(self, messages: list[Any]) -> list[Any]:
        """Within a turn the conversation keeps its dictionaries, so only the new ones need a look."""
        fresh = messages[len(self._history) :]
        self._history += fresh
        if self._history != messages:
            self._history, self._holders, fresh = list(messages), [], messages
        self._holders = _holders_in(self._holders + fresh)
        return self._holders


def _holders_in(messages: list[Any]) -> list[Any]:
    return [each for each in messages if type(each.get("content")) in HOLD_PARTS]


def _with_copies(frozen: list[tuple[str, list[Any], list[Any]]], request_hook: Payload) -> Payload:
    as_it_was = dict(request_hook)
    for key, holders, copies in frozen:
        restored = {id(holder): holder | {"content": copy} for holder, copy in zip(holders, copies, strict=True)}
        as_it_was[key] = [restored.get(id(each), each) for each in request_hook[key]]
    return as_it_was
