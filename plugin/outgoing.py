"""Requests on their way to the model. Hermes waits for all that happens here, so the examining is done meanwhile."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..base.values import mapping
from ..detectors.engine.conversation import Conversation
from ..detectors.engine.observer import Observer
from ..detectors.engine.turn import REQUEST_HOOK, Turn
from .connection import Connection
from .frozen_parts import FrozenParts
from .host import hermes_home
from .meanwhile import Job, Meanwhile
from .mending.inspector import inspect_gaps
from .mending.reminders import renew_pins
from .model.sheet import with_sheet
from .sessions.states import SessionState, States
from .side_channels import promise_stored_prompt, sent_prompt


@dataclass(slots=True)
class Route:
    """All that a request needs, looked up once for its turn. A background fork's has no turn."""

    conversation: Conversation
    session: SessionState
    turn: Turn | None = None
    examine: Job | None = None  # on another thread
    parts: FrozenParts = field(default_factory=FrozenParts)


class Outgoing:
    def __init__(self, connection: Connection, observer: Observer, states: States) -> None:
        self._connection, self._observer, self._states = connection, observer, states
        self._routes: dict[Turn | None, Route] = {}
        self._meanwhile = Meanwhile()

    def begin(self, turn: Turn) -> None:
        self._routes[turn] = self._new_route(turn)

    def end(self, turn: Turn) -> None:
        self._routes.pop(turn, None)
        if (state := self._states.turns.get(turn)) and state.inspections:
            self._meanwhile.let_go_of([*state.inspections.values(), state.other_results])

    def announce(self, turn: Turn, request_hook: Mapping[str, Any]) -> None:
        turn.hooks_seen += 1
        if self._connection.has_middleware:
            turn.unexamined.append((REQUEST_HOOK, mapping, request_hook))
            return
        route = self._routes.get(turn) or self._new_route(turn)
        turn.unexamined.append((REQUEST_HOOK, route.parts.reader_of(request_hook), request_hook))
        promise_stored_prompt(turn, request_hook)
        self._meanwhile.start(route.examine)

    def send(self, request: dict[str, Any], session_id: str, turn_id: str) -> tuple[dict[str, Any], Turn | None]:
        """Returns the request with the pins, and with the sheet where the prompt has no section of ours."""
        if not (route := self._routes.get(self._observer.by_id.get(turn_id)) or self._route_of(session_id, turn_id)):
            return request, None
        session, turn = route.session, route.turn
        if turn:
            turn.unexamined.append(("llm_execution", sent_prompt, request))
            self._meanwhile.start(route.examine)
        if session.sheet and not self._connection.has_prompt_section:
            request = with_sheet(request, session.sheet)
        if session.mending.has_pins and not route.conversation.is_subagent:
            if turn:
                turn.take_request()  # now, because this may be the first request after a compaction
            renew_pins(session.mending, route.conversation, hermes_home(), session_id)
            request = with_sheet(request, session.mending.pinned) if session.mending.pinned else request
        return request, turn

    def _route_of(self, session_id: str, turn_id: str) -> Route | None:
        if not (conversation := self._observer.conversation(session_id)):
            return None
        turn = self._observer.open_turn(conversation)
        if turn and not (turn.turn_id and turn_id):
            return self._routes.get(turn) or self._new_route(turn)
        return Route(conversation, self._states.of_session(conversation))  # a fork must keep the session's prompt

    def _new_route(self, turn: Turn) -> Route:
        self._meanwhile.prepare()
        examine = Meanwhile.job_of(partial(self._examine, turn))
        return Route(turn.conversation, self._states.of_session(turn.conversation), turn, examine)

    def _examine(self, turn: Turn) -> None:
        try:
            turn.take_request()
            if self._has_gaps(turn) and (state := self._states.turns.get(turn)):
                inspect_gaps(turn, state, is_waited_for=False)
        except Exception:
            self._connection.ignore_fault(REQUEST_HOOK)

    def _has_gaps(self, turn: Turn) -> bool:
        return bool(turn.findings or self._states.of_session(turn.conversation).open_gaps)
