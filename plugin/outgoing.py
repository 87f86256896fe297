"""Requests on their way to the model. Hermes waits for all that happens here, so the examining is done meanwhile."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from ..detectors.engine.conversation import Conversation
from ..detectors.engine.observer import Observer
from ..detectors.engine.turn import REQUEST_HOOK, Turn
from .connection import Connection
from .host import hermes_home
from .meanwhile import Meanwhile
from .mending.inspector import inspect_gaps
from .mending.reminders import renew_pins
from .model.sheet import with_sheet
from .sessions.states import SessionState, States
from .side_channels import promise_stored_prompt, sent_prompt


class Route(NamedTuple):
    """All that a request needs, looked up once for its turn."""

    conversation: Conversation
    session: SessionState
    turn: Turn | None = None
    examine: Callable[[], None] | None = None  # on another thread


class Outgoing:
    def __init__(self, connection: Connection, observer: Observer, states: States) -> None:
        self._connection, self._observer, self._states = connection, observer, states
        self._meanwhile = Meanwhile()
        self.routes: dict[str, Route] = {}  # by turn

    def without_middleware(self, turn: Turn, request_hook: Mapping[str, Any]) -> None:
        if promise_stored_prompt(turn, request_hook) or self._has_gaps(turn):
            self._examiner_of(turn)()

    def begin(self, turn: Turn, session: SessionState) -> None:
        if turn.turn_id and self._connection.has_middleware:
            self.routes[turn.turn_id] = Route(turn.conversation, session, turn, self._examiner_of(turn))

    def end(self, turn: Turn) -> None:
        if (route := self.routes.get(turn.turn_id)) and route.turn is turn:
            del self.routes[turn.turn_id]

    def send(self, request: dict[str, Any], session_id: str, turn_id: str) -> tuple[dict[str, Any], Turn | None]:
        """Returns the request with the pins, and with the sheet where the prompt has no section of ours."""
        if not (route := self.routes.get(turn_id) or self._route_of(session_id, turn_id)):
            return request, None
        conversation, session, turn, examine = route
        if turn and examine:
            turn.unexamined.append(("llm_execution", partial(sent_prompt, request)))
            examine()
        if session.sheet and not self._connection.has_prompt_section:
            request = with_sheet(request, session.sheet)
        if session.mending.has_pins and not conversation.is_subagent:
            if turn:
                turn.take_request()  # now, because this may be the first request after a compaction
            renew_pins(session.mending, conversation, hermes_home(), session_id)
            request = with_sheet(request, session.mending.pinned) if session.mending.pinned else request
        return request, turn

    def _route_of(self, session_id: str, turn_id: str) -> Route | None:
        if not (conversation := self._observer.conversation(session_id)):
            return None
        session, turn = self._states.of_session(conversation), self._observer.open_turn(conversation)
        if turn and not (turn.turn_id and turn_id):
            return Route(conversation, session, turn, self._examiner_of(turn))
        return Route(conversation, session)  # a background fork's, which must keep the session's prompt

    def _examiner_of(self, turn: Turn) -> Callable[[], None]:
        return self._meanwhile.starter_of(partial(self._examine, turn))

    def _examine(self, turn: Turn) -> None:
        try:
            turn.take_request()
            if self._has_gaps(turn) and (state := self._states.turns.get(turn)):
                inspect_gaps(turn, state, is_waited_for=False)
        except Exception:
            self._connection.ignore_fault(REQUEST_HOOK)

    def _has_gaps(self, turn: Turn) -> bool:
        return bool(turn.findings or self._states.of_session(turn.conversation).open_gaps)
