"""Requests on their way to the model. Hermes waits for all that happens here, so the examining is done meanwhile."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ..detectors.engine.observer import Observer
from ..detectors.engine.turn import REQUEST_HOOK, Turn
from .connection import Connection
from .host import hermes_home
from .meanwhile import Meanwhile
from .mending.inspector import inspect_gaps
from .mending.reminders import renew_pins
from .model.sheet import with_sheet
from .sessions.states import States
from .side_channels import promise_stored_prompt, sent_prompt


class Outgoing:
    def __init__(self, connection: Connection, observer: Observer, states: States) -> None:
        self._connection, self._observer, self._states = connection, observer, states
        self._meanwhile = Meanwhile()

    def without_middleware(self, turn: Turn, request_hook: Mapping[str, Any]) -> None:
        if promise_stored_prompt(turn, request_hook) or self._has_gaps(turn):
            self._meanwhile.do(partial(self._examine, turn))

    def send(self, request: dict[str, Any], session_id: str, turn_id: str) -> tuple[dict[str, Any], Turn | None]:
        """Returns the request with the pins, and with the sheet where the prompt has no section of ours."""
        if turn := self._observer.turns_by_id.get(turn_id):
            conversation = turn.conversation
        elif known := self._observer.conversation(session_id):
            conversation, turn = known, self._observer.open_turn(known)
            turn = None if turn and turn.turn_id and turn_id else turn  # a background fork's request
        else:
            return request, None
        if turn:
            turn.unexamined.append(("llm_execution", partial(sent_prompt, request)))
            self._meanwhile.do(partial(self._examine, turn))
        session = self._states.of_session(conversation)
        if session.sheet and not self._connection.has_prompt_section:
            request = with_sheet(request, session.sheet)
        if session.mending.has_pins and not conversation.is_subagent:
            if turn:
                turn.take_request()  # now, because this may be the first request after a compaction
            renew_pins(session.mending, conversation, hermes_home(), session_id)
            request = with_sheet(request, session.mending.pinned) if session.mending.pinned else request
        return request, turn

    def _examine(self, turn: Turn) -> None:
        try:
            turn.take_request()
            if self._has_gaps(turn) and (state := self._states.turns.get(turn)):
                inspect_gaps(turn, state, is_waited_for=False)
        except Exception:
            self._connection.ignore_fault(REQUEST_HOOK)

    def _has_gaps(self, turn: Turn) -> bool:
        return bool(turn.findings or self._states.of_session(turn.conversation).open_gaps)
