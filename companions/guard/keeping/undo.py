"""Takes an event back. What that replaces is kept first, in an event of its own."""

import contextlib
import itertools
import math
import os
import stat
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..errors import GuardError
from ..homes import is_within
from ..reading.acts import is_folder
from ..table import KEY_FILES, SKILL_FILE
from ..wording import in_full, listed, of_second_names, shown
from . import defaults, new_links, own_writes
from .areas import COPY, DATA, DATABASE_FILE, FOLDER, LINK, SYMLINK, UNKEPT, Entry, entry_of, is_same, seal_of
from .databases import JUST_WRITTEN
from .journal import CHANGED, KEPT, UNDONE, Change, Event, Journal
from .merging import merged
from .moved_keys import was_written_since
from .moves import with_namesakes
from .progress import GONE_SINCE, NeedsForceError, Outcome, Progress
from .restoring import check_place, move, put_back, remove_drafts, with_a_second_name
from .side_files import database_of
from .store import Store, is_a_link_to, remove
from .undo_databases import DatabasePlans
from .undo_rows import RowsUndo

MOST_TRIES = 3
CHANGED_AGAIN = "it has been changed again since; `undo {} force` replaces it all the same"
MODE_SET_AGAIN = "its mode has been set to {:03o} since; `undo {} force` sets it to {:03o}"
MADE_ANEW = (
    "a new one has been made since, which stays. The deleted one is kept as {}{}."
    " `undo {} force` puts it in the new one's place, and can be undone too"
)
WRITTEN_ELSEWHERE = (
    "it was moved, and has been written to in its new place since, so its earlier content may be gone."
    " `undo {} force` brings it back as it is now"
)
WORK_BEHIND_A_LINK = (
    "it is a link now, and there is later work behind it, in {}."
    " `undo {} force` puts the earlier version in the link's place, without that work"
)
ALREADY, ONCE_MORE = "Change {} is undone already.", "`undo {} force` does it once more, in place of any later work."
TWICE = "That skill is now both at {} and at {}. Remove one of them."
SHUT_AGAIN = "{} has the mode {:03o} again."
WITH_ITS_DATABASE = "it belongs with {}, which stays as it is"
MOVED_ON = "it has been moved again since; undo change {} first"
OUT_OF_SIGHT = "The later work in {} is still there, but Hermes no longer sees it."
LATER_WORK_STAYS = "What has been saved in {} since then is still there too."
AS_IT_IS_NOW = "{} was written to after it had been moved, and so may not hold what it held before. Check it."
PROFILE_GONE = (
    "the profile {} has been renamed or deleted since. Rename it back, or undo its deletion, and then undo this;"
    " `undo {} force` makes a folder of the old name"
)
AFTER_THE_DAMAGE = "If anything was stored in {} after the damage, it could not be read, and is not in this version."


def undo(store: Store, number: int | None, *, force: bool = False) -> Outcome:
    journal = Journal(store)
    if number is None:
        return _undo_the_newest(store, force)
    if not ((event := journal.get(number)).changes or event.rows or event.moves):
        raise GuardError(f"event {event.id} changed nothing, so there is nothing to undo")
    is_undone = next((is_undone for each, is_undone in journal.history() if each.id == number), False)
    if is_undone and event.kind != UNDONE and not force:  # it would bring back what was removed on purpose since
        return Outcome(Event(UNDONE, ALREADY.format(number)), {}, [ONCE_MORE.format(number)])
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
    way_back = "".join(f"; `undo {e.id}` takes back the last undo" for e in standing[:1] if e.kind == UNDONE)
    if quiet := next((each for each in standing if each.kind == KEPT), None):
        quiet_ones = f"`snapshots` lists the quiet changes, such as `undo {quiet.id}`"
        raise GuardError(f"no alarm is left to undo; {quiet_ones}{way_back}")
    raise GuardError(f"there is no change to undo{way_back}")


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
        self._journal = Journal(store)
        self._progress = Progress(store, event, brings_damage_back=event.kind == UNDONE and self._mends(event))
        self._rows = RowsUndo(store, self._progress, force)
        self._databases = DatabasePlans(store, self._progress, self._rows, force)

    def run(self, *, is_undone: bool = False) -> Outcome:
        event, progress = self._event, self._progress
        record, left, remarks = progress.record, progress.left, progress.remarks
        self._store.prepare()
        self._take_back()
        self._give_up_links_to_keys()
        remove_drafts({os.path.dirname(each.path) for each in event.changes})
        remarks += [each for path, said in progress.once_done.items() if path not in left for each in said]
        done = self._progress.what_was_done()
        is_whole = set(left) <= {each.path for each in event.changes if each.is_final} and not progress.has_left_rows
        if done:
            record.text = done
        elif is_undone:
            record.text = ALREADY.format(event.id)
        elif is_whole and not left:
            record.text = f"Change {event.id} needs no undo, since all is as it was before it."
        else:
            record.text = f"Nothing of change {event.id} was undone."
        record.undoes = event.id * is_whole
        if is_whole:  # whoever undoes it knows of it
            progress.attempt(self._store.path(), partial(self._journal.mark_told, event))
        steps = [each for each in record.changes if each.path not in self._progress.set_aside]
        record.can_undo = bool(done and (steps or record.rows or record.moves))
        if not is_whole and progress.brings_damage_back:  # so part of the damage is back, and is now the newest change
            record.kind = CHANGED
        if record.id or done or (is_whole and not is_undone):
            progress.finish()
        if not (is_whole or event.was_tried):
            with contextlib.suppress(OSError):
                self._journal.update(replace(event, was_tried=True))
        if replaced := [each for each in dict.fromkeys(progress.replaced) if each not in left]:
            names = listed(replaced, self._store.homes)
            remarks.append(f"The later version of {names} was replaced, and `undo {record.id}` brings it back.")
        if spoilt := [each for each in dict.fromkeys(progress.spoilt) if each not in left]:
            remarks.append(AFTER_THE_DAMAGE.format(listed(spoilt, self._store.homes)))
        with contextlib.suppress(OSError):
            remove(own_writes.mark_of(self._store, own_writes.UNDOING))
        return Outcome(record, left, remarks, progress.can_force)

    def _mends(self, event: Event) -> bool:
        """Whether it is an undo of damage, and not an undo of such an undo."""
        with contextlib.suppress(GuardError):
            return event.kind == UNDONE and not (event.undoes and self._mends(self._journal.get(event.undoes)))
        return True

    def _take_back(self) -> None:
        event, homes = self._without_what_was_moved_on(self._without_new_links()), self._store.homes
        # A folder is moved before the changes that name it by the place to which it goes, and after the others.
        early = [each for each in event.moves if any(is_within(change.path, each[0]) for change in event.changes)]
        for origin, place in early:
            self._progress.attempt(place, partial(self._move_back, origin, place))
        homes.find_links()
        for changes in _in_stages([each for each in event.changes if not _is_unkept(each)]):
            self._plan_and_apply(changes)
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
        self._progress.remarks += self._skills_that_are_there_twice()
        for rows in self._journal.rows_of(event):
            self._progress.attempt(rows.database, partial(self._rows.take_back, rows))

    def _skills_that_are_there_twice(self) -> list[str]:
        homes, moved = self._store.homes, {origin for origin, _ in self._event.moves}
        new = (each.path for each in self._progress.record.changes if not each.before)
        back = {os.path.dirname(each) for each in new if os.path.basename(each) == SKILL_FILE} - moved
        return [TWICE.format(*(listed([each], homes) for each in pair)) for pair in with_namesakes(back, homes)]

    def _plan_and_apply(self, changes: list[Change]) -> None:
        """Once more for a database that its plugin has written to in between."""
        record, left = self._progress.record, self._progress.left
        for tries_left in reversed(range(MOST_TRIES)):
            steps = [step for change in changes if (step := self._planned(change))]
            self._apply([each for each in steps if not self._stays_with_its_database(each)])
            if not (tries_left and (busy := {path for path, why in left.items() if why == JUST_WRITTEN})):
                return
            changes = [each for each in changes if each.path in busy and left.pop(each.path)]
            record.changes = [e for e in record.changes if not any(e.path == each.path for each in changes)]

    def _stays_with_its_database(self, step: Change) -> bool:
        """A plugin's key or settings may fit only the version of the database that is there."""
        plugins, left = self._store.homes.plugins, self._progress.left
        if not (step.before and step.before.kind == LINK and plugins.is_beside_a_database(step.path)):
            return False
        staying = [each for each in plugins.databases if each in left and is_within(step.path, plugins.place_of(each))]
        left |= {step.path: WITH_ITS_DATABASE.format(listed(staying, self._store.homes))} if staying else {}
        return bool(staying)

    def _without_new_links(self) -> Event:
        """Of those behind which there is later work, unless that is forced."""
        event, progress, homes = self._event, self._progress, self._store.homes
        for link in new_links.with_later_work(self._event):
            later = listed(link.later_work, homes)
            if self._force:
                progress.remarks.append(OUT_OF_SIGHT.format(later))
                continue
            progress.left[link.path], progress.can_force = WORK_BEHIND_A_LINK.format(later, event.id), True
            event = _without(link.places, event)
        return event

    def _without_what_was_moved_on(self, event: Event) -> Event:
        """Or else the skill would be there twice."""
        for origin, place in (each for each in event.moves if not (self._force or os.path.lexists(each[1]))):
            standing = (each for each, is_undone in self._journal.history() if each.id > event.id and not is_undone)
            if later := next((each for each in standing if any(move[0] == place for move in each.moves)), None):
                self._progress.left[origin] = MOVED_ON.format(later.id)
                event = _without([origin], event)
        return event

    def _move_back(self, origin: str, place: str) -> None:
        """As a whole, so that later work in it comes along."""
        if not is_folder(place):
            return
        there, here = (listed([each], self._store.homes) for each in (origin, place))
        if os.path.lexists(origin):
            self._progress.remarks.append(TWICE.format(there, here))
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
            self._shut_others_out_again(change)
            raise GuardError("it was overwritten in place, or could not be kept")
        gone = [each for each in self._event.profiles if is_within(path, each) and not os.path.lexists(each)]
        if wanted and gone and not self._force:
            raise NeedsForceError(PROFILE_GONE.format(shown(os.path.basename(gone[0])), self._event.id))
        if wanted and wanted.kind == DATA:
            return self._databases.for_its_content(change, wanted)
        if database_of(path) and not (change.is_only_of_the_mode and os.path.exists(path)):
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
            self._progress.once_done[path] = [AS_IT_IS_NOW.format(listed([path], self._store.homes))]
            wanted = wanted._replace(seal=seal_of(os.lstat(self._store.find(wanted.reference))))
        if now and not left and any(is_within(path, e) for _, e in self._progress.record.moves) and not self._force:
            return []  # it came along, with any later work
        if left and not (now or self._force or self._was_moved(path)):
            raise NeedsForceError(GONE_SINCE.format(self._event.id))
        if now and now.kind == LINK and not now.reference:
            raise GuardError("what is there now could not be kept")
        if DATABASE_FILE.fullmatch(path) and not (now and change.is_only_of_the_mode):
            return self._databases.for_its_file(change, now)
        if now and wanted and not left and defaults.is_a_fuller_log(path, wanted, now, self._store):
            return []
        if (
            now
            and now.kind != FOLDER
            and not (is_same(now, left) if left else defaults.is_default(path, now, self._store))
        ):
            if not self._force:
                return self._with_the_later_work(change, now)
            self._progress.replaced.append(path)
        return [Change(path, now, wanted)]

    def _shut_others_out_again(self, change: Change) -> None:
        """Of a file whose content cannot come back, and which may well hold a key."""
        path, before, after = change
        check_place(self._store, path)
        with contextlib.suppress(OSError):
            if before and after and after.mode & ~before.mode and os.lstat(path).st_mode == stat.S_IFREG | after.mode:
                own_writes.mark(self._store, path)
                os.chmod(path, before.mode)
                self._progress.deeds.append(SHUT_AGAIN.format(listed([path], self._store.homes), before.mode))

    def _with_the_later_work(self, change: Change, now: Entry) -> list[Change]:
        path, wanted, left = change
        if not (wanted and (joined := merged(path, left, wanted, now, self._store))):
            raise NeedsForceError(self._why_it_stays(change))
        if joined == now:
            return []
        self._progress.once_done[path] = [LATER_WORK_STAYS.format(listed([path], self._store.homes))]
        return [Change(path, now, joined)]

    def _was_moved(self, path: str) -> bool:
        return any(is_within(path, origin) for origin, _ in self._event.moves)

    def _why_it_stays(self, change: Change) -> str:
        if change.after or self._was_moved(change.path) or not change.before or change.before.kind not in (COPY, LINK):
            return CHANGED_AGAIN.format(self._event.id)
        how = ", which `zcat -f` reads" * (change.before.kind == COPY)
        return MADE_ANEW.format(in_full(self._store.find(change.before.reference)), how, self._event.id)

    def _apply(self, steps: list[Change]) -> None:
        if not steps:
            return
        self._progress.record.changes += steps
        self._progress.save()
        removals = sorted((each for each in steps if not each.after), reverse=True)
        for step in [*removals, *sorted(each for each in steps if each.after)]:
            self._progress.attempt(step.path, partial(put_back, self._store, step.path, step.after, step.before))

    def _give_up_links_to_keys(self) -> None:
        """So that each has one link again. It is done last, since one file may have had two names."""
        for path, _, after in self._progress.record.changes:
            with contextlib.suppress(OSError):
                if after and after.kind == LINK and os.path.basename(path) in KEY_FILES:
                    facts = os.lstat(path)
                    for link in (each for each in self._store.links() if is_a_link_to(each, facts)):
                        self._store.drop(link)


def _without(places: Collection[str], event: Event) -> Event:
    changes = [e for e in event.changes if not any(is_within(e.path, each) for each in places)]
    moves = [e for e in event.moves if not any(is_within(e[0], each) for each in places)]
    return replace(event, changes=changes, moves=moves)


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
