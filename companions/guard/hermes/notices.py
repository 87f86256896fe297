"""What a turn has to tell, in words for the user and for the model."""

import contextlib
import os
import threading
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..errors import GuardError
from ..keeping.journal import ASKED, CHANGED, KEPT, WARNED, Event, Journal
from ..keeping.store import Store
from . import api_server, chat, host
from .owner import Audience

MOST_TOLD = 5
NOT_RECORDED = "It is not recorded yet, since the guard's disk is full or read-only; mend that before you leave Hermes."
FOR_THE_MODEL = "Tell the user. Do not repair it yourself: the user can take it back with {} undo."
IN_A_SHELL = "hermes offcuts-guard"
AS_MEANT = "A snapshot is kept, in case the user wants it back."
UNDONE_SINCE = "The user has taken that back since."
FOR_A_GUEST = "Only this Hermes's owner can use `/guard`."
FOR_AN_API = "`/guard` does not work here, but in Hermes's own chats and its dashboard."
IF_LOCKED_OUT = " If this chat no longer knows you, run `hermes offcuts-guard undo {}` in a shell."
UNDO_FIRST = " Undo before that conversation goes on, or this Hermes may not store its next messages."
EARLIER = "Before this turn, here or elsewhere: "
OF_UNATTENDED_WORK = ", on work outside this chat"
NOT_APPROVED = (
    "If it was stopped and you want it done, ask again."
    " Where no question comes, as for a subagent's call, send `/guard allow` first."
)


@dataclass
class Turn:
    platform: str
    parent: str = ""
    began: float = field(default_factory=time.time)
    waiting: list[tuple[Event, Store]] = field(default_factory=list)
    appended: str = ""
    send: chat.Send | None = None
    audience: Audience = Audience.OWNER
    agent: Any = None  # of the API server, for its stream
    name: str = ""  # Hermes's own, where it has one
    overtaken: tuple[str, ...] = ()  # the names of that conversation's earlier turns, which may still be running
    thread: threading.Thread = field(default_factory=threading.current_thread)
    is_from_elsewhere: bool = False  # and is told in the home channel


class Note(NamedTuple):
    """For the model."""

    event: Event
    store: Store

    def text(self) -> str:
        event, history = self.event, Journal(self.store).history()
        way_back = FOR_THE_MODEL.format(IN_A_SHELL if event.needs_the_shell else "/guard")
        advice = NOT_RECORDED if not event.id else AS_MEANT if event.was_foreseen else way_back
        with contextlib.suppress(GuardError):
            if event.id and event.can_undo and next((undone for each, undone in history if each.id <= event.id), False):
                advice = UNDONE_SINCE
        return f"{event.text} {advice * event.can_undo}".strip()


def joined(notes: list[Note]) -> str:
    return " ".join(dict.fromkeys(each.text() for each in notes[-MOST_TOLD:]))


def card_of(turn: Turn) -> str:
    def line(event: Event, store: Store) -> str:
        if event.kind == ASKED:  # where nobody can be asked, Hermes denies it without a word
            return f"{event.text} {'It has changed nothing there. ' * bool(event.paths)}{NOT_APPROVED}"
        if event.kind in (CHANGED, KEPT) and event.can_undo:
            command = IN_A_SHELL if event.needs_the_shell or is_an_api else "/guard"
            way_back = f"`{command} undo {event.id}` takes it back." if event.id else NOT_RECORDED
            names = (os.path.basename(each.path) for each in event.changes if not each.is_only_of_the_mode)
            has_lost_its_users = turn.send and ".env" in names
            is_needed = bool(event.id and has_lost_its_users) and command == "/guard"
            is_urgent = bool(turn.send) and host.counts_what_it_has_stored() and _took_messages(event, store)
            return f"{event.text} {way_back}" + IF_LOCKED_OUT.format(event.id) * is_needed + UNDO_FIRST * is_urgent
        return event.text

    is_an_api = turn.platform == api_server.PLATFORM
    changed = {path for event, _ in turn.waiting if event.kind == CHANGED for path in event.paths}
    events = [(each, store) for each, store in turn.waiting if each.kind != ASKED or changed.isdisjoint(each.paths)]
    events.sort(key=lambda each: (each[0].kind != WARNED, each[0].kind != CHANGED))  # a warning is given only once
    since = 0 if turn.is_from_elsewhere else turn.began
    lines = list(dict.fromkeys(EARLIER * (each.at < since) + line(each, store) for each, store in events))
    more = [f"And {len(lines) - MOST_TOLD} more, in `/guard log`."] * (len(lines) > MOST_TOLD)
    card = "\n".join(
        [
            "Offcuts guard" + OF_UNATTENDED_WORK * turn.is_from_elsewhere,
            *(f"• {each}" for each in [*lines[:MOST_TOLD], *more]),
        ]
    )
    remark = FOR_AN_API if is_an_api else FOR_A_GUEST * (turn.audience is Audience.GUEST)
    return f"{card}\n{remark}" if remark and "`/guard" in card else card


def _took_messages(event: Event, store: Store) -> bool:
    with contextlib.suppress(GuardError, OSError):
        return any(each.messages for each in Journal(store).rows_of(event))
    return False
