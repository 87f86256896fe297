"""Whether a program other than Hermes has had a database open for writing."""

from ..table import PLUGIN_DATA
from . import own_writes, processes
from .areas import SETTLING_NS
from .background import Background
from .looks import Look
from .plugin_databases import Writer
from .rounds import Span
from .store import Store
from .visits import Doorkeeper


class Strangers:
    def __init__(self, store: Store, background: Background, doorkeeper: Doorkeeper) -> None:
        self._store, self._background, self._doorkeeper = store, background, doorkeeper

    def in_the_background(self, database: str) -> bool:
        """In this order, so that a command that closes it just now is not missed."""
        return bool(self._background) and (self._background.holds(database) or self._doorkeeper.was_just_left(database))

    def were_at(self, database: str, look: Look, *, with_helpers: bool) -> bool:
        """Since the look before. Hermes's helpers, such as its kernel for Python, may keep it open after a call."""
        if database in look.visits.by_others or self.in_the_background(database):
            return True
        return with_helpers and processes.is_held_below(database, but_for=look.pulse.others)

    def writer_of(self, look: Look, span: Span, database: str) -> Writer:
        """Of a plugin's. The kernel does not say whose close it saw, so that may have been the plugin's."""
        if PLUGIN_DATA in span.excused or not any(each.runs_apart for each in span.calls):
            return Writer.PLUGIN
        is_followed = database in look.visits.followed
        if is_followed and not self.were_at(database, look, with_helpers=span.uses_helpers):
            return Writer.PLUGIN
        was_opened = own_writes.is_marked(
            self._store, database + own_writes.OPENED, span.began_ns - SETTLING_NS, alone=True
        )
        return Writer.CALL if is_followed and not was_opened else Writer.EITHER if was_opened else Writer.UNSEEN
