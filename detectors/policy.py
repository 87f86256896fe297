"""Which findings get a card. The plugin and the history report share it."""

import enum
from collections.abc import Iterable
from typing import NamedTuple

from .findings import Cut, Finding, Told
from .rule import Rule
from .tracking.view.sources import Kind

MOST_BULLETS = 3
OUTPUTS = (Kind.COMMAND, Kind.SCRIPT, Kind.RESULT)


class Outcome(enum.StrEnum):
    """What became of a finding. The ledger stores these values."""

    # `decide` gives one of these.
    FOLLOWED_UP = "followed_up"
    IN_A_SUBAGENT = "in_a_subagent"
    MINOR = "minor"
    UNCHECKED = "unchecked"
    UNPROVED = "unproved"
    MUTED = "muted"
    CARDS_OFF = "cards_off"
    SAME_CAUSE = "same_cause"
    FOR_THE_OWNER = "for_the_owner"  # due in the owner's next session
    DUE = "due"
    # A finding that was due becomes one of these.
    SHOWN = "shown"
    UNCONFIRMED = "unconfirmed"
    CARD_FULL = "card_full"


class Circumstances(NamedTuple):
    """All that bears on a finding's outcome, besides its rule and its numbers."""

    followed_up: bool = False
    in_a_stray_subagent: bool = False  # one whose parent is not known
    proved_here: bool = True
    proved_elsewhere: bool = False
    strict: bool = False
    muted: bool = False
    cards_here: bool = True
    cause_had_a_card: bool = False
    in_a_scheduled_job: bool = False
    hides_warnings: bool = False  # as `hermes chat -Q` does
    matters: bool = False  # what the turn is about is still missing, or the user asked for all of it

    @property
    def silenced_by(self) -> Outcome | None:
        """Why the rule gives neither cards nor notes, if it does not."""
        if not self.proved_here and (self.strict or not self.proved_elsewhere):
            return Outcome.UNCHECKED if self.proved_elsewhere else Outcome.UNPROVED
        return Outcome.MUTED if self.muted else None


def decide(rule: Rule, cut: Cut, circumstances: Circumstances) -> Outcome:
    """A card is due if what is still missing matters, by its kind or to this turn. The first reason wins."""
    if circumstances.followed_up and not circumstances.matters:
        return Outcome.FOLLOWED_UP
    if circumstances.in_a_stray_subagent:
        return Outcome.IN_A_SUBAGENT
    is_unheard = rule.card_unless_warned and circumstances.hides_warnings
    if not (circumstances.matters or is_unheard or rule.deserves_card(cut)):
        return Outcome.MINOR
    if silenced := circumstances.silenced_by:
        return silenced
    if not circumstances.cards_here:
        return Outcome.CARDS_OFF
    if circumstances.cause_had_a_card:
        return Outcome.SAME_CAUSE
    return Outcome.FOR_THE_OWNER if circumstances.in_a_scheduled_job else Outcome.DUE


def told_of(rule: Rule, cut: Cut) -> Told:
    return cut.told or rule.told


def fix_of(rule: Rule, cut: Cut) -> str:
    return rule.fix_for(cut) if rule.fix_for else rule.fix


def cause_of(finding: Finding) -> str:
    """Two findings with one cause get one card in a session: the same limit, in the same way, on the same source."""
    if finding.cut.suspects:  # a plugin that shortens one result shortens them all
        return "\0".join((finding.rule, *finding.cut.suspects))
    name = next((gap.source.name for gap in finding.gaps if gap.source.name.kind in OUTPUTS), ())
    return "\0".join((finding.rule, finding.cut.unit, finding.cut.place or finding.cut.subject or "".join(name)))


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Certain before possible, then by the share that was lost."""

    def rank(finding: Finding) -> tuple[bool, float]:
        cut = finding.cut
        return not cut.certain, (cut.seen or 0) / cut.total if cut.total else 0.5

    return sorted(findings, key=rank)
