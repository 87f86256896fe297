"""Sends a message of the guard's own to the chat that a turn came from, or to the gateway's home channel."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

from . import host
from .owner import is_an_owner

UNATTENDED = ("", "api_server", "cron", "subagent", "webhook")  # a program reads these replies, or nobody does
Send = Callable[[str], Future[Any]]
# The gateway shows each message to plugins first, and runs its turn in a copy of that context.
_current: contextvars.ContextVar[tuple[str, Send] | None] = contextvars.ContextVar("offcuts_guard_chat", default=None)
_source: contextvars.ContextVar[tuple[Any, Any]] = contextvars.ContextVar("offcuts_guard_source", default=(None, None))


class HomeChannel(NamedTuple):
    platform: str
    send: Send
    is_the_owners: bool


def saw_message(event: Any = None, gateway: Any = None, **_: Any) -> None:
    _current.set(None)
    _source.set((gateway, event.source))
    _current.set((str(event.source.platform.value), _sender_to(event.source, gateway, asyncio.get_running_loop())))


def _sender_to(source: Any, gateway: Any, loop: asyncio.AbstractEventLoop) -> Send:
    async def send(text: str) -> Any:
        adapter, thread = host.route_to(gateway, source)
        return await adapter.send(source.chat_id, text, metadata=thread)

    return lambda text: asyncio.run_coroutine_threadsafe(send(text), loop)


def profile() -> str:
    """Whose agent answers here. A gateway that serves several runs a command in its own, up to 0.19."""
    return host.home_that_serves(*_source.get()) or host.home()


def sender_for(platform: str) -> Send | None:
    return current[1] if (current := _current.get()) and current[0] == platform else None


def home_channel() -> HomeChannel | None:
    """Where Hermes posts its own warnings. Of several, the owner's private chat, which may have its user's number."""
    gateway, loop = host.running_gateway()
    channels = [
        HomeChannel(name, _sender_to(source, gateway, loop), is_an_owner(name, source.chat_id))
        for source in (host.home_channels(gateway) if loop and loop.is_running() else ())
        if (name := str(source.platform.value)) not in UNATTENDED
    ]
    return max(channels, key=lambda each: each.is_the_owners, default=None)
