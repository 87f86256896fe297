"""The ways in which a card can reach a user without the reply. Each says whether it did."""

import os
import sys
from typing import Any

from ...base.values import mapping
from ...detectors.policy import Outcome
from .surfaces import LOCAL


def print_card(text: str) -> Outcome:
    """On standard error: standard output is the answer itself under `-Q`."""
    try:
        if getattr(sys.stderr, "name", "") == os.devnull:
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
