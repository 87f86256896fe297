"""Changes a result or a reply only where no other plugin does.

Hermes runs every plugin's transform on the original, and uses the first text that comes back. So ours must come last.
"""

import threading
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from .connection import Connection
from .host import callbacks_of

ORIGINALS = {"transform_tool_result": "result", "transform_llm_output": "response_text"}
MOST_SPEAKERS = 1_000  # for each hook; older builds cannot take a callback back, and each costs every later call


class LastWord:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._unsaid: dict[tuple[str, object, object], tuple[object, str]] = {}
        self._speakers: dict[str, Callable[..., Any]] = {}
        self._registered: Counter[str] = Counter()
        self._lock = threading.Lock()

    def can_speak(self, hook: str) -> bool:
        # An isolated host can neither see the order of the callbacks nor afford spare ones.
        return not self._connection.is_isolated and self._registered[hook] < MOST_SPEAKERS

    def say(self, hook: str, payload: Mapping[str, Any], text: str) -> str | None:
        """Returns what our ordinary callback, which is running now, should return."""
        last = callbacks_of(hook)[-1:]
        if last == (self._connection.hooks[hook],):
            return text
        with self._lock:
            self._unsaid[_key(hook, payload)] = payload.get(ORIGINALS[hook]), text
            if last != (self._speakers.get(hook),):
                self._add_speaker(hook)
        return None

    def _add_speaker(self, hook: str) -> None:
        """Hermes is walking its list of callbacks, so one that joins it now runs at the end of this same call."""

        def speaker(**payload: Any) -> str | None:
            if self._speakers.get(hook) is not speaker:
                return None
            return self._connection.guarded(hook, lambda: self._speak(hook, payload, speaker)) or None

        self._registered[hook] += 1
        if self._connection.offer("register_hook", hook, speaker):
            self._speakers[hook] = speaker

    def _speak(self, hook: str, payload: Mapping[str, Any], speaker: Callable[..., Any]) -> str:
        original, text = self._unsaid.pop(_key(hook, payload), (None, ""))
        unchanged = text and original == payload.get(ORIGINALS[hook])
        return text if unchanged and callbacks_of(hook)[-1:] in ((), (speaker,)) else ""

    def forget(self, session_id: str) -> None:
        """At the end of a turn: what was not said by then must not be said in the next."""
        with self._lock:
            for key in [key for key in list(self._unsaid) if key[1] == session_id]:
                self._unsaid.pop(key, None)


def _key(hook: str, payload: Mapping[str, Any]) -> tuple[str, object, object]:
    return hook, payload.get("session_id"), payload.get("tool_call_id")
