"""Chooses when and how a turn's card is given. What became of it is left in the turn's state."""

from collections.abc import Sequence
from concurrent.futures import wait
from functools import partial

from ...detectors.engine.turn import Turn
from ...detectors.policy import Outcome
from ...evidence.standing import release_of
from ...host.machine import Machine
from ..background import Chores
from ..connection import Connection
from ..mending.inspector import inspect_gaps
from ..running_build import RunningBuild
from ..sessions.states import Card, TurnState
from ..sessions.turn_hits import hits_in, of_rule, reopen_earlier_hits
from ..store.hits import IN_A_SUBAGENT, Hit
from .card_routes import Printer, post_card
from .card_text import Adviser, as_one_row, render_card
from .inert import inert
from .surfaces import LOCAL, takes_cards
from .unchecked import UncheckedNotice

FIRST_TO_EDIT_A_STREAM = (0, 15)  # nothing but the version tells
RECALL_SECONDS = 0.004  # the ledger has had the whole turn to say which causes had a card before


class CardSender:
    def __init__(self, connection: Connection, build: RunningBuild, machine: Machine, chores: Chores) -> None:
        self._connection, self._build, self._machine, self._chores = connection, build, machine, chores
        self._notice = UncheckedNotice(build)
        self.printer = Printer()

    def with_reply(self, turn: Turn, state: TurnState, reply: str, *, is_stored: bool) -> str | None:
        """The reply with the card appended, where that is the way to give it."""
        if not self._is_open(turn, state) or not self._appends(state, is_stored=is_stored):
            return None
        state.appended = self._card(turn, state, None)
        return f"{reply}\n\n{state.appended.text}" if state.appended else None

    def confirm(self, state: TurnState, final_reply: str) -> None:
        """Another plugin's version of the reply may have been used instead of ours."""
        if state.appended and not state.card and state.appended.text in final_reply:
            state.card = state.appended
            self._record(state, state.card, Outcome.SHOWN)

    def without_reply(self, turn: Turn, state: TurnState, hits: Sequence[Hit] | None = None) -> None:
        """Once the reply is final, or the turn seems to have died. `hits` saves working them out again."""
        prints = self._prints(state)
        if not (prints or self._posts(state)) or not self._is_open(turn, state):
            return
        if not (card := self._card(turn, state, hits)):
            return
        if not prints:
            state.card = card
            self._chores.start(lambda: self._post(state, card))
        elif self.printer.print(card.text) == Outcome.SHOWN:
            state.card = card
            self._record(state, card, Outcome.SHOWN)

    def _is_open(self, turn: Turn, state: TurnState) -> bool:
        # A terminal shows the marker of silence like any other reply.
        silent = state.silent and not self._prints(state)
        wanted = not silent and takes_cards(state.surface, state.settings.cards)
        return wanted and not state.card and not turn.conversation.is_subagent

    def _prints(self, state: TurnState) -> bool:
        # In a daemon or an isolated host, printing reaches only a log.
        return state.surface == "cli" and not self._connection.can_post and not self._connection.is_isolated

    def _posts(self, state: TurnState) -> bool:
        # The CLI of a single query may be a quiet one, which drops posts.
        return self._connection.can_post and self._connection.ask("session_source") != "oneshot"

    def _appends(self, state: TurnState, *, is_stored: bool) -> bool:
        connection = self._connection
        if state.surface == "cli":
            return False  # it may be `-Q`, whose output is the reply itself
        if (is_stored or connection.stores_cards) and not (connection.stores_cards and connection.has_middleware):
            return False  # it could not be taken out of later requests
        if state.surface in LOCAL:
            return True
        if connection.can_post and not state.session.post_failed:
            return False
        too_old = (release_of(self._build.version) or FIRST_TO_EDIT_A_STREAM) < FIRST_TO_EDIT_A_STREAM
        return not (too_old and self._machine.setting("streaming.enabled"))

    def _card(self, turn: Turn, state: TurnState, hits: Sequence[Hit] | None) -> Card | None:
        """A turn without hits to show may carry the notice that this build is unchecked."""
        session, wrap = state.session, self._prints(state)
        if turn.findings and session.recalled and not state.waited_for_ledger:
            state.waited_for_ledger = True
            wait([session.recalled], RECALL_SECONDS)
        standings = self._build.standings(state.home)
        if hits is None:
            inspect_gaps(turn, state, is_waited_for=True)
        reopen_earlier_hits(turn, state)
        news = session.mending.news(turn.conversation)
        found = hits_in(turn, state, standings, only_due=True) if hits is None else hits
        due = {hit.cause: hit for hit in found if hit.outcome == Outcome.DUE and hit.cause not in session.carded}
        late = {
            hit.cause: hit
            for hit in session.waiting
            if hit.cause not in due and hit.cause not in session.carded
            if hit.rule in standings and not of_rule(hit.rule, state.settings, standings).silenced_by
        }
        if not due and not late and not news:
            wanted = state.surface in LOCAL and self._notice.is_due(state.home)
            notice = self._notice.text(self._connection.command, wrap=wrap) if wanted else ""
            return Card(notice, [], on_given=lambda: self._notice.given(state.home)) if notice else None
        earlier = {hit.id for hit in late.values() if hit.origin != IN_A_SUBAGENT or hit.at < state.began}
        when = _when(bool(due) or len(earlier) < len(late), earlier, session.of_last_turn)
        shown = sorted((due | late).values(), key=lambda hit: not hit.matters)
        deletes_comments = partial(self._build.deletes_comments, state.home)
        adviser = Adviser(standings, self._connection.command, [*session.hits, *shown], deletes_comments)
        text = render_card(shown, adviser, when, news, wrap=wrap)
        return Card(text if state.surface in LOCAL else inert(text), [hit.cause for hit in shown])

    def _post(self, state: TurnState, card: Card) -> None:
        # The TUI draws a post as one status row, and Desktop as a toast.
        text = as_one_row(card.text) if state.surface in LOCAL - {"cli"} else card.text
        outcome = post_card(self._connection.ctx, text, state.surface)
        state.session.post_failed = outcome == Outcome.DUE
        self._record(state, card, outcome)

    def _record(self, state: TurnState, card: Card, outcome: Outcome) -> None:
        if outcome != Outcome.DUE:
            card.on_given()
        card.outcome.set_result(outcome)


def _when(of_this_turn: bool, late: set[str], of_last_turn: set[str]) -> str:
    if not late:
        return "this turn"
    if late <= of_last_turn:
        return "this turn and the last" if of_this_turn else "last turn"
    return "this turn and earlier" if of_this_turn else "earlier"
