"""Whether a command comes from the owner of this Hermes."""

import contextvars
import enum
import os
from typing import Any

from ..wording import shown
from . import host

LOCAL = ("cli", "tui", "desktop", "local")
# Most builds give a command only its words, but show each message first, in the same task.
_sender: contextvars.ContextVar[tuple[str, str]] = contextvars.ContextVar("offcuts_guard_sender", default=("", ""))
_is_private: contextvars.ContextVar[bool] = contextvars.ContextVar("offcuts_guard_is_private", default=False)


class Audience(enum.Enum):
    GUEST = enum.auto()
    OWNER = enum.auto()  # in a group, or through a program
    OWNER_ALONE = enum.auto()  # and so is also told what has happened elsewhere


def is_an_owner(platform: str, user: str) -> bool:
    """One of those in the setting, or the platform's only allowed user."""
    named = host.setting("owners") or []
    named = named.split(",") if isinstance(named, str) else named
    only = os.environ.get(f"{platform.upper()}_ALLOWED_USERS", "").strip()
    return bool(user) and (f"{platform}:{user}" in (str(each).strip() for each in named) or only == user)


class Owners:
    def __init__(self) -> None:
        self._serves_chats = False

    def saw_message(self, event: Any = None, **_: Any) -> None:
        self._serves_chats = True
        _sender.set(("", ""))  # so that a message that cannot be read is nobody's
        _sender.set((str(event.source.platform.value), str(event.source.user_id or "")))
        _is_private.set(getattr(event.source, "chat_type", "") == "dm")

    def audience_of(self, platform: str) -> Audience:
        if platform in LOCAL:
            return Audience.OWNER_ALONE
        if not platform or _sender.get()[0] != platform:
            return Audience.OWNER
        return (
            Audience.GUEST if self.why_not(platform) else Audience.OWNER_ALONE if _is_private.get() else Audience.OWNER
        )

    def why_not(self, platform: str) -> str:
        """Empty for the owner, as anybody at the machine is."""
        chat, user = _sender.get()
        if not chat and (platform in LOCAL or not (platform or self._serves_chats)):
            return ""
        if is_an_owner(chat, user):
            return ""
        key = "plugins.entries.offcuts-guard.settings.owners"
        entry = f"{shown(chat)} and {shown(user)}, joined by a colon"
        return f"Only this Hermes's owner can use the guard. The owner can add {entry}, to `{key}`."
