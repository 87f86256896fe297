"""Plays stored messages through the observer, turn by turn, as the hooks that Hermes would have called."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..detectors.machine import Disk
from ..detectors.observer import Observer
from ..detectors.rule import Rule
from ..detectors.turn import Turn
from ..detectors.values import text_in
from .stored import Message, StoredSession


class Playback:
    def __init__(self, rules: Iterable[Rule], folders: Sequence[Path]) -> None:
        """`folders` are where a file that a call named may be, besides its session's own working folder."""
        self._folders = folders
        self._machine = Disk()
        self._observer = Observer(filter(_reads_stored_rows, rules), self._machine, lambda turn: None)
        self.dispatcher = self._observer.dispatcher

    def turns(self, session: StoredSession) -> Iterator[Turn]:
        self._machine.start_from(*([Path(session.cwd)] if session.cwd else []), *self._folders)
        for messages in _split_into_turns(session.messages):
            opening = messages[0] if messages[0].get("role") == "user" else {}
            if turn := self._play(session.id, text_in(opening.get("content")), messages):
                yield turn
        self._observer.forget(session.id)

    def _play(self, session_id: str, user_message: str, messages: list[Message]) -> Turn | None:
        payload = {"session_id": session_id, "user_message": user_message}
        self._observer.feed("pre_llm_call", payload)
        turn = self._observer.feed("post_llm_call", payload | {"conversation_history": messages})
        self._observer.close_all()
        return turn


def _reads_stored_rows(rule: Rule) -> bool:
    """A rule that compares requests, or replies as they came, has nothing to compare here."""
    events = {check.event for check in rule.checks}
    return not ({"pre_llm_call", "pre_api_request"} <= events or "post_api_request" in events)


def _split_into_turns(messages: Iterable[Message]) -> Iterator[list[Message]]:
    """A user message opens a turn only after an answer. Hermes's own nudges stand between calls."""
    turn: list[Message] = []
    for message in messages:
        if message.get("role") == "user" and turn and turn[-1].get("role") != "tool":
            yield turn
            turn = []
        turn.append(message)
    if turn:
        yield turn
