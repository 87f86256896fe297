"""One use of /limits: who asks, in which profile, about which session."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from ...base.errors import OffcutsError
from ...base.labels import printable
from ...detectors.engine.conversation import Conversation
from ...detectors.policy import Outcome
from ...detectors.registry import all_rules
from ...evidence.standing import Standing
from ..cards.card_text import Adviser, fix_for
from ..host import hermes_home
from ..runtime import Runtime
from ..sessions.callers import Caller
from ..sessions.states import SessionState
from ..store.hits import Hit
from ..store.ledger import Ledger
from ..store.unlogged import had_unlogged, last_unlogged

LEDGER_SECONDS = 0.25  # in a gateway, every chat waits while a slash command runs
OUTCOMES = {
    Outcome.SHOWN: "shown on a card",
    Outcome.FOLLOWED_UP: "the model followed up",
    Outcome.UNCONFIRMED: "on a card that was posted, but may not have been seen",
    Outcome.DUE: "logged; no card delivered",
    Outcome.IN_A_SUBAGENT: "no card: in a subagent",
    Outcome.FOR_THE_OWNER: "to be told in the next session",
    Outcome.MINOR: "no card: the turn did not seem to need it",
    Outcome.UNCHECKED: "no card: unchecked, and strict is on",
    Outcome.UNPROVED: "no card: its rule is {standing} on this Hermes",
    Outcome.MUTED: "no card: muted",
    Outcome.CARDS_OFF: "no card: cards are off here",
    Outcome.SAME_CAUSE: "no card: same cause as another",
    Outcome.CARD_FULL: "no card: the card was full",
}
ISOLATED = (
    "Hermes runs Offcuts in a process of its own (plugins.isolation is host). There it logs hits and answers this "
    "command, but gives no card and no note, and `hermes limits` does not exist."
)


@dataclass
class Asking:
    runtime: Runtime
    caller: Caller
    command: str  # as the user types it
    home: Path = field(default_factory=hermes_home)

    @cached_property
    def standings(self) -> dict[str, Standing]:
        return self.runtime.build.standings(self.home)

    @property
    def conversation(self) -> Conversation | None:
        return self.runtime.observer.conversation(self.caller.session_id) if self.caller.session_id else None

    @property
    def session(self) -> SessionState | None:
        return self.runtime.states.of_session(self.conversation) if self.conversation else None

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
        self.runtime.chores.wait(LEDGER_SECONDS)
        self.runtime.ledger.purge(self.home, LEDGER_SECONDS)
        logged = self.runtime.ledger.read(self.home, self.caller.session_id, LEDGER_SECONDS)
        newest = {hit.id: hit for hit in [*logged, *(self.session.hits if self.session else ())]}
        hits = sorted(newest.values(), key=lambda hit: hit.at)
        if self.conversation and (turn := self.runtime.observer.open_turn(self.conversation)):
            hits += self.runtime.hits_so_far(turn)
        taken = {hit.number for hit in hits}
        free = (number for number in itertools.count(1) if number not in taken)
        for hit in hits:  # those of an earlier process
            hit.number = hit.number or next(free)
        hits.sort(key=lambda hit: hit.number)
        # A newer or older Offcuts may have logged a rule that this one lacks.
        return [hit for hit in hits if hit.rule in all_rules()]

    def hit_numbered(self, words: Sequence[str]) -> Hit:
        wanted, hits = " ".join(words).strip("[]#"), self.hits()
        if hit := next((each for each in hits if str(each.number) == wanted), None):
            return hit
        known = f"its hits go up to {hits[-1].number}" if hits else "it has none"
        raise OffcutsError(f"this session has no hit {printable(wanted, 20)}; {known}.")

    def fix_for(self, hit: Hit) -> str:
        deletes_comments = partial(self.runtime.build.deletes_comments, self.home)
        return fix_for(
            hit, Adviser(self.standings, self.command, self.session.hits if self.session else (), deletes_comments)
        )

    def why_hits_may_be_missing(self, hits: Sequence[Hit]) -> str:
        """Empty if the log is whole, as far as can be known."""
        if fault := self.runtime.ledger.fault(self.home):
            return fault
        # In a shell, the session that could not be logged may be newer than any that the ledger knows.
        any_session = self.caller.is_local and not self.conversation
        since = hits[-1].at if hits else 0
        if had_unlogged(self.home, self.caller.session_id) or (any_session and last_unlogged(self.home) > since):
            return "the ledger could not be written earlier; the disk may have been full"
        try:
            if not hits and not self.conversation:
                Ledger(self.home, LEDGER_SECONDS).prove_writable()
        except OffcutsError as error:
            return str(error)
        return ""


def outcome_of(hit: Hit) -> str:
    return OUTCOMES[hit.outcome].format(standing=hit.standing)
