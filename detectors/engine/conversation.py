"""What outlasts a turn: the outline of the messages, the view, and the trackers."""

import functools
import threading
from collections.abc import Callable
from typing import Any

from ...host.machine import Machine
from ..tracking.changes import Changes
from ..tracking.trackers.compactions import Compacted
from ..tracking.trackers.every import TRACKERS
from ..tracking.trackers.tracker import Tracker
from ..tracking.view.view import View
from .slow_work import SlowWork
from .unexplained import Witnesses

MOST_REPORTED = 500


class Conversation:
    """Older builds change the session id at each compaction; `id` stays the first one seen."""

    def __init__(self, first_session_id: str, machine: Machine, slow_work: SlowWork | None = None) -> None:
        self.id, self.machine, self.slow_work = first_session_id, machine, slow_work
        self.parent: Conversation | None = None
        self.is_subagent = False
        self.lock = threading.RLock()
        self.view = View(machine)
        self.changes = Changes()
        self.witnesses = Witnesses(machine)
        self.compactions = 0
        self.last_compaction: Compacted | None = None
        self.emptied_unseen: list[str] = []  # this turn's calls whose rows were stubs when a hook first showed them
        self._emptied_with_the_last: list[str] = []
        self.events: list[Any] = []  # that trackers have emitted, and no rule has read yet
        self._reported: set[tuple[str, str]] = set()
        self._readers: dict[str, list[Callable[..., None]]] = {}

    @functools.cached_property
    def trackers(self) -> list[Tracker]:
        return [tracker(self.machine, self.view, self.events.append) for tracker in TRACKERS]

    def readers_of(self, hook: str) -> list[Callable[..., None]]:
        if hook not in self._readers:
            self._readers[hook] = [getattr(tracker, hook) for tracker in self.trackers if hasattr(tracker, hook)]
        return self._readers[hook]

    def end_turn(self) -> None:
        self.changes.end_turn()
        self.witnesses.end_turn()
        self.emptied_unseen = []
        for tracker in self.trackers:
            tracker.begin_turn()

    def note_compaction(self, compaction: Compacted) -> None:
        """Stubs that come without a summary do not replace one that the model still has."""
        self.compactions += 1
        last, self._emptied_with_the_last = self.last_compaction, self.emptied_unseen
        self.last_compaction = compaction._replace(summary=compaction.summary or (last.summary if last else ""))

    def calls_last_compacted(self) -> set[str]:
        return {*(self.last_compaction.carriers if self.last_compaction else ()), *self._emptied_with_the_last}

    def is_news(self, rule_id: str, subject: str) -> bool:
        """True once a session."""
        is_news = (rule_id, subject) not in self._reported and len(self._reported) < MOST_REPORTED
        if is_news:
            self._reported.add((rule_id, subject))
        return is_news
