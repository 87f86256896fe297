"""The ways in which a card can reach a user without the reply. Each says whether it did."""

import contextlib
import os
import sys
import threading
import time
from collections import deque
from typing import Any

from ...base.threads import in_background
from ...base.values import mapping
from ...detectors.policy import Outcome
from ..host import draws_a_box
from .surfaces import LOCAL

BOX_SECONDS, LONGEST_WAIT_SECONDS = 1.0, 5.0


class Printer:
    """The interactive CLI runs a turn on a thread, and draws the answer's box after that thread has ended."""

    def __init__(self) -> None:
        self._waiting: deque[str] = deque()

    def print(self, text: str) -> Outcome:
        turns_thread = threading.current_thread()
        if not draws_a_box() or turns_thread is threading.main_thread() or _is_discarded():
            return print_card(text)
        self._waiting.append(text)

        def after_the_box() -> None:
            turns_thread.join(LONGEST_WAIT_SECONDS)
            time.sleep(BOX_SECONDS)  # no hook says that it is closed
            self.flush()

        in_background(after_the_box, "offcuts-idle")
        return Outcome.SHOWN

    def flush(self) -> None:
        """Also as the next turn begins and as Hermes exits, so that no card is left behind."""
        with contextlib.suppress(IndexError):
            while True:
                print_card(self._waiting.popleft())


def _is_discarded() -> bool:
    return getattr(sys.stderr, "name", "") == os.devnull


def print_card(text: str) -> Outcome:
    """On standard error: standard output is the answer itself under `-Q`."""
    try:
        if _is_discarded():
            return Outcome.DUE
        print(f"\n{text}", file=sys.stderr, flush=True)
    except (OSError, ValueError):
        return Outcome.DUE
    return Outcome.SHOWN


def post_card(ctx: Any, text: str, surface: str) -> Outcome:
    """May take 30 seconds. An unconfirmed post may have landed, and is never repeated."""
    try:
        handle = ctx.post_message(text)
        if handle.error == "on_event_loop":
            import asyncio

            handle = asyncio.run(ctx.apost_message(text))
        if handle.error == "timeout" or (handle.ok and getattr(handle, "pending", False)):
            return Outcome.UNCONFIRMED
        # `ok` is true even where no window is open to show it.
        if not handle.ok or not mapping(handle.result).get("delivered", True):
            return Outcome.DUE
    except Exception:
        return Outcome.DUE
    # A chat keeps a message. A local client may show it for a moment, cut it, or drop it.
    return Outcome.UNCONFIRMED if surface in LOCAL else Outcome.SHOWN
