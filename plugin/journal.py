"""A session's hits: those that this process still remembers, over those in the ledger."""

import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from ..detectors.errors import OffcutsError
from ..detectors.turn import Conversation
from ..history.session_index import lineage
from .background import briefly
from .hits import Hit
from .ledger import Ledger

KEY = "offcuts"
MOST_REMEMBERED = 200
WRITE_SECONDS = READ_SECONDS = 0.25  # the most that a slow or locked ledger may cost a turn
PURGE_EVERY_SECONDS = 600


class SessionMemory:
    def __init__(self) -> None:
        self.hits: deque[Hit] = deque(maxlen=MOST_REMEMBERED)
        self.carded: set[str] = set()  # causes
        self.waiting: list[Hit] = []  # found too late for their own turn's card
        self.reads: Counter[str] = Counter()  # by name hash
        self.sheet: str | None = None


def memory_of(conversation: Conversation) -> SessionMemory:
    """A subagent's hits belong to the session that started it."""
    for _ in range(10):
        conversation = conversation.parent or conversation
    found: SessionMemory = conversation.memory.get(KEY) or conversation.memory.setdefault(KEY, SessionMemory())
    return found


class Journal:
    def __init__(self, live_sessions: Callable[[], Collection[str]]) -> None:
        self.fault = ""  # why the ledger last failed
        self._live_sessions = live_sessions
        self._purged: dict[Path, float] = {}

    def save(self, home: Path, hits: Sequence[Hit]) -> None:
        """Also purges, now and then, even where there is nothing to add."""
        purge_due = time.monotonic() - self._purged.get(home, -PURGE_EVERY_SECONDS) >= PURGE_EVERY_SECONDS
        if purge_due:
            self._purged[home] = time.monotonic()

        def write() -> None:
            if hits:
                self._attempt(lambda: Ledger(home).save(hits))
            if purge_due:
                self.purge(home, patience=60)

        if hits or purge_due:
            briefly(write, WRITE_SECONDS)

    def purge(self, home: Path, patience: float = 1) -> None:
        self._attempt(lambda: Ledger(home, patience).purge(keep=self._live_sessions()))

    def hits(self, home: Path, session_id: str, memory: SessionMemory | None) -> list[Hit]:
        found: dict[str, Hit] = {}
        ledger = Ledger(home, READ_SECONDS)
        if ledger.path.exists():
            self._attempt(lambda: found.update({hit.id: hit for hit in ledger.hits(lineage(home, session_id))}))
        found |= {hit.id: hit for hit in list(memory.hits)} if memory else {}
        return sorted(found.values(), key=lambda hit: hit.at)

    def _attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except OffcutsError as error:
            self.fault = str(error)
