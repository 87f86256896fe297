"""Who sent the chat message that is being handled."""

import contextvars
from typing import Any

# Builds that bind no session for a slash command do show us each message first, in the same task.
_sender: contextvars.ContextVar[str] = contextvars.ContextVar("offcuts_sender", default="")


def bound(name: str) -> str:
    """A session variable of Hermes's. Its getter falls back to the environment, which may name another's session."""
    values = (value for variable, value in contextvars.copy_context().items() if variable.name == name)
    return next((value for value in values if isinstance(value, str)), "")


def saw_message(event: Any) -> None:
    _sender.set("")  # so that a message that cannot be read is nobody's
    if source := getattr(event, "source", None):
        _sender.set(_key(source.platform.value, source.chat_id, source.thread_id, source.user_id))


def sender_of_command() -> str:
    return _sender.get()


def sender_of_turn() -> str:
    return _key(*(bound(f"HERMES_SESSION_{name}") for name in ("PLATFORM", "CHAT_ID", "THREAD_ID", "USER_ID")))


def _key(platform: object, chat: object, thread: object, user: object) -> str:
    return repr([str(part or "") for part in (platform, chat, thread, user)]) if platform and chat else ""
