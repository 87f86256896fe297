"""What a tracker is."""

from collections.abc import Callable, Mapping
from typing import Any

from ....host.machine import Machine
from ..view.view import View

Payload = Mapping[str, Any]  # Hermes's own, which must not be changed


class Tracker:
    """One for each conversation. It reads a hook by having a method of that name, which takes the payload and the
    `Change` that the hook showed in the conversation, if it showed the conversation. `result` gets each tool result.
    """

    def __init__(self, machine: Machine, view: View, emit: Callable[[Any], None]) -> None:
        self.machine, self.view, self.emit = machine, view, emit
        self.begin_session()
        self.begin_turn()

    def begin_session(self) -> None:
        """Sets up what lasts as long as the conversation. That is never text."""

    def begin_turn(self) -> None:
        """Sets up what lasts for one turn. It is also called as a turn closes, to let go of that."""
