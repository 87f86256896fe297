"""Sends a message of the guard's own to the chat that a turn came from, on builds without `ctx.post_message`."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from . import host

Send = Callable[[str], Future[Any]]
# The gateway shows each message to plugins first, and runs its turn in a copy of that context.
_current: contextvars.ContextVar[tuple[str, Send] | None] = contextvars.ContextVar("offcuts_guard_chat", default=None)


def saw_message(event: Any = None, gateway: Any = None, **_: Any) -> None:
    _current.set(None)
    source, loop = event.source, asyncio.get_running_loop()

    async def send(text: str) -> Any:
        adapter, thread = host.route_to(gateway, source)
        return await adapter.send(source.chat_id, text, metadata=thread)

    _current.set((str(source.platform.value), lambda text: asyncio.run_coroutine_threadsafe(send(text), loop)))


def sender_for(platform: str) -> Send | None:
    return current[1] if (current := _current.get()) and current[0] == platform else None
