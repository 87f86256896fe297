"""The plugin while it runs: every hook arrives here."""

import contextlib
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from typing import Any

from ..base.errors import OffcutsError
from ..base.threads import in_background
from ..base.values import items, string, text_in
from ..detectors.engine.observer import Observer
from ..detectors.engine.turn import Turn
from ..detectors.policy import Outcome
from ..detectors.registry import all_rules
from ..host.channels import AT_EVERY_STEP
from .background import Chores
from .cards.card_sender import CardSender
from .cards.silence import is_silence
from .cards.surfaces import LOCAL
from .connection import Connection
from .host import HostMachine, hermes_home, toolsets
from .last_word import LastWord
from .mending.inspector import inspect_gaps
from .mending.replies import weigh_the_reply
from .mending.requests import OPENING
from .mending.turns import close_mending, with_the_message
from .model.notes import give_note
from .model.sheet import make_sheet
from .outgoing import Outgoing
from .running_build import RunningBuild
from .sessions.callers import Callers
from .sessions.late_hits import take_late_hits
from .sessions.states import States, TurnState
from .sessions.turn_hits import hits_in
from .side_channels import listen_to_the_log
from .store.hits import Hit
from .store.ledger import Ledger
from .store.ledger_writer import LedgerWriter
from .store.pins import has_any_pins
from .store.settings import settings_in_force
from .verify_process import AutoVerify

FAILURE_HOOKS = ("api_request_error", "log")
OWN_HOOKS = {"pre_llm_call", "transform_llm_output", "post_llm_call", *FAILURE_HOOKS}
DEAD_AFTER_SECONDS = 1.5  # of silence after a request has failed for good
FIRST_WRITE_SECONDS = 0.02
FINALIZE_SECONDS = 0.25
LEDGER_SECONDS = 5.0  # away from any turn
LATE_CHECK_SECONDS = 2.0  # after its turn; a slower check is left to the next turn


class Runtime:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.machine = HostMachine(connection.ctx)
        self.observer = Observer(all_rules().values(), self.machine, self._on_close, live=True)
        self.build = RunningBuild(self.observer.dispatcher)
        self.machine.is_measured = self.build.is_pinned
        self.chores = Chores()
        self.ledger = LedgerWriter(self.chores, self.observer.session_ids)
        self.states = States()
        self.jobs: dict[object, Any] = {}  # what /limits left running in the background
        self.callers = Callers()
        self._cards = CardSender(connection, self.build, self.machine, self.chores)
        self.outgoing = Outgoing(connection, self.observer, self.states)
        self._last_word = LastWord(connection)
        self._missed_the_prompt: set[str] = set()  # sessions
        self._has_settled_a_turn = False
        self._auto_verify = AutoVerify(self.build)
        self._stop_listening = listen_to_the_log(self._on_log_line)

    def on_hook(self, hook: str, payload: Mapping[str, Any], *, in_time: bool) -> Any:
        """A hook is not `in_time` if it came during the loading. Hermes has then gone on without our answer."""
        if hook in AT_EVERY_STEP:
            turn = self.observer.turn_of(payload)
            return turn and self.on_step(turn, hook, payload, in_time)
        if hook == "on_session_finalize":
            return self._finalize(string(payload.get("session_id")))
        if hook == "on_session_delete":
            return self._forget(payload)
        turn = self.observer.feed(hook, payload)
        if turn is None or hook not in OWN_HOOKS:
            return None
        with turn.lock:
            state = self._state_of(turn)
            if hook == "pre_llm_call":
                return self._begin(turn, state, payload, in_time=in_time)
            if hook == "transform_llm_output":
                state.silent = is_silence(reply := string(payload.get("response_text")))
                weigh_the_reply(state, reply)
                self._list_toolsets(turn, state)
                return self._transform(hook, payload, turn, state) if in_time else None
            if hook == "post_llm_call":
                self._list_toolsets(turn, state)
                reply = string(payload.get("assistant_response"))
                state.silent |= is_silence(reply)  # another plugin may have made it so
                weigh_the_reply(state, reply)
                self._cards.confirm(state, reply)
                # Not only at the end hook: by then a background review may have silenced standard error.
                self._cards.without_reply(turn, state)
            elif hook in FAILURE_HOOKS and turn.findings:
                self._watch_for_death(turn, state)
        return None

    def on_step(self, turn: Turn, hook: str, payload: Mapping[str, Any], in_time: bool = True) -> str | None:
        if hook == "pre_api_request":
            self.outgoing.announce(turn, payload)
            return None
        turn.feed(hook, payload)
        if turn.findings and hook == "transform_tool_result" and in_time and payload.get("session_id"):
            with turn.lock:
                return self._transform(hook, payload, turn, self._state_of(turn))
        return None

    def _on_log_line(self, payload: Mapping[str, Any]) -> None:
        if not self.connection.in_a_fork():
            self.connection.guarded("log", lambda: self.on_hook("log", payload, in_time=True))

    def sheet(self) -> str:
        home = hermes_home()
        settings = settings_in_force(home)
        return make_sheet(self.build.standings(home), settings, self.machine) if settings.sheet else ""

    def section(self, session: Any, *, in_time: bool) -> str:
        """Our part of the system prompt."""
        if not in_time and isinstance(session, Mapping):
            self._missed_the_prompt.add(string(session.get("session_id")))
        return self.sheet() if in_time else ""

    def hits_so_far(self, turn: Turn) -> list[Hit]:
        """Those of a turn that is still running, or has died."""
        with turn.lock:
            turn.take_request()
            turn.take_slow_findings()
            state = self._state_of(turn)
            hits = hits_in(turn, state, self.build.standings(state.home))
            for hit in hits:
                if state.card and hit.outcome == Outcome.DUE and hit.cause in state.card.causes:
                    hit.outcome = state.card.outcome_for(hit, state.card.outcome_so_far)
            return hits

    def finish(self, seconds: float) -> None:
        self._stop_listening()
        self.observer.close_all()
        self._cards.printer.flush()
        self.chores.wait(seconds)

    def _state_of(self, turn: Turn) -> TurnState:
        if (state := self.states.turns.get(turn)) is None:
            surface = self.connection.ask("session_surface") or turn.platform
            state = TurnState(self.states.of_session(turn.conversation), hermes_home(), surface)
            self.states.turns[turn] = state
        return state

    def _begin(
        self, turn: Turn, state: TurnState, payload: Mapping[str, Any], *, in_time: bool
    ) -> dict[str, str] | None:
        """Returns what is to go with the user's message."""
        session, connection = state.session, self.connection
        self.outgoing.begin(turn)
        message = text_in(payload.get("user_message"))
        state.message = "" if message.startswith(OPENING) else message
        if session.sheet is None:
            # Made once a session, so that the provider's cache of the prompt stays valid.
            session.sheet = self.sheet()
            has_a_place = connection.has_prompt_section or connection.has_middleware
            session.sheet_owed = bool(payload.get("is_first_turn")) and not has_a_place
            session.recalled = in_background(lambda: self._recall(turn.session_id, state))
            session.mending.has_pins = has_any_pins(state.home)
        if turn.session_id in self._missed_the_prompt:
            self._missed_the_prompt.discard(turn.session_id)
            session.sheet_owed = True
        additions = []
        if session.sheet_owed and session.sheet and in_time:
            session.sheet_owed = False
            additions.append(session.sheet)
        if not turn.conversation.is_subagent:
            self.callers.saw_turn(turn.session_id, state.surface)
            session.surface = state.surface
            self._cards.printer.flush()
            if in_time:
                standings = self.build.standings(state.home)
                additions += with_the_message(turn, state, standings, has_middleware=connection.has_middleware)
        return {"context": "\n\n".join(additions)} if additions else None

    def _list_toolsets(self, turn: Turn, state: TurnState) -> None:
        """As late as the first card allows, since MCP servers may connect in the background."""
        if not state.session.has_listed_toolsets and not turn.conversation.is_subagent:
            state.session.has_listed_toolsets = True
            if (names := toolsets()) is not None:
                turn.feed("tool_registry", {"toolsets": names})

    def _recall(self, session_id: str, state: TurnState) -> None:
        state.session.recall(self.ledger.read(state.home, session_id, LEDGER_SECONDS))
        ledger, lasting = (
            Ledger(state.home, LEDGER_SECONDS),
            [rule.id for rule in all_rules().values() if rule.one_card_ever],
        )
        with contextlib.suppress(OffcutsError):  # which the read above has put on record
            # In a chat, whoever writes next need not be the owner.
            state.session.take_over(
                ledger.for_the_owner() if state.surface in LOCAL else [], ledger.told_causes(lasting)
            )

    def _transform(self, hook: str, payload: Mapping[str, Any], turn: Turn, state: TurnState) -> str | None:
        if not self._last_word.can_speak(hook):
            return None
        if hook == "transform_tool_result":
            text = give_note(turn, state, string(payload.get("tool_call_id")), self.build.standings(state.home))
        else:  # a build that stores the changed reply also names its turn
            reply, is_stored = string(payload.get("response_text")), "turn_id" in payload
            text = self._cards.with_reply(turn, state, reply, is_stored=is_stored)
        return self._last_word.say(hook, payload, text) if text else None

    def _watch_for_death(self, turn: Turn, state: TurnState) -> None:
        """A turn that fails for good fires no further hook. Any hook that does come shows it to be alive."""
        hooks_seen = turn.hooks_seen

        def check() -> None:
            time.sleep(DEAD_AFTER_SECONDS)
            with turn.lock:
                alive = turn.hooks_seen != hooks_seen or self.observer.open_turn(turn.conversation) is not turn
                if not alive and any(finding.rule == "reply-failed" for finding in turn.findings):
                    self._cards.without_reply(turn, state)

        in_background(lambda: self.connection.guarded("a failed turn", check), "offcuts-idle")

    def _finalize(self, session_id: str) -> None:
        self.observer.close_all(session_id)
        self._cards.printer.flush()
        self.callers.saw_end(session_id)
        self.chores.wait(FINALIZE_SECONDS)  # some commands now exit without running `atexit`

    def _forget(self, payload: Mapping[str, Any]) -> None:
        if payload.get("reason") == "archive":
            return  # the transcript is kept
        deleted = set(map(string, [payload.get("session_id"), *items(payload.get("deleted_ids"))])) - {""}
        for session_id in deleted:
            self.observer.forget(session_id)
        home = hermes_home()
        self.chores.start(lambda: self.ledger.purge(home, LEDGER_SECONDS, deleted))

    def _on_close(self, turn: Turn) -> None:
        self.connection.guarded("the end of a turn", lambda: self._settle(turn))

    def _settle(self, turn: Turn) -> None:
        """The one place where a turn's hits join the session and the ledger."""
        self.outgoing.end(turn)
        self._last_word.forget(turn.session_id)
        with turn.lock:
            state = self._state_of(turn)
            state.session = self.states.of_session(turn.conversation)  # a subagent's parent may only now be known
            if turn.conversation.is_subagent:  # which gives no card, and so has not looked yet
                inspect_gaps(turn, state, is_waited_for=True)
            elif turn.ended:  # the oldest builds open a subagent's turn as if it were the user's
                self.callers.saw_turn(turn.session_id, state.surface)
            hits = hits_in(turn, state, self.build.standings(state.home)) if turn.findings else []
            # A turn found dead may be closed from another session's hook, where a post would go astray.
            if turn.ended or (state.surface == "cli" and not self.connection.can_post):
                self._cards.without_reply(turn, state, hits)
            if not turn.conversation.is_subagent:
                close_mending(turn, state, hits)
            del self.states.turns[turn]
        session, card, is_users = state.session, state.card, not turn.conversation.is_subagent
        with session.lock:
            late = [hit for hit in session.waiting if card and hit.cause in card.causes]
            due = [*(hit for hit in hits if hit.outcome == Outcome.DUE), *late]
            session.hits.extend(hits)
            session.record(due, card, outcome := card.outcome_so_far if card else Outcome.DUE)
            session.of_last_turn = {hit.id for hit in hits} if is_users else session.of_last_turn
        written = self.ledger.save(state.home, [*late, *hits])

        def amend(final: Outcome) -> None:
            if card and final != outcome:
                session.record(due, card, final)
                self.ledger.save(state.home, due)

        def log_late_hits(checks: Sequence[Future[Any]]) -> None:
            wait(checks, LATE_CHECK_SECONDS)
            with turn.lock:
                if not self.observer.open_turn(turn.conversation):  # which would take them itself
                    self.ledger.save(state.home, take_late_hits(turn, state, self.build.standings(state.home)))

        if (slow_work := turn.conversation.slow_work) and (checks := [each for _, each in slow_work.unfinished]):
            self.chores.start(lambda: self.connection.guarded("a late check", lambda: log_late_hits(checks)))
        if is_users and state.settings.auto_verify and self._auto_verify.is_due(state.home):
            self.chores.start(lambda: self._auto_verify.start(state.home))
        if card:
            card.outcome.add_done_callback(lambda posted: amend(posted.result()))
        # A process's first turn may be its only one, and a script may then be ended without any warning.
        if is_users and not self._has_settled_a_turn:
            self._has_settled_a_turn = True
            if written and (hits or late):
                wait([written], FIRST_WRITE_SECONDS)
