"""Takes an event back. What that replaces is kept first, in an event of its own."""

import contextlib
import itertools
import math
import os
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..errors import GuardError
from ..homes import is_within
from ..reading.acts import is_folder
from ..table import DATABASE, KEY_FILES, PLUGIN_DATA, SIDE_FILES
from ..wording import in_full, listed, of_second_names, shown
from . import databases, defaults
from .areas import COPY, DATA, DATABASE_FILE, FOLDER, LINK, SYMLINK, UNKEPT, Entry, entry_of, is_same, seal_of
from .journal import CHANGED, KEPT, UNDONE, Change, Event, Journal
from .moved_keys import was_written_since
from .progress import NeedsForceError, Outcome, Progress
from .refilling import refilled
from .restoring import check_place, move, put_back, remove_drafts, with_a_second_name
from .store import Store, is_a_link_to
from .undo_rows import RowsUndo

LONGEST_WRITE_SECONDS = 0.5  # of another undo that may be running
CHANGED_AGAIN = "it has been changed again since; `undo {} force` replaces it all the same"
GONE_SINCE = "it has been deleted since; undo that first if a call did it, or else `undo {} force` brings it back"
MODE_SET_AGAIN = "its mode has been set to {:03o} since; `undo {} force` sets it to {:03o}"
MADE_ANEW = (
    "a new one has been made since, which stays. The deleted one is kept as {}{}."
    " `undo {} force` puts it in the new one's place, and can be undone too"
)
WRITTEN_ELSEWHERE = (
    "it was moved, and has been written to in its new place since, so its earlier content may be gone."
    " `undo {} force` brings it back as it is now"
)
AS_IT_IS_NOW = "{} was written to after it had been moved, and so may not hold what it held before. Check it."
PROFILE_GONE = (
    "the profile {} has been renamed or deleted since. Rename it back, or undo its deletion, and then undo this;"
    " `undo {} force` makes a folder of the old name"
)
IN_USE = "a new one is there, and may be in use. Stop Hermes, move that one aside, and run `undo {}` from the shell"
NEWER_ROWS = (
    "it has been changed again since, and the two versions cannot be merged;"
    " `undo {} force` puts the whole earlier one in its place, and can be undone"
)
RENUMBERED = "Later rows of {} in {} had taken the old rows' numbers, and now follow them."
KEPT_OUT = (
    "Some of {} in {} was not put back, because later work has taken its place."
    " `undo {} force` puts the whole earlier database back, without its later rows."
)
AFTER_THE_DAMAGE = "If anything was stored in {} after the damage, it could not be read, and is not in this version."
EDITS_STAY = (
    "Other rows of {} were edited during that call, by it or by their own program, and stay as they are."
    " `undo {} force` puts the whole earlier database back, without its later rows."
)
HAS_NEW_ROWS = (
    "a new one has rows of its own by now; `undo {} force` puts the old rows in their place, and can be undone"
)


def undo(store: Store, number: int | None, *, force: bool = False) -> Outcome:
    journal = Journal(store)
    if number is None:
        return _undo_the_newest(store, force)
    if not ((event := journal.get(number)).changes or event.rows or event.moves):
        raise GuardError(f"event {event.id} changed nothing, so there is nothing to undo")
    is_undone = next((is_undone for each, is_undone in journal.history() if each.id == number), False)
    return _Undo(store, event, force).run(is_undone=is_undone)


def _undo_the_newest(store: Store, force: bool) -> Outcome:
    """A change that cannot be undone stops this once, so that the user learns of it before an older one goes."""
    events = [event for event, is_undone in Journal(store).history() if not is_undone]
    standing = [each for each in events if each.can_undo]
    waiting, passed = [each for each in standing if each.kind == CHANGED], list[str]()
    if waiting:
        _stop_once_at([each for each in events if each.kind == CHANGED and each.id > waiting[0].id], waiting[0], store)
    for event, older in itertools.zip_longest(waiting, waiting[1:]):
        was_tried, outcome = event.was_tried, _Undo(store, event, force).run()
        if outcome.event.id or force or not (older and was_tried):
            goes_on = [f"Another `undo` goes on to change {older.id}."] if older and not outcome.event.id else []
            return outcome._replace(remarks=[*passed[:1], *outcome.remarks, *goes_on])
        passed.append(f"Change {event.id} was passed over, and `undo {event.id}` says why.")
    if quiet := next((each for each in standing if each.kind == KEPT), None):
        raise GuardError(f"no alarm is left to undo; `snapshots` lists the quiet changes, such as `undo {quiet.id}`")
    raise GuardError("there is no change to undo")


def _stop_once_at(newer: list[Event], older: Event, store: Store) -> None:
    if untried := [each for each in newer if not each.was_tried]:
        with contextlib.suppress(OSError):
            for event in untried:
                Journal(store).update(replace(event, was_tried=True))
        raise GuardError(
            f"change {untried[0].id} has nothing to take back, since it was put back at once or is beyond recovery;"
            f" another `undo`, or `undo {older.id}`, goes on to change {older.id}"
        )


class _Undo:
    def __init__(self, store: Store, event: Event, force: bool) -> None:
        self._store, self._event, self._force = store, event, force
        self._journal, self._progress = Journal(store), Progress(store, event)
        self._rows = RowsUndo(store, self._progress, force)
        self._replaced: list[str] = []  # by force
        self._spoilt: list[str] = []  # databases

    def run(self, *, is_undone: bool = False) -> Outcome:
        event, progress = self._event, self._progress
        record, left, remarks = progress.record, progress.left, progress.remarks
        self._store.prepare()
        began = time.time()
        self._take_back()
        self._give_up_links_to_keys()
        remove_drafts({os.path.dirname(each.path) for each in event.changes}, began - LONGEST_WRITE_SECONDS)
        done = self._progress.what_was_done()
        is_whole = set(left) <= {each.path for each in event.changes if each.is_final} and not progress.has_left_rows
        if done:
            record.text = done
        elif is_undone:
            record.text = f"Change {event.id} is undone already."
        elif is_whole and not left:
            record.text = f"Change {event.id} needs no undo, since all is as it was before it."
        else:
            record.text = f"Nothing of change {event.id} was undone."
        record.undoes = event.id * is_whole
        if is_whole:  # whoever undoes it knows of it
            progress.attempt(self._store.path(), partial(self._journal.mark_told, event))
        steps = [each for each in record.changes if each.path not in self._progress.set_aside]
        record.can_undo = bool(done and (steps or record.rows or record.moves))
        if not is_whole and self._mends(event):  # so part of the damage is back, and is now the newest change
            record.kind = CHANGED
        if record.id or done or (is_whole and not is_undone):
            self._progress.attempt(self._store.path(), self._progress.save)
        if not (is_whole or event.was_tried):
            with contextlib.suppress(OSError):
                self._journal.update(replace(event, was_tried=True))
        if replaced := [each for each in self._replaced if each not in left]:
            names = listed(replaced, self._store.homes)
            remarks.append(f"The later version of {names} was replaced, and `undo {record.id}` brings it back.")
        if spoilt := [each for each in self._spoilt if each not in left]:
            remarks.append(AFTER_THE_DAMAGE.format(listed(spoilt, self._store.homes)))
        return Outcome(record, left, remarks, progress.can_force)

    def _mends(self, event: Event) -> bool:
        """Whether it is an undo of damage, and not an undo of such an undo."""
        with contextlib.suppress(GuardError):
            return event.kind == UNDONE and not (event.undoes and self._mends(self._journal.get(event.undoes)))
        return True

    def _take_back(self) -> None:
        event, homes = self._event, self._store.homes
        # A folder is moved before the changes that name it by the place to which it goes, and after the others.
        early = [each for each in event.moves if any(is_within(change.path, each[0]) for change in event.changes)]
        for origin, place in early:
            self._progress.attempt(place, partial(self._move_back, origin, place))
        homes.find_links()
        for changes in _in_stages([each for each in event.changes if not _is_unkept(each)]):
            self._apply([step for change in changes if (step := self._planned(change))])
            # A link that is back makes its target one of Hermes's folders again.
            homes.find_links() if any(SYMLINK in each.kinds for each in changes) else homes.refresh()
        for origin, place in (each for each in event.moves if each not in early):
            self._progress.attempt(place, partial(self._move_back, origin, place))
        for path, entry, _ in sorted(event.changes, key=lambda each: each.path, reverse=True):
            if entry and entry.kind == FOLDER and ~entry.mode & 0o700 and path not in self._progress.left:
                self._progress.attempt(path, partial(put_back, self._store, path, entry))  # only now that it is filled
        if unkept := [each.path for each in event.changes if _is_unkept(each) and not os.path.lexists(each.path)]:
            self._progress.remarks.append(f"Never kept, and so to be made or fetched again: {listed(unkept, homes)}.")
        relinked = [each.path for each in self._progress.record.changes if each.after and each.after.kind == LINK]
        self._progress.remarks += of_second_names(with_a_second_name(self._store, relinked), homes)
        for rows in self._journal.rows_of(event):
            self._progress.attempt(rows.database, partial(self._rows.take_back, rows))

    def _move_back(self, origin: str, place: str) -> None:
        """As a whole, so that later work in it comes along."""
        if not is_folder(place):
            return
        there, here = (listed([each], self._store.homes) for each in (origin, place))
        if os.path.lexists(origin):
            self._progress.remarks.append(f"That skill is now both at {there} and at {here}. Remove one of them.")
            return
        self._progress.record.moves.append([place, origin])
        self._progress.save()
        move(self._store, place, origin)
        self._progress.deeds.append(f"Moved {here} back to {there}.")

    def _now(self, path: str, *known: Entry | None) -> Entry | None:
        """Kept in the way that the path was kept before, so that the two can be compared."""
        check_place(self._store, path)
        if not os.path.lexists(path):
            return None
        like = next((each for each in known if each and each.kind in (COPY, LINK)), Entry(LINK))
        is_copied = like.kind == COPY
        return entry_of(
            path, os.lstat(path), self._store, edits_matter=is_copied or bool(like.seal), may_copy=is_copied
        )

    def _planned(self, change: Change) -> Change | None:
        steps: list[Change] = []
        self._progress.attempt(change.path, lambda: steps.extend(self._plan(change)))
        return next(iter(steps), None)

    def _plan(self, change: Change) -> list[Change]:
        path, wanted = change.path, change.before
        if change.is_final:
            raise GuardError("it was overwritten in place, or could not be kept")
        gone = [each for each in self._event.profiles if is_within(path, each) and not os.path.lexists(each)]
        if wanted and gone and not self._force:
            raise NeedsForceError(PROFILE_GONE.format(shown(os.path.basename(gone[0])), self._event.id))
        if wanted and wanted.kind == DATA:
            return self._plan_content(change, wanted)
        main = next((path.removesuffix(side) for side in SIDE_FILES if path.endswith(side)), path)
        if main != path and DATABASE_FILE.fullmatch(path) and not (change.is_only_of_the_mode and os.path.exists(path)):
            return []  # it goes with its database
        now, left = self._now(path, change.after, wanted), change.after
        if now and left and wanted and now.kind == left.kind and change.is_only_of_the_mode:
            if now.mode != left.mode and not (self._force or now.mode == wanted.mode):
                raise NeedsForceError(MODE_SET_AGAIN.format(now.mode, self._event.id, wanted.mode))
            left, wanted = now, now._replace(mode=wanted.mode)  # whatever it holds by now
        if is_same(now, wanted) or (now and wanted and _is_the_same_file(now, wanted) and not left):
            return []
        if wanted and was_written_since(wanted, self._store) and not (now and _is_the_same_file(now, wanted)):
            if not self._force:
                raise NeedsForceError(WRITTEN_ELSEWHERE.format(self._event.id))
            self._progress.remarks.append(AS_IT_IS_NOW.format(listed([path], self._store.homes)))
            wanted = wanted._replace(seal=seal_of(os.lstat(self._store.find(wanted.reference))))
        if left and not (now or self._force):
            raise NeedsForceError(GONE_SINCE.format(self._event.id))
        if now and now.kind == LINK and not now.reference:
            raise GuardError("what is there now could not be kept")
        if DATABASE_FILE.fullmatch(path) and not (now and change.is_only_of_the_mode):
            return self._plan_database(change, now)
        if now and wanted and not left and defaults.is_a_fuller_log(path, wanted, now, self._store):
            return []
        if (
            now
            and now.kind != FOLDER
            and not (is_same(now, left) if left else defaults.is_default(path, now, self._store))
        ):
            if not self._force:
                raise NeedsForceError(self._why_it_stays(change))
            self._replaced.append(path)
        return [Change(path, now, wanted)]

    def _why_it_stays(self, change: Change) -> str:
        was_moved = any(is_within(change.path, origin) for origin, _ in self._event.moves)
        if change.after or was_moved or not change.before or change.before.kind not in (COPY, LINK):
            return CHANGED_AGAIN.format(self._event.id)
        how = ", which `zcat -f` reads" * (change.before.kind == COPY)
        return MADE_ANEW.format(in_full(self._store.find(change.before.reference)), how, self._event.id)

    def _plan_content(self, change: Change, wanted: Entry) -> list[Change]:
        check_place(self._store, change.path)
        now = databases.entry_to_replace(self._store, change.path)
        if databases.holds_the_same(now, wanted, self._store):
            return []
        is_as_left = change.after and (
            now.seal == change.after.seal or databases.holds_the_same(now, change.after, self._store)
        )
        if change.after and not change.after.size:  # it was emptied, and its program may have set it up anew
            is_as_left = not databases.has_rows_of_its_own(now, wanted, self._store)
        is_spoilt = now.reference and not databases.is_readable(now, self._store)  # unless only its program can read it
        if is_spoilt:
            is_as_left = is_as_left or databases.is_readable(wanted, self._store)
        if not (now.reference or self._force):
            raise NeedsForceError(
                f"what is there now could not be kept; `undo {self._event.id} force` replaces it all the same"
            )
        if merged := self._merged(change, now, wanted, is_as_left=bool(is_as_left)):
            return [] if databases.holds_the_same(now, merged, self._store) else [Change(change.path, now, merged)]
        if not (is_as_left or self._force):
            raise NeedsForceError(NEWER_ROWS.format(self._event.id))
        self._replaced += [change.path] * bool(now.reference and not is_as_left)
        self._spoilt += [change.path] * bool(is_as_left and (is_spoilt or not now.size))
        return [Change(change.path, now, wanted)]

    def _merged(self, change: Change, now: Entry, wanted: Entry, *, is_as_left: bool) -> Entry | None:
        """The lost rows beside the later ones, which a plugin may also have written during the call."""
        store = self._store
        if not change.after or (is_as_left and store.homes.row_of(change.path) is not PLUGIN_DATA):
            return None
        lost, edited = databases.lost_and_edited_tables(wanted, change.after, store)
        overwritten = databases.overwritten_tables(wanted, change.after, store)
        edited = [each for each in edited if each not in overwritten]
        if edited and (is_as_left or self._force):
            return None
        refill = refilled(now, wanted, lost, store, change.after, overwritten)
        if not refill or (refill.incomplete and (is_as_left or self._force)):
            return None
        name, number = listed([change.path], store.homes), self._event.id
        self._progress.remarks += [RENUMBERED.format(shown(each), name) for each in refill.renumbered]
        self._progress.remarks += [EDITS_STAY.format(name, number)] * bool(edited)
        for each in refill.incomplete:
            self._progress.leave_rows(KEPT_OUT.format(shown(each), name, number), can_force=True)
        return refill.entry

    def _plan_database(self, change: Change, now: Entry | None) -> list[Change]:
        """One that is there may be in use, so it is never swapped or taken away."""
        kept = [each for each in self._event.changes if each.path in (change.path + side for side in ("", *SIDE_FILES))]
        if not now:
            for side in (each for each in kept if each != change):
                put_back(self._store, side.path, side.before)
            return [Change(change.path, None, change.before)]
        if not change.before:
            raise GuardError("a database is there, and may be in use")
        source = self._store.find(change.before.reference)
        with tempfile.TemporaryDirectory(dir=os.path.dirname(source)) as folder:
            for each in kept:
                os.link(
                    self._store.find(each.before.reference if each.before else ""),
                    os.path.join(folder, os.path.basename(each.path)),
                )
            earlier = os.path.join(folder, name := os.path.basename(change.path))
            if name != DATABASE:
                return self._plan_refill(change.path, earlier)
            self._rows.add_all_of(earlier, change.path)
        return []

    def _plan_refill(self, path: str, earlier: str) -> list[Change]:
        """Of a database that its program has made anew."""
        now = databases.entry_now(self._store, path)
        if not (now.reference and (wanted := databases.entry_now(self._store, earlier)).reference):
            raise GuardError(IN_USE.format(self._event.id))
        if databases.holds_the_same(now, wanted, self._store):
            return []
        if databases.has_rows_of_its_own(now, wanted, self._store):
            if not self._force:
                raise NeedsForceError(HAS_NEW_ROWS.format(self._event.id))
            self._replaced.append(path)
        return [Change(path, now, wanted)]

    def _apply(self, steps: list[Change]) -> None:
        if not steps:
            return
        self._progress.record.changes += steps
        self._progress.save()
        removals = sorted((each for each in steps if not each.after), reverse=True)
        for step in [*removals, *sorted(each for each in steps if each.after)]:
            self._progress.attempt(step.path, partial(put_back, self._store, step.path, step.after))

    def _give_up_links_to_keys(self) -> None:
        """So that each has one link again. It is done last, since one file may have had two names."""
        for path, _, after in self._progress.record.changes:
            with contextlib.suppress(OSError):
                if after and after.kind == LINK and os.path.basename(path) in KEY_FILES:
                    facts = os.lstat(path)
                    for link in (each for each in self._store.links() if is_a_link_to(each, facts)):
                        self._store.drop(link)


def _in_stages(changes: list[Change]) -> list[list[Change]]:
    """A folder is emptied before it makes way. Then what decides where the paths below it lead, outermost first."""
    in_the_way = tuple(each.path + os.sep for each in changes if each.has_become_a_folder)

    links = (Path(each.path) for each in changes if each.before and each.before.kind == SYMLINK)
    to_a_link = {str(each) for link in links for each in (link, *link.parents)}

    def stage(change: Change) -> float:
        if not change.before:
            return 0 if change.path.startswith(in_the_way) else math.inf
        leads_on = change.path in to_a_link or (
            change.before.kind == FOLDER and (len(change.kinds) > 1 or change.shuts_its_owner_out)
        )
        return change.path.count(os.sep) if leads_on else math.inf

    return [list(each) for _, each in itertools.groupby(sorted(changes, key=stage), stage)]


def _is_the_same_file(now: Entry, wanted: Entry) -> bool:
    """A linked one that is back already, and has been edited since."""
    return now.kind == LINK and is_same(now._replace(seal=wanted.seal), wanted)


def _is_unkept(change: Change) -> bool:
    return UNKEPT in change.kinds
