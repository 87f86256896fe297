"""Rebuilds the view of a stored session: what its model would have after a resume."""

from collections.abc import Iterator
from dataclasses import replace

from ..base.values import string
from ..detectors.findings import Finding
from ..detectors.parsing.messages import row_size
from ..detectors.tracking.view.view import View
from ..host.machine import Machine
from .database.witnessed import calls_that_lost_text
from .playback import Playback
from .stored import Message, StoredSession


def view_of(session: StoredSession, playback: Playback, findings: list[Finding] | None = None) -> View:
    """`findings` is given each of the session's, whose gaps are those of this view."""
    kept: set[tuple[str, int]] = set()

    def noting_what_is_kept() -> Iterator[Message]:
        for message in session.messages:
            if message.get("role") == "tool" and message.get("in_context", True):
                kept.add((string(message.get("tool_call_id")), row_size(message)))
            yield message

    view = View(Machine())
    for turn in playback.turns(replace(session, messages=noting_what_is_kept()), whole_view=True):
        view = turn.conversation.view
        if findings is not None:
            findings += turn.findings
    view.keep_only(lambda call_id, chars: (call_id, chars) in kept)
    if playback.home:
        for call_id in calls_that_lost_text(playback.home, session.id, session.started_at, dict(kept)):
            view.doubt_call(call_id)
    return view
