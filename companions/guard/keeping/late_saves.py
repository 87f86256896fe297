"""What one of Hermes's commands saves in a file that a running call has already changed. No audit hook sees that."""

import os

from ..table import DATABASE
from .deeds import UNKNOWN, signature_of
from .store import Store
from .versions import copy_of, note_save
from .visits import Doorkeeper, Visits


class LateSaves:
    def __init__(self, store: Store, doorkeeper: Doorkeeper) -> None:
        self._store, self._doorkeeper = store, doorkeeper
        self._strays: dict[str, tuple[str, str]] = {}  # each such file's last signature, and a copy of that version

    def see(self, path: str) -> None:
        """A version that is not Hermes's alone. Afterwards, a command's is noted as a save of the one before."""
        signature, (earlier, old) = signature_of(path), self._strays.get(path, ("", UNKNOWN))
        if signature == earlier or not self._doorkeeper.unless_at_work_on(path):
            return
        new = copy_of(path, self._store)
        if (visits := self._doorkeeper.unless_at_work_on(path)) and signature_of(path) == signature:
            self._note(path, old, new, visits)
            self._strays[path] = signature, new

    def forget(self, path: str) -> None:
        self._strays.pop(path, None)

    def finish(self, visits: Visits) -> None:
        """After a look, for the commands that ended just before it."""
        for path in filter(self._store.homes.is_always_read, visits.by_others.intersection(visits.unnoted)):
            if os.path.basename(path) != DATABASE:  # whose rows are compared instead
                self._note(path, self._strays.get(path, ("", UNKNOWN))[1], copy_of(path, self._store), visits)
        self._strays = {}

    def _note(self, path: str, old: str, new: str, visits: Visits) -> None:
        if (is_the_last := visits.unnoted.pop(path, None)) is not None:
            note_save(self._store, path, *(old, new) if is_the_last and old != UNKNOWN else ())
