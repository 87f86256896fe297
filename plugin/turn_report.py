"""What the plugin makes of one turn: its hits, the notes it gave, and what is due on a card."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from ..conformance.standing import CARRIED, Standing
from ..detectors.findings import Finding, Told
from ..detectors.labels import printable
from ..detectors.policy import cause_of, told_of, why_no_card, worst_first
from ..detectors.registry import all_rules
from ..detectors.turn import Turn
from ..detectors.values import items, string
from . import notes
from .hits import NOTE_DISPLACED, NOTE_GIVEN, SHOWN, UNCONFIRMED, WAITING, Hit, name_hash
from .journal import SessionMemory, memory_of
from .settings import Settings, settings_in_force
from .surfaces import takes_cards

MOST_NAMES = 1_000


class TurnReport:
    def __init__(self, turn: Turn, home: Path, surface: str) -> None:
        self.turn, self.home, self.surface = turn, home, surface
        self.hooks_seen = 0
        self.card_given = self.post_failed = False
        self.overflow: list[Hit] = []  # counted on the card, without a bullet
        self.appended: tuple[str, list[Hit]] | None = None  # a card in the reply, not yet known to have survived
        self._hits: dict[Finding, Hit] = {}
        self._notes: dict[str, tuple[Finding, str]] = {}  # by cause

    @cached_property
    def settings(self) -> Settings:
        return settings_in_force(self.home)

    @property
    def memory(self) -> SessionMemory:
        return memory_of(self.turn.conversation)

    def noted_result(self, call_id: str, standings: Mapping[str, Standing]) -> str | None:
        """The call's result with a note in front, if one is due."""
        result = self.turn.result_of(call_id)
        if not result or not self.settings.notes or len(self._notes) >= notes.MOST_A_TURN:
            return None
        for finding in worst_first(finding for finding in self.turn.findings if finding.call_id == call_id):
            rule = all_rules()[finding.rule]
            untold = told_of(rule, finding.cut) is Told.NOBODY and not self._why_silent(finding, standings)
            if rule.note and untold and notes.takes_a_note(result):
                note = notes.clipped(rule.note(finding.cut))
                if (key := cause_of(finding) + note) not in self._notes:
                    self._notes[key] = finding, note
                    return notes.with_note(result.raw, note)
        return None

    def hits(self, standings: Mapping[str, Standing], carded: set[str]) -> list[Hit]:
        """A hit for each finding, worst first. Those whose outcome is `WAITING` are due on a card."""
        causes = set(carded)
        for finding in worst_first(self.turn.findings):
            hit = self._hits.get(finding) or self._hits.setdefault(finding, self._new_hit(finding))
            self._check_note(finding, hit)
            if hit.outcome not in (SHOWN, UNCONFIRMED):
                reason = why_no_card(all_rules()[finding.rule], finding, self.turn)
                reason = reason or self._why_silent(finding, standings) or self._why_not_here()
                hit.outcome = reason or ("same cause as another" if hit.cause in causes else WAITING)
            if hit.outcome == WAITING:
                causes.add(hit.cause)
        return [self._hits[finding] for finding in worst_first(self.turn.findings)]

    def count_reads(self) -> None:
        """So that `saw` can tell a file that arrived without a cut from one that was never read."""
        for row in self.turn.rows():
            if row.tool in ("read_file", "web_extract") and len(self.memory.reads) < MOST_NAMES:
                arguments = row.result.arguments
                subjects = filter(None, map(string, [arguments.get("path"), *items(arguments.get("urls"))]))
                self.memory.reads.update(() if row.result.failed else map(name_hash, subjects))

    def _new_hit(self, finding: Finding) -> Hit:
        rule, parent = all_rules()[finding.rule], self.turn.conversation.parent
        hit = Hit.of(finding, parent.id if parent else finding.session_id, told_of(rule, finding.cut))
        hit.rest = printable(rule.rest(finding), 600) if rule.rest else ""
        return hit

    def _check_note(self, finding: Finding, hit: Hit) -> None:
        """Hermes uses the first string that any plugin returns, so ours may have been dropped."""
        for noted, note in self._notes.values():
            if noted is finding:
                rows = [row.text for row in self.turn.rows() if row.result.call_id == finding.call_id]
                arrived = not rows or notes.note_entry(note) in rows[-1]
                hit.note, hit.note_chars = (NOTE_GIVEN, len(note)) if arrived else (NOTE_DISPLACED, 0)

    def _why_silent(self, finding: Finding, standings: Mapping[str, Standing]) -> str:
        standing = standings[finding.rule]
        if not standing.may_speak(strict=self.settings.strict):
            return "unchecked, and strict is on" if standing.name == CARRIED else f"the rule is {standing.name} here"
        return "muted" if finding.rule in self.settings.muted else ""

    def _why_not_here(self) -> str:
        return "" if takes_cards(self.surface, self.settings.cards) else "cards are off here"
