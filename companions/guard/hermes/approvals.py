"""While a call waits for the user's approval it does nothing, so what changes then is somebody else's work."""

import time
from collections.abc import Callable, Hashable
from typing import Any

from ..keeping.rounds import RUNNERS, Waits
from ..keeping.watch import Watch
from .keeper import WAIT_SECONDS, Keeper


class Approvals:
    def __init__(self, keeper_of: Callable[[], Keeper]) -> None:
        self._keeper_of = keeper_of

    def asked(self, tool_call_id: str = "", **_: Any) -> None:
        if key := self._not_begun(tool_call_id):
            self._keeper_of().do(lambda watch: watch.set_waiting(key, Waits.YES))

    def answered(self, tool_call_id: str = "", **_: Any) -> None:
        for key, call in list(self._keeper_of().watch.calls.items()):
            if call.waits is Waits.YES and isinstance(key, tuple) and key[2] == tool_call_id:
                self._end_the_wait(key)

    def starts(self, tool_name: str = "", task_id: str = "", tool_call_id: str = "", **_: Any) -> None:
        """Up to 0.19, this alone says that the guard's question was answered."""
        if (call := self._keeper_of().watch.calls.get(key := (task_id, tool_name, tool_call_id))) and call.waits:
            self._end_the_wait(key)

    def _not_begun(self, number: str) -> Hashable:
        """Hermes asks before a command or a script starts. Other tools, and a script's own calls, may ask half way."""
        calls = {key: call for key, call in list(self._keeper_of().watch.calls.items()) if isinstance(key, tuple)}
        if not number or len(keys := [key for key in calls if key[2] == number]) != 1:
            return None
        task, tool, _ = key = keys[0]
        has_called = any(each[::2] == (task, "") for each in calls)
        return key if (tool in RUNNERS or calls[key].waits) and not has_called else None

    def _end_the_wait(self, key: Hashable) -> None:
        def end(watch: Watch) -> None:
            """A look that came late would excuse the call itself."""
            watch.reopen(key) if time.monotonic() < deadline else watch.set_waiting(key, Waits.NO)

        deadline = time.monotonic() + WAIT_SECONDS / 2
        self._keeper_of().do(end)
