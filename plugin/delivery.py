"""The ways in which a card can reach a user. Each says whether it did."""

import os
import sys
from collections.abc import Callable
from typing import Any

from ..detectors.values import mapping
from .background import briefly
from .hits import SHOWN, UNCONFIRMED, WAITING

POST_SECONDS = 2.0  # Hermes itself would wait 30


def print_card(text: str) -> str:
    """On standard error: standard output is the answer itself under `-Q`."""
    try:
        if getattr(sys.stderr, "name", "") == os.devnull:
            return WAITING
        encoding = getattr(sys.stderr, "encoding", None) or "utf-8"
        print(f"\n{text}".encode(encoding, "replace").decode(encoding), file=sys.stderr, flush=True)
    except (OSError, ValueError):
        return WAITING
    return SHOWN


def post_card(ctx: Any, text: str, on_late_outcome: Callable[[str], None]) -> str:
    """A post that is still under way counts as unconfirmed, and is never repeated."""
    outcomes: list[str] = []

    def post() -> None:
        outcome = _post(ctx, text)
        outcomes.append(outcome)
        if len(outcomes) > 1 and outcomes[0] == UNCONFIRMED:
            on_late_outcome(outcome)

    briefly(post, POST_SECONDS)
    outcomes.append(UNCONFIRMED)  # whichever thread appends first has the say
    return outcomes[0]


def _post(ctx: Any, text: str) -> str:
    try:
        handle = ctx.post_message(text)
        if handle.error == "on_event_loop":
            import asyncio

            handle = asyncio.run(ctx.apost_message(text))
        if handle.error == "timeout" or (handle.ok and getattr(handle, "pending", False)):
            return UNCONFIRMED
        # `ok` is true even where no window is open to show it.
        return SHOWN if handle.ok and mapping(handle.result).get("delivered", True) else WAITING
    except Exception:
        return WAITING  # an isolated plugin host has the method, and refuses it
