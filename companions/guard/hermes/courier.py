"""Carries a notice that no reply carries: to a chat, to the gateway's home channel, or to the terminal."""

import contextlib
import os
import sys
import threading
import time
from concurrent.futures import Future
from typing import Any

from ..keeping.journal import ASKED, CHANGED, KEPT, WARNED, Event, Journal
from ..keeping.store import Store
from . import chat, host
from .notices import Turn, card_of
from .owner import Audience

REPEAT_SECONDS = 3_600


class Courier:
    def __init__(self) -> None:
        self.on_their_way: set[int] = set()  # the events in a message that is being sent
        self._sent_home: dict[str, float] = {}  # when each text last was
        self._lock = threading.Lock()

    def send_home(self, waiting: list[tuple[Event, Store]]) -> None:
        """What no chat shows. A job may do the same every minute, so each text goes once an hour."""
        with self._lock:
            since = time.time() - REPEAT_SECONDS
            self._sent_home = {text: at for text, at in list(self._sent_home.items()) if at > since}
            news = [(event, store) for event, store in waiting if event.text not in self._sent_home]
            if news and (home := chat.home_channel()):
                self._sent_home |= {event.text: time.time() for event, _ in news}
                audience = Audience.OWNER_ALONE if home.is_the_owners else Audience.GUEST
                self.send(Turn(home.platform, waiting=news, audience=audience, is_from_elsewhere=True), home.send)
            elif news and host.runs_a_job_by_hand() and print_card(turn := Turn("cli", waiting=news)):
                mark_told(turn)

    def send(self, turn: Turn, send: chat.Send) -> None:
        """A message that interrupts a turn begins the next before this one has arrived."""

        def on_done(sent: Future[Any]) -> None:
            if _arrived(sent):
                mark_told(turn)
            else:
                for event, _ in turn.waiting:
                    self._sent_home.pop(event.text, None)
            self.on_their_way -= numbers

        sending, numbers = send(card_of(turn)), {event.id for event, _ in turn.waiting}
        self.on_their_way |= numbers
        sending.add_done_callback(on_done)


def print_card(turn: Turn) -> bool:
    """On standard error: under `-Q`, standard output is the answer itself."""
    with contextlib.suppress(OSError, ValueError):
        stream = sys.__stderr__ if getattr(sys.stderr, "name", "") == os.devnull else sys.stderr
        print(f"\n{card_of(turn)}", file=stream, flush=True)
        return True
    return False


def _arrived(sent: Future[Any]) -> bool:
    return not (sent.cancelled() or sent.exception()) and bool(sent.result().success)


def mark_told(turn: Turn) -> None:
    """A guest cannot undo a change, and nobody reads a worker's log, so the owner is still to learn of it."""
    for event, store in turn.waiting:
        if host.is_a_kanban_worker():
            Journal(store).leave_for_the_gateway(event) if event.kind in (ASKED, KEPT) else None
        elif turn.audience is not Audience.GUEST or event.kind not in (CHANGED, WARNED):
            Journal(store).mark_told(event)
