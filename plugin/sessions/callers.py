"""Works out whose session a slash command is about. Where it cannot be sure, it is about none."""

import os
from collections import OrderedDict
from typing import NamedTuple

from ...history.database.session_index import is_top_level
from ..cards.surfaces import LOCAL
from ..host import hermes_home, is_gateway
from .senders import bound, sender_of_command, sender_of_turn

MOST_KEYS = 1_000
NOT_PEOPLE = ("subagent", "")
OWN_MACHINE = LOCAL | {"local"}  # a daemon names no surface to a slash command, only this platform


class Caller(NamedTuple):
    session_id: str
    is_local: bool  # the machine's own user, and not somebody in a chat


class Callers:
    def __init__(self) -> None:
        self._by_key: OrderedDict[str, Caller] = OrderedDict()
        self._surfaces: set[str] = set()
        self._latest = ""

    def saw_turn(self, session_id: str, surface: str) -> None:
        if surface not in NOT_PEOPLE:
            self._surfaces.add(surface)
            self._latest = session_id
        for key in filter(None, (bound("HERMES_SESSION_KEY"), sender_of_turn())):
            self._by_key.pop(key, None)
            self._by_key[key] = Caller(session_id, surface in LOCAL)
            if len(self._by_key) > MOST_KEYS:
                self._by_key.popitem(last=False)

    def saw_end(self, session_id: str) -> None:
        if session_id == self._latest:
            self._latest = ""

    def identify(self, session_id: str, session_key: str, surface: str, *, shared: bool) -> Caller:
        """The first three are what Hermes passed to the command, which only newer builds do.

        `shared` is whether the process is known to serve other people too.
        """
        if session_id:
            return Caller(session_id, surface in OWN_MACHINE)
        serves_chats = bool(self._surfaces - LOCAL) if self._surfaces else is_gateway()
        private = not serves_chats and not shared
        if sender := sender_of_command():
            return self._by_key.get(sender, Caller("", is_local=False))
        if key := session_key or bound("HERMES_SESSION_KEY"):
            known = self._by_key.get(key, Caller(key if private else "", private))
            return Caller(known.session_id, known.is_local or surface in OWN_MACHINE)
        if not private:
            return Caller("", surface in OWN_MACHINE)
        # The classic CLI names its session here after /new and /resume. But so does each subagent and review.
        named = os.environ.get("HERMES_SESSION_ID", "") if self._surfaces <= {"cli"} else ""
        switched = not self._latest or is_top_level(hermes_home(), named)
        return Caller(named if switched else self._latest, True)
