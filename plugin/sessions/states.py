"""What the plugin keeps for each turn and each session, beside what the detectors keep."""

import threading
import time
from collections import deque
from collections.abc import Collection, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

from ...detectors.engine.conversation import Conversation
from ...detectors.engine.turn import Turn
from ...detectors.findings import Finding
from ...detectors.policy import MOST_BULLETS, Outcome
from ..store.hits import IN_A_JOB, Hit
from ..store.settings import Settings, settings_in_force

MOST_REMEMBERED, MOST_WAITING = 200, 20
DEEPEST_SUBAGENT = 10


@dataclass
class Card:
    text: str
    causes: list[str]  # of the hits that it counts, in its order; none for the notice of an unchecked build
    outcome: Future[Outcome] = field(default_factory=Future)

    @property
    def outcome_so_far(self) -> Outcome:
        return self.outcome.result() if self.outcome.done() else Outcome.UNCONFIRMED

    def outcome_for(self, hit: Hit, outcome: Outcome) -> Outcome:
        has_a_bullet = hit.cause in self.causes[:MOST_BULLETS]
        return outcome if has_a_bullet or outcome == Outcome.DUE else Outcome.CARD_FULL


class SessionState:
    def __init__(self) -> None:
        self.hits: deque[Hit] = deque(maxlen=MOST_REMEMBERED)
        self.carded: set[str] = set()  # causes
        self.waiting: list[Hit] = []  # due on a card that their own turn could not give
        self.of_last_turn: set[str] = set()  # ids
        self.recalled: Future[None] | None = None  # done once `recall` has run
        self.surface = ""  # of the user's newest turn
        self.post_failed = self.has_listed_toolsets = False
        self.sheet: str | None = None
        self.sheet_owed = False  # it is to go with the next message
        self.lock = threading.RLock()

    def recall(self, logged: Sequence[Hit]) -> None:
        """Take up what an earlier process logged for this session."""
        with self.lock:
            known = {hit.id for hit in self.hits}
            self.carded = self.carded | {
                hit.cause for hit in logged if hit.outcome in (Outcome.SHOWN, Outcome.UNCONFIRMED)
            }
            waiting = [hit for hit in logged if hit.outcome == Outcome.DUE and hit.id not in known][-MOST_WAITING:]
            self.hits.extend(waiting)
            self.waiting = [*self.waiting, *reversed(waiting)]

    def take_over(self, from_jobs: Sequence[Hit], told_for_good: Collection[str]) -> None:
        """Take up what scheduled jobs lost, and the causes that get only one card in all sessions."""
        with self.lock:
            self.carded = self.carded | set(told_for_good)
            for hit in (untold := from_jobs[-MOST_WAITING:]):
                hit.origin = IN_A_JOB
            self.hits.extend(untold)
            self.waiting = [*self.waiting, *untold]

    def record(self, hits: Sequence[Hit], card: Card | None, outcome: Outcome) -> None:
        """What became of hits that were due on a card. A slow post makes this happen a second time."""
        with self.lock:
            for hit in hits:
                hit.outcome = card.outcome_for(hit, outcome) if card and hit.cause in card.causes else Outcome.DUE
            ids, waiting = {hit.id for hit in hits}, [hit for hit in hits if hit.outcome == Outcome.DUE]
            given = {hit.cause for hit in hits if hit.outcome in (Outcome.SHOWN, Outcome.UNCONFIRMED)}
            self.carded = self.carded - {hit.cause for hit in waiting} | given
            others = [hit for hit in self.waiting if hit.id not in ids]
            self.waiting = [hit for hit in [*waiting, *others] if hit.cause not in self.carded][:MOST_WAITING]


@dataclass
class TurnState:
    session: SessionState
    home: Path
    surface: str
    began: float = field(default_factory=time.time)
    silent: bool = False  # the model chose to say nothing
    waited_for_ledger: bool = False
    notes: dict[str, tuple[Finding, str]] = field(default_factory=dict)  # by cause and text
    hits: dict[Finding, Hit] = field(default_factory=dict)  # made once, for the card and for the ledger
    appended: Card | None = None  # in the reply, and not yet known to have survived
    card: Card | None = None  # given, or on its way

    @cached_property
    def settings(self) -> Settings:
        return settings_in_force(self.home)


class States:
    """No state refers to its key, so each goes when the observer lets go of its turn or conversation."""

    def __init__(self) -> None:
        self.turns: WeakKeyDictionary[Turn, TurnState] = WeakKeyDictionary()
        self._sessions: WeakKeyDictionary[Conversation, SessionState] = WeakKeyDictionary()

    def of_session(self, conversation: Conversation) -> SessionState:
        """A subagent's hits belong to the session that started it."""
        for _ in range(DEEPEST_SUBAGENT):
            conversation = conversation.parent or conversation
        return self._sessions.get(conversation) or self._sessions.setdefault(conversation, SessionState())
