"""Plays stored messages through the rules, turn by turn."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..base.values import text_in
from ..detectors.engine.conversation import Conversation
from ..detectors.engine.dispatch import Dispatcher
from ..detectors.engine.turn import Turn
from ..detectors.parsing.messages import Step
from ..detectors.rule import Rule
from ..detectors.tracking.trackers.exchanges import TurnBegan, WrappedUp, was_wrapped_up
from ..host.machine import Disk
from .stored import Message, StoredSession


class Playback:
    def __init__(self, rules: Iterable[Rule], folders: Sequence[Path]) -> None:
        """`folders` are where a file that a call named may be, besides its session's own working folder."""
        self._folders = folders
        self._machine = Disk()
        self.dispatcher = Dispatcher(rules)

    def turns(self, session: StoredSession, *, whole_view: bool = False) -> Iterator[Turn]:
        """Without `whole_view`, which takes longer, the view has only the turns in which something was found."""
        self._machine.start_from(*([Path(session.cwd)] if session.cwd else []), *self._folders)
        conversation, opening = Conversation(session.id, self._machine), {"session_id": session.id}
        for messages, steps in _split_into_turns(session.messages):
            turn = Turn(conversation, opening, self.dispatcher)
            typed = text_in(messages[0].get("content")) if messages[0].get("role") == "user" else ""
            turn.report(TurnBegan(typed, "", self._machine))
            turn.take_stored(steps, whole_view=whole_view)
            if was_wrapped_up(messages, typed):
                turn.report(WrappedUp(None, in_subagent=False))
            yield turn


def _split_into_turns(messages: Iterable[Message]) -> Iterator[tuple[list[Message], list[Step]]]:
    """A user message opens a turn only after an answer. Hermes's own nudges stand between calls."""
    turn: list[Message] = []
    steps: list[Step] = []
    asking: Message = {}
    last_role = "tool"
    for message in messages:
        role = message.get("role")
        if role == "tool":
            if not steps or steps[-1].message is not asking:
                steps.append(Step(asking, []))
            steps[-1].rows.append(message)
        elif role == "assistant":
            asking = message
        elif role == "user" and last_role != "tool":
            yield turn, steps
            turn, steps, asking = [], [], {}
        turn.append(message)
        last_role = role or ""
    if turn:
        yield turn, steps
