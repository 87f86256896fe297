"""What the plugin keeps for each turn and each session, beside what the detectors keep."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

from ...detectors.engine.conversation import Conversation
from ...detectors.engine.turn import Turn
from ...detectors.findings import Finding
from ...detectors.gaps.inspection import Inspection
from ...detectors.gaps.missing_text import Place
from ...detectors.gaps.question import Question, question_in
from ...detectors.gaps.word_index import WordIndex
from ...detectors.policy import MOST_BULLETS, Outcome
from ..mending.state import Mending
from ..store.hits import IN_A_JOB, Hit
from ..store.settings import Settings, settings_in_force

MOST_REMEMBERED, MOST_WAITING, MOST_OPEN = 200, 20, 10
DEEPEST_SUBAGENT = 10


@dataclass
class Card:
    text: str
    causes: list[str]  # of the hits that it counts, in its order; none for a notice
    outcome: Future[Outcome] = field(default_factory=Future)
    on_given: Callable[[], None] = lambda: None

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
        self.carded_lines: set[tuple[str, int]] = set()  # a lasting cause, and the line that its card named
        self.waiting: list[Hit] = []  # due on a card that their own turn could not give
        self.open_gaps: deque[Hit] = deque(maxlen=MOST_OPEN)  # which a later question may be about
        self.on_the_last_card: Hit | None = None  # its first
        self.numbered = 0  # hits so far
        self.mending = Mending()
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
            for number, hit in enumerate(logged, 1):
                hit.number = number
            self.numbered = max(self.numbered, len(logged))
            self.carded = self.carded | {
                hit.lasting_cause for hit in logged if hit.outcome in (Outcome.SHOWN, Outcome.UNCONFIRMED)
            }
            waiting = [hit for hit in logged if hit.outcome == Outcome.DUE and hit.id not in known][-MOST_WAITING:]
            self.hits.extend(waiting)
            self.waiting = [*self.waiting, *reversed(waiting)]

    def take_over(self, from_jobs: Sequence[Hit], told_for_good: Collection[str]) -> None:
        """Take up what scheduled jobs lost, and the causes that get only one card in all sessions."""
        with self.lock:
            self.carded = self.carded | set(told_for_good)
            for hit in (untold := from_jobs[-MOST_WAITING:]):
                hit.origin, hit.number = IN_A_JOB, self.next_number()
            self.hits.extend(untold)
            self.waiting = [*self.waiting, *untold]

    def next_number(self) -> int:
        with self.lock:
            self.numbered += 1
            return self.numbered

    def record(self, hits: Sequence[Hit], card: Card | None, outcome: Outcome) -> None:
        """What became of hits that were due on a card. A slow post makes this happen a second time."""
        with self.lock:
            for hit in hits:
                hit.outcome = card.outcome_for(hit, outcome) if card and hit.cause in card.causes else Outcome.DUE
            ids, waiting = {hit.id for hit in hits}, [hit for hit in hits if hit.outcome == Outcome.DUE]
            told = [hit for hit in hits if hit.outcome in (Outcome.SHOWN, Outcome.UNCONFIRMED)]
            self.on_the_last_card = (
                min(told, key=lambda hit: card.causes.index(hit.cause)) if card and told else self.on_the_last_card
            )
            self.carded_lines |= {(hit.lasting_cause, hit.line) for hit in told if hit.line}
            given = {cause for hit in told for cause in (hit.cause, hit.lasting_cause)}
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
    message: str = ""  # the user's
    reminded: Sequence[Finding] = ()  # lost skills of which the model was told as the turn began
    looked_at: dict[Finding, Place] = field(default_factory=dict)
    inspections: dict[Finding, Inspection | None] = field(default_factory=dict)
    other_results: dict[str, WordIndex] = field(default_factory=dict)  # by call, while a source is indexed too
    has_weighed_the_reply: bool = False

    @cached_property
    def question(self) -> Question:
        return question_in(self.message)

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
        depth = 0
        while conversation.parent and (depth := depth + 1) <= DEEPEST_SUBAGENT:
            conversation = conversation.parent
        return self._sessions.get(conversation) or self._sessions.setdefault(conversation, SessionState())
