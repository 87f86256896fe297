"""Chooses when and how a turn's card is delivered, and keeps track of what was."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..conformance.standing import release_of
from ..detectors.machine import Machine
from ..detectors.policy import MOST_BULLETS
from .cards import render_card
from .certification import Certification
from .delivery import post_card, print_card
from .hits import SHOWN, UNCONFIRMED, WAITING, Hit
from .journal import Journal
from .surfaces import LOCAL, takes_cards
from .turn_report import TurnReport
from .unchecked import UncheckedNotice

if TYPE_CHECKING:
    from .registration import Registration

FIRST_TO_EDIT_A_STREAM = (0, 15)  # nothing but the version tells


class Courier:
    def __init__(
        self, registration: "Registration", certification: Certification, journal: Journal, machine: Machine
    ) -> None:
        self._registration, self._certification = registration, certification
        self._journal, self._machine = journal, machine
        self._notice = UncheckedNotice(certification)
        self._can_post = hasattr(registration.ctx, "post_message")

    def hits_of(self, report: TurnReport) -> list[Hit]:
        if not report.turn.findings:
            return []
        earlier = self._journal.hits(report.home, report.turn.session_id, None)
        carded = report.memory.carded | {hit.cause for hit in earlier if hit.outcome in (SHOWN, UNCONFIRMED)}
        return report.hits(self._certification.standings(report.home), carded)

    def with_reply(self, report: TurnReport, reply: str) -> str | None:
        """As the reply is finished: post the card, or return the reply with the card appended."""
        if self._prints(report):
            return None
        due = self._due(report, self.hits_of(report))
        if not (card := self._render(report, due, wrap=False)):
            return None
        if (self._can_post and self._post(report, card, due) != WAITING) or not self._may_append(report):
            return None
        report.appended = card, due
        return f"{reply}\n\n{card}"

    def confirm(self, report: TurnReport, final_reply: str) -> None:
        """Another plugin's version of the reply may have been used instead of ours."""
        if report.appended and report.appended[0] in final_reply:
            self._mark(report, report.appended[1], SHOWN)

    def without_reply(self, report: TurnReport, hits: Sequence[Hit]) -> None:
        """At the end of a turn, or once it seems to have died."""
        due = self._due(report, hits)
        if card := self._render(report, due, wrap=self._prints(report)):
            if self._prints(report):
                self._mark(report, due, print_card(card))
            elif self._can_post and not report.post_failed:
                self._post(report, card, due)

    def _due(self, report: TurnReport, hits: Sequence[Hit]) -> list[Hit]:
        if report.card_given or report.turn.conversation.is_subagent:
            return []
        due = [hit for hit in hits if hit.outcome == WAITING]
        if report.memory.waiting and takes_cards(report.surface, report.settings.cards):
            taken = {hit.cause for hit in due} | report.memory.carded
            due += [
                hit for hit in report.memory.waiting if hit.cause not in taken and hit.rule not in report.settings.muted
            ]
        return due

    def _render(self, report: TurnReport, due: Sequence[Hit], *, wrap: bool) -> str:
        """The card. A turn without one may carry the notice that this build is unchecked, or else nothing."""
        if not due:
            free = not report.card_given and not report.turn.conversation.is_subagent
            wanted = free and report.surface in LOCAL and report.settings.cards != "off"
            return self._notice.text(report.home, self._registration.command, wrap=wrap) if wanted else ""
        late = [hit for hit in due if any(hit is waiting for waiting in report.memory.waiting)]
        standings = self._certification.standings(report.home)
        return render_card(due, standings, self._registration.command, wrap=wrap, late=late)

    def _prints(self, report: TurnReport) -> bool:
        # Where Hermes can post, turns run in a daemon, and printing reaches only its log.
        return report.surface == "cli" and not self._can_post

    def _may_append(self, report: TurnReport) -> bool:
        if report.surface == "cli":
            return False  # it may be `-Q`, whose output is the reply itself
        if hasattr(self._registration.ctx, "register_middleware") and not self._registration.has_middleware:
            return False  # it could not be taken out of later requests
        too_old = (release_of(self._certification.version) or FIRST_TO_EDIT_A_STREAM) < FIRST_TO_EDIT_A_STREAM
        return not (too_old and report.surface not in LOCAL and self._machine.setting("streaming.enabled"))

    def _post(self, report: TurnReport, card: str, due: Sequence[Hit]) -> str:
        def on_late_outcome(outcome: str) -> None:
            with report.turn.lock:
                self._mark(report, due, outcome)
            self._journal.save(report.home, due)

        outcome = post_card(self._registration.ctx, card, on_late_outcome)
        report.post_failed = outcome == WAITING
        self._mark(report, due, outcome)
        return outcome

    def _mark(self, report: TurnReport, due: Sequence[Hit], outcome: str) -> None:
        report.card_given = outcome != WAITING
        if report.card_given and not due:
            self._notice.given(report.home)
        for hit in due[:MOST_BULLETS]:
            hit.outcome = outcome
            if report.card_given:
                report.memory.carded.add(hit.cause)
            else:
                report.memory.carded.discard(hit.cause)
        report.overflow = list(due[MOST_BULLETS:]) if report.card_given else []
