"""Before each look, gives the store back what a call has taken from it."""

import contextlib
import os

from . import standalone
from .conversations import residents
from .conversations.holding import HeldBackups
from .store import Store
from .witness import Witness

RECORDS_BACK = "A call deleted some of the guard's records, and they were put back."
FROM_MEMORY = (
    "A call deleted the guard's records. The newest were put back, but an earlier change may now be beyond undo."
)


class Caretaker:
    def __init__(self, store: Store) -> None:
        self._store, self._backups = store, HeldBackups(store)
        self.witness = Witness(store)

    def bring_the_records_back(self, *, in_a_call: bool, is_watching: bool) -> str:
        """Returns what there is to tell. If nothing was running, it was the user who deleted them."""
        text = RECORDS_BACK if self._store.repair() else FROM_MEMORY * (in_a_call and self.witness.restore())
        if is_watching and self._backups.restore():
            text = text or RECORDS_BACK
        self._backups.take_hold()
        return text

    def move_in(self) -> None:
        self.witness.look()
        residents.move_in(self._store)
        if not os.path.exists(self._store.path(standalone.FILE)):
            with contextlib.suppress(OSError):
                standalone.leave_program(self._store)
