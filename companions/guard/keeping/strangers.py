"""Whether a program other than Hermes has had a database open for writing."""

import contextlib
import os
import time
from collections.abc import Collection

from ..table import PLUGIN_DATA, SIDE_FILES
from . import databases, own_writes, processes
from .areas import LINK, SETTLING_NS, Entry
from .background import Background
from .journal import Change
from .looks import Look
from .plugin_databases import Writer
from .rounds import Span
from .side_files import without_the_spent
from .store import Store
from .visits import Doorkeeper


class Strangers:
    def __init__(self, store: Store, background: Background, doorkeeper: Doorkeeper) -> None:
        self._store, self._background, self._doorkeeper = store, background, doorkeeper
        self._connected: set[str] = set()  # the databases that a plugin has opened in this process
        self._left_alone: dict[str, tuple[int, str]] = {}  # those that were closed as a process began: when, and a seal
        self._written_at: dict[str, int] = {}  # when a process began after which one changed while it was left alone

    def before_a_process(self) -> None:
        """On older builds a plugin's hooks run inside the call, but wholly before or after its command."""
        for path in self._connected.difference(processes.files_of(os.getpid())) if self._connected else ():
            self._note_a_write_to(path)
            with contextlib.suppress(OSError):
                self._left_alone[path] = time.time_ns(), databases.seal_and_time(path)[0]

    def before_an_opening(self, path: str) -> None:
        if self._store.homes.row_of(path) is PLUGIN_DATA:
            self._connected.add(path)
            self._note_a_write_to(path)

    def _note_a_write_to(self, path: str) -> None:
        since, seal = self._left_alone.pop(path, (0, ""))
        if since and not own_writes.was_opened(self._store, path, since):
            with contextlib.suppress(OSError):
                self._written_at |= {path: since} if databases.seal_and_time(path)[0] != seal else {}

    def in_the_background(self, database: str) -> bool:
        """In this order, so that a command that closes it just now is not missed."""
        return bool(self._background) and (self._background.holds(database) or self._doorkeeper.was_just_left(database))

    def were_at(self, database: str, look: Look, *, with_helpers: bool) -> bool:
        """Since the look before. Hermes's helpers, such as its kernel for Python, may keep it open after a call."""
        if database in look.visits.by_others or self.in_the_background(database):
            return True
        return with_helpers and processes.is_held_below(database, but_for=look.pulse.others)

    def swap_of(self, before: Look, look: Look, span: Span, database: str) -> list[Change]:
        """If a call has taken a plugin's file and another is there: that change, and those to its journal or log."""
        if not _may_be_the_calls(span) or own_writes.is_marked(self._store, database, span.began_ns):
            return []
        names = [database + each for each in ("", *SIDE_FILES)]
        changes = [Change(each, _link_in(before, each), _link_in(look, each)) for each in names]
        if not self._store.homes.plugins.may_link(database):
            inodes = {each.glances[database].inode for each in (before, look) if database in each.glances}
            return changes[:1] * (len(inodes) > 1)
        gone = [e for e in changes if e.before and not (e.after and e.after.reference == e.before.reference)]
        return without_the_spent(gone, self._store, span.began_ns) if changes[0] in gone and changes[0].after else []

    def writer_of(self, look: Look, span: Span, were_away: Collection[str], database: str, *, is_late: bool) -> Writer:
        """Of a plugin's. The kernel does not say whose close it saw, nor who opened one under another name."""
        if not _may_be_the_calls(span):
            return Writer.PLUGIN
        is_followed = database in look.visits.followed or database in were_away
        if is_followed and not (database in were_away or self.were_at(database, look, with_helpers=span.uses_helpers)):
            return Writer.PLUGIN
        self._note_a_write_to(database)
        if is_followed and self._written_at.get(database, 0) >= span.began_ns:
            return Writer.CALL
        if is_late:  # its plugin has most likely opened it only as this Hermes started
            return Writer.UNSEEN
        was_opened = own_writes.was_opened(self._store, database, span.began_ns - SETTLING_NS)
        return Writer.CALL if is_followed and not was_opened else Writer.EITHER if was_opened else Writer.UNSEEN


def _may_be_the_calls(span: Span) -> bool:
    return PLUGIN_DATA not in span.excused and any(each.runs_apart for each in span.calls)


def _link_in(look: Look, path: str) -> Entry | None:
    return next((each[path] for each in look.state.values() if path in each and each[path].kind == LINK), None)
