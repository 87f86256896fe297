"""Gets the system prompt where no hook carries it. The work waits until the request is on its way."""

from collections.abc import Mapping
from typing import Any

from ..detectors.engine.turn import Turn
from ..detectors.tracking.trackers.prompts import prompt_in
from ..history.database.session_index import stored_prompt
from ..host.wires import prompt_of
from .host import hermes_home


def promise_sent_prompt(turn: Turn, request: Mapping[str, Any]) -> None:
    if prompt := prompt_of(request):
        turn.promise("llm_execution", lambda: {"system_prompt": prompt})


def promise_stored_prompt(turn: Turn, request_hook: Mapping[str, Any]) -> bool:
    """Once a turn, and again after a compaction, which on these builds opens a session with a prompt of its own."""
    session_id = turn.session_id
    if turn.prompt_asked_of == session_id:
        return False
    turn.prompt_asked_of = session_id
    if prompt_in(request_hook):
        return False
    home = hermes_home()
    turn.promise("stored_prompt", lambda: {"system_prompt": stored_prompt(home, session_id)})
    return True
