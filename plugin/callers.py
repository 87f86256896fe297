"""Works out whose session a slash command is about. Where it cannot be sure, it is about none."""

import contextvars
import os
import sys
from collections import OrderedDict
from typing import Any, NamedTuple

from ..history.session_index import is_top_level
from .host import hermes_home
from .surfaces import LOCAL

MOST_KEYS = 1_000
NOT_PEOPLE = ("subagent", "")
# Builds that bind no session for a slash command do show us each message first, in the same task.
_sender: contextvars.ContextVar[str] = contextvars.ContextVar("offcuts_sender", default="")


class Caller(NamedTuple):
    session_id: str
    is_local: bool  # the machine's own user, and not somebody in a chat


def bound(name: str) -> str:
    """A session variable of Hermes's. Its getter falls back to the environment, which may name another's session."""
    values = (value for variable, value in contextvars.copy_context().items() if variable.name == name)
    return next((value for value in values if isinstance(value, str)), "")


def _sender_key(platform: object, chat: object, thread: object, user: object) -> str:
    return repr([str(part or "") for part in (platform, chat, thread, user)]) if platform and chat else ""


def saw_message(event: Any) -> None:
    _sender.set("")  # so that a message that cannot be read is nobody's
    if source := getattr(event, "source", None):
        _sender.set(_sender_key(source.platform.value, source.chat_id, source.thread_id, source.user_id))


class Callers:
    def __init__(self) -> None:
        self._by_key: OrderedDict[str, Caller] = OrderedDict()
        self._surfaces: set[str] = set()
        self._latest = ""

    def saw_turn(self, session_id: str, surface: str) -> None:
        if surface not in NOT_PEOPLE:
            self._surfaces.add(surface)
            self._latest = session_id
        sender = _sender_key(
            *(bound(f"HERMES_SESSION_{name}") for name in ("PLATFORM", "CHAT_ID", "THREAD_ID", "USER_ID"))
        )
        for key in filter(None, (bound("HERMES_SESSION_KEY"), sender)):
            self._by_key.pop(key, None)
            self._by_key[key] = Caller(session_id, surface in LOCAL)
            if len(self._by_key) > MOST_KEYS:
                self._by_key.popitem(last=False)

    def saw_end(self, session_id: str) -> None:
        if session_id == self._latest:
            self._latest = ""

    def identify(self, session_id: str, session_key: str, surface: str, *, in_daemon: bool) -> Caller:
        """The first three are what Hermes passed to the command, which only newer builds do."""
        if session_id:
            return Caller(session_id, surface in LOCAL)
        is_gateway = bool(self._surfaces - LOCAL) if self._surfaces else "gateway.run" in sys.modules
        private = not is_gateway and not in_daemon
        if _sender.get():
            return self._by_key.get(_sender.get(), Caller("", is_local=False))
        if key := session_key or bound("HERMES_SESSION_KEY"):
            return self._by_key.get(key, Caller(key if private else "", private or surface in LOCAL))
        if not private:
            return Caller("", surface in LOCAL)
        # The classic CLI names its session here after /new and /resume. But so does each subagent and review.
        named = os.environ.get("HERMES_SESSION_ID", "") if self._surfaces <= {"cli"} else ""
        switched = not self._latest or is_top_level(hermes_home(), named)
        return Caller(named if switched else self._latest, True)
