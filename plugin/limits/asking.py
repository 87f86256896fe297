"""One use of /limits: who asks, in which profile, about which session."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...conformance.standing import Standing
from ...detectors.errors import OffcutsError
from ...detectors.registry import all_rules
from ...detectors.turn import Conversation
from ..callers import Caller
from ..hits import WAITING, Hit
from ..host import hermes_home
from ..journal import SessionMemory, memory_of

if TYPE_CHECKING:
    from ..runtime import Runtime


@dataclass
class Asking:
    runtime: "Runtime"
    caller: Caller
    command: str  # as the user types it
    home: Path = field(default_factory=hermes_home)

    @cached_property
    def standings(self) -> dict[str, Standing]:
        self.runtime.certification.wait()
        return self.runtime.certification.standings(self.home)

    @property
    def conversation(self) -> Conversation | None:
        return self.runtime.observer.conversation(self.caller.session_id) if self.caller.session_id else None

    @property
    def memory(self) -> SessionMemory | None:
        return memory_of(self.conversation) if self.conversation else None

    def own_session(self) -> str:
        """Empty if the machine's own user has not begun one."""
        if not self.caller.session_id and not self.caller.is_local:
            raise OffcutsError(
                "Hermes did not say which session this is, so none is shown. If you have sent a message in it, run "
                "`hermes limits` on the machine itself."
            )
        return self.caller.session_id

    def hits(self) -> list[Hit]:
        """Oldest first, with those of a turn that is still running or has died."""
        if not self.own_session():
            return []
        self.runtime.journal.purge(self.home)
        hits = self.runtime.journal.hits(self.home, self.caller.session_id, self.memory)
        if self.conversation and (turn := self.conversation.turn):
            with turn.lock:
                hits += self.runtime.courier.hits_of(self.runtime.report_of(turn))
        # A newer or older Offcuts may have logged a rule that this one lacks.
        return [hit for hit in hits if hit.rule in all_rules()]


def outcome_of(hit: Hit) -> str:
    return {
        "shown": "shown on a card",
        "followed up": "the model followed up",
        WAITING: "logged; no card delivered",
    }.get(hit.outcome, f"no card: {hit.outcome}")
