"""What an undo has done and left so far, and how that is said."""

import os
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..errors import GuardError
from ..wording import amounts, counted, listed
from . import own_writes
from .areas import FOLDER
from .journal import UNDONE, Change, Event, Journal
from .store import Store

FAULTS = (GuardError, OSError, sqlite3.Error)
PUT_BACK, REMOVED, CHANGED_BACK = "Put back", "Removed", "Again without what that undo had done"
GONE_SINCE = "it has been deleted since; undo that first if a call did it, or else `undo {} force` brings it back"
UNFINISHED = "An undo of {0} was begun, and has not finished. `undo {0}` completes it."


class NeedsForceError(GuardError):
    """The undo would cost later work."""


class Outcome(NamedTuple):
    event: Event  # of the undo itself; its id is 0 if there was nothing to do
    left: dict[str, str]  # each path that was not put back, and why
    remarks: list[str]
    can_force: bool = False  # some of what was left


class Progress:
    def __init__(self, store: Store, event: Event, *, brings_damage_back: bool) -> None:
        self._store, self.event, self.brings_damage_back = store, event, brings_damage_back
        self.record = Event(UNDONE, UNFINISHED.format(event.id), can_undo=True)
        self.left: dict[str, str] = {}
        self.remarks: list[str] = []
        self.once_done: dict[str, list[str]] = {}  # more of those, which hold only if the step for that path succeeds
        self.brought = self.conversations = self.reverted = self.other_rows = 0
        self.deeds: list[str] = []  # what no count says
        self.set_aside: list[str] = []  # the files of a broken database, which no undo should bring back
        self.replaced: list[str] = []  # by force
        self.spoilt: list[str] = []  # databases
        self.has_left_rows = self.can_force = False

    def leave_rows(self, remark: str, *, can_force: bool) -> None:
        self.remarks.append(remark)
        self.has_left_rows, self.can_force = True, self.can_force or can_force

    def what_was_done(self) -> str:
        record = self.record
        skipped = {*self.set_aside, *self.left}
        holders = {str(folder) for path in self.left for folder in Path(path).parents}  # which are not whole
        steps = [each for each in record.changes if each.path not in skipped]
        steps = [e for e in steps if e.path not in holders or (e.before and e.before.kind != FOLDER)]
        record.paths = [each.path for each in steps if FOLDER not in each.kinds]
        counts = {"file": len(record.paths), "folder": 0 if record.paths else len(steps), "message": self.brought}
        done = amounts(**counts, conversation=self.conversations, **{"other row": self.other_rows})
        deeds, homes = list(self.deeds), self._store.homes
        above = {str(folder) for each in steps if not each.after for folder in Path(each.path).parents}
        named = [e for e in steps if not (e.before and e.after and e.kinds == {FOLDER} and e.path in above)]
        for verb in (REMOVED, CHANGED_BACK, PUT_BACK):
            paths = {each.path for each in named if self._verb_for(each) == verb}
            outermost = sorted(each for each in paths if os.path.dirname(each) not in paths)
            deeds[:0] = [f"{verb}: {listed(outermost, homes)}."] * bool(paths)
        if self.reverted:
            deeds.append(f"Conversations got {counted(self.reverted, 'other value' if done else 'value')} back.")
        opening = f"Undid {self.event.id}: {done}." if done else f"Undid {self.event.id}."
        return " ".join([opening, *deeds]) if done or deeds else ""

    def _verb_for(self, step: Change) -> str:
        if not step.after:
            return REMOVED
        return CHANGED_BACK if step.before and self.brings_damage_back else PUT_BACK

    def save(self) -> None:
        """It stays untold until `finish`, so that the user learns of an undo that was killed."""
        journal = Journal(self._store)
        journal.update(self.record) if self.record.id else journal.add(self.record, is_untold=True)

    def finish(self) -> None:
        try:
            self.save()
        except OSError as error:
            self.remarks.append(f"This undo could not be recorded ({error.strerror}). Run it again when there is room.")
        Journal(self._store).mark_told(self.record)

    def attempt(self, path: str, action: Callable[[], object]) -> None:
        own_writes.mark(self._store, own_writes.UNDOING)
        try:
            action()
        except FAULTS as error:
            self.left[path] = getattr(error, "strerror", None) or str(error)
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_IOERR"):
                self.left[path] += "; quit Hermes, and undo again from the shell"
            self.can_force |= isinstance(error, NeedsForceError)
