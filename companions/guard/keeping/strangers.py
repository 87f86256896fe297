"""Whether a program other than Hermes has had a database open for writing."""

from ..table import PLUGIN_DATA
from . import processes
from .background import Background
from .looks import Look
from .rounds import Span
from .visits import Doorkeeper


class Strangers:
    def __init__(self, background: Background, doorkeeper: Doorkeeper) -> None:
        self._background, self._doorkeeper = background, doorkeeper

    def in_the_background(self, database: str) -> bool:
        """In this order, so that a command that closes it just now is not missed."""
        return bool(self._background) and (self._background.holds(database) or self._doorkeeper.was_just_left(database))

    def were_at(self, database: str, look: Look, *, with_helpers: bool) -> bool:
        """Since the look before. Hermes's helpers, such as its kernel for Python, may keep it open after a call."""
        if database in look.visits.by_others or self.in_the_background(database):
            return True
        return with_helpers and processes.is_held_below(database, but_for=look.pulse.others)

    def may_have_wiped(self, look: Look, span: Span, database: str) -> bool:
        """Of a plugin's, which is otherwise that plugin's own work."""
        if PLUGIN_DATA in span.excused or not any(each.runs_apart for each in span.calls):
            return False
        return database not in look.visits.followed or self.were_at(database, look, with_helpers=span.uses_helpers)
