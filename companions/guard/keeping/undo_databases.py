"""Plans the undo of a database's file or whole content, so that its later rows stay wherever they can."""

import os

from ..errors import GuardError
from ..table import DATABASE, PLUGIN_DATA, SIDE_FILES
from ..wording import listed, shown
from . import contents, databases
from .areas import DATA, Entry, is_same
from .contents import Harm
from .journal import UNDONE, Change
from .progress import GONE_SINCE, NeedsForceError, Progress
from .refilling import Refill, refilled
from .restoring import check_place, put_back
from .side_files import as_it_went, is_in_use
from .store import Store
from .table_by_table import with_the_later_tables
from .undo_rows import RowsUndo

IN_USE = "a new one is there, and may be in use. Stop Hermes, move that one aside, and run `undo {}` from the shell"
MAY_BE_IN_USE = "that would remove a database which may be in use"
WRITTEN_SINCE = "that would remove a database which has been written to since; `undo {} force` does, and can be undone"
NEWER_ROWS = (
    "it has been changed again since, and the two versions cannot be merged;"
    " `undo {} force` puts the whole earlier one in its place, and can be undone"
)
RENUMBERED = "Later rows of {} in {} had taken the old rows' numbers, and now follow them."
UNINDEXED = (
    "Later rows of {} in {} had taken some of the old rows' numbers. Those are back under new ones,"
    " and their plugin may have to index them again."
)
KEPT_OUT = (
    "Some of {} in {} was not put back, because other rows or values have taken its place."
    " `undo {} force` puts the whole earlier database back, without its later rows."
)
EDITS_STAY = (
    "Other rows of {} were edited during that call, by it or by their own program, and stay as they are."
    " `undo {} force` puts the whole earlier database back, without its later rows."
)
ADDED_STAY = (
    "Rows that were added to {} in {} during that call stay, since some may be their own program's."
    " `undo {} force` puts the whole earlier database back, without them and without its later rows."
)
NO_TRIGGER = "A search index of {} lacked a trigger meanwhile, so its plugin may have to index the later rows again."
MADE_STAYS = "{} was made in {} during that call, and stays."
HAS_NEW_ROWS = (
    "a new one has rows of its own by now; `undo {} force` puts the old rows in their place, and can be undone"
)


class DatabasePlans:
    def __init__(self, store: Store, progress: Progress, rows: RowsUndo, force: bool) -> None:
        self._store, self._progress, self._rows, self._force = store, progress, rows, force
        self._event = progress.event

    def for_its_content(self, change: Change, wanted: Entry) -> list[Change]:
        check_place(self._store, change.path)
        if not os.path.lexists(change.path):
            if change.after and not self._force:
                raise NeedsForceError(GONE_SINCE.format(self._event.id))
            return [Change(change.path, None, wanted)]
        now = databases.entry_to_replace(self._store, change.path)
        if contents.holds_the_same(now, wanted, self._store):
            return []
        is_as_left = change.after and (
            now.seal == change.after.seal or contents.holds_the_same(now, change.after, self._store)
        )
        if change.path in self._event.outdated and contents.has_rows_of_its_own(now, wanted, self._store):
            is_as_left = False
        if not (change.after and change.after.size):  # it went or was emptied, and its program may have set it up anew
            is_as_left = not contents.has_rows_of_its_own(now, wanted, self._store)
        is_spoilt = now.reference and not contents.is_readable(now, self._store)  # unless only its program can read it
        if is_spoilt:
            is_as_left = is_as_left or contents.is_readable(wanted, self._store)
        if not (now.reference or self._force):
            raise NeedsForceError(
                f"what is there now could not be kept; `undo {self._event.id} force` replaces it all the same"
            )
        if merged := self._merged(change, now, wanted, is_as_left=bool(is_as_left)):
            if not is_as_left and contents.has_an_index_that_lost_a_trigger(wanted, now, self._store):
                remark = NO_TRIGGER.format(listed([change.path], self._store.homes))
                self._progress.once_done.setdefault(change.path, []).append(remark)
            return [] if contents.holds_the_same(now, merged, self._store) else [Change(change.path, now, merged)]
        if not (is_as_left or self._force):
            raise NeedsForceError(NEWER_ROWS.format(self._event.id))
        self._progress.replaced += [change.path] * bool(now.reference and not is_as_left)
        self._progress.spoilt += [change.path] * bool(change.after and is_as_left and (is_spoilt or not now.size))
        return [Change(change.path, now, wanted)]

    def _merged(self, change: Change, now: Entry, wanted: Entry, *, is_as_left: bool) -> Entry | None:
        """The lost rows beside the later ones, which a plugin may also have written during the call."""
        store = self._store
        if is_as_left and not (change.after and store.homes.row_of(change.path) is PLUGIN_DATA):
            return None
        left = change.after or databases.nothing(store)
        if not left.size and contents.is_set_up_otherwise(now, wanted, store):
            return None
        if self._event.kind == UNDONE and contents.has_rows_of_its_own(left, wanted, store):
            return None  # that undo may have put another database in its place, with other rows under the same keys
        harm, may_replace = contents.harm_between(wanted, left, store), is_as_left or self._force
        if ((harm.edited or harm.replaced or harm.made) and may_replace) or (harm.added_to and self._force):
            return None
        refill = refilled(now, wanted, harm.lost, store, left, harm.overwritten)
        is_whole = refill and not (refill.incomplete or harm.made or {*harm.edited}.difference(refill.echoed))
        if not (is_whole or may_replace or change.path in self._event.outdated) and left.size:
            if by_tables := with_the_later_tables(now, wanted, left, store):
                return by_tables
            if not (harm.lost or harm.overwritten):
                refill, harm = refilled(now, wanted, [], store, left, harm.edited), harm._replace(edited=[])
        if not refill or (refill.incomplete and may_replace):
            return None
        self._tell_of(refill, harm, change.path)
        return refill.entry

    def _tell_of(self, refill: Refill, harm: Harm, path: str) -> None:
        name, number = listed([path], self._store.homes), self._event.id
        remarks = self._progress.once_done[path] = [RENUMBERED.format(shown(each), name) for each in refill.renumbered]
        remarks += [UNINDEXED.format(shown(each), name) for each in refill.unindexed]
        remarks += [EDITS_STAY.format(name, number)] * bool(set(harm.edited).difference(refill.echoed))
        remarks += [ADDED_STAY.format(shown(e), name, number) for e in harm.added_to if e not in refill.echoed]
        remarks += [MADE_STAYS.format(shown(each), name) for each in harm.made]
        remarks += [KEPT_OUT.format(shown(each), name, number) for each in refill.incomplete]
        if refill.incomplete:
            self._progress.has_left_rows = self._progress.can_force = True

    def for_its_file(self, change: Change, now: Entry | None) -> list[Change]:
        """One that is there may be in use, so it is never swapped."""
        if self._event.kind == UNDONE and os.path.basename(change.path) == DATABASE and not change.after:
            raise GuardError("that undo repaired it, and the damaged version is never brought back")
        files = [change.path + side for side in ("", *SIDE_FILES)]
        kept = [each for each in self._event.changes if each.path in files and DATA not in each.kinds]
        if not now:
            for side in (each for each in kept if each != change):
                put_back(self._store, side.path, side.before)
            return [Change(change.path, None, change.before)]
        if not change.before:
            return self._plan_removal(change, now)
        with as_it_went(change.path, kept, self._store) as earlier:
            if os.path.basename(change.path) != DATABASE:
                return self._plan_refill(change.path, earlier)
            self._rows.add_all_of(earlier, change.path)
        return []

    def _plan_removal(self, change: Change, now: Entry) -> list[Change]:
        path, _, left = change
        if os.path.basename(path) == DATABASE or is_in_use(path):
            raise GuardError(MAY_BE_IN_USE)
        if left and left.kind == DATA:
            is_as_left = contents.holds_the_same(databases.entry_now(self._store, path), left, self._store)
        else:
            is_as_left = is_same(now, left) and os.path.getmtime(path) < self._event.at
        if not (is_as_left or self._force):
            raise NeedsForceError(WRITTEN_SINCE.format(self._event.id))
        return [Change(path, now, None)]

    def _plan_refill(self, path: str, earlier: str) -> list[Change]:
        """Of a database that its program has made anew."""
        now, wanted = (databases.entry_now(self._store, each, for_an_undo=True) for each in (path, earlier))
        if not (now.reference and wanted.reference):
            raise GuardError(IN_USE.format(self._event.id))
        if contents.holds_the_same(now, wanted, self._store):
            return []
        if contents.has_rows_of_its_own(now, wanted, self._store):
            if merged := self._merged(Change(path, wanted, None), now, wanted, is_as_left=False):
                return [] if contents.holds_the_same(now, merged, self._store) else [Change(path, now, merged)]
            if not self._force:
                raise NeedsForceError(HAS_NEW_ROWS.format(self._event.id))
            self._progress.replaced.append(path)
        return [Change(path, now, wanted)]
