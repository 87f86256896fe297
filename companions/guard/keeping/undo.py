"""Takes an event back. What that replaces is kept first, in an event of its own."""

import contextlib
import itertools
import json
import math
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..errors import GuardError
from ..homes import is_within
from ..reading.acts import is_folder
from ..table import DATABASE, KEY_FILES, SIDE_FILES
from ..wording import amounts, counted, in_full, listed, shown
from . import databases, defaults, own_writes
from .areas import COPY, DATA, DATABASE_FILE, FOLDER, LINK, SYMLINK, UNKEPT, Entry, entry_of, is_same
from .conversations import edits, rebuilding, recovery, schema, search_index
from .conversations.backup import newest_backup
from .conversations.census import Rows
from .journal import CHANGED, KEPT, UNDONE, Change, Event, Journal
from .restoring import check_place, move, put_back
from .store import Store, is_a_link_to

FAULTS = (GuardError, OSError, sqlite3.Error)
CHANGED_AGAIN = "it has been changed again since; `undo {} force` replaces it all the same"
MODE_SET_AGAIN = "its mode has been set to {:03o} since; `undo {} force` sets it to {:03o}"
MADE_ANEW = (
    "a new one has been made since, which stays. The deleted one is kept as {}{}."
    " `undo {} force` puts it in the new one's place, and can be undone too"
)
RESTART = "Restart Hermes now, since until then it writes to the damaged file. That is kept as {}."
IN_USE = "a new one is there, and may be in use. Stop Hermes, move that one aside, and run `undo {}` from the shell"
HAS_NEW_ROWS = (
    "a new one has rows of its own by now; `undo {} force` puts the old rows in their place, and can be undone"
)


class NeedsForceError(GuardError):
    """The undo would cost later work."""


class Outcome(NamedTuple):
    event: Event  # of the undo itself; its id is 0 if there was nothing to do
    left: dict[str, str]  # each path that was not put back, and why
    remarks: list[str]
    can_force: bool = False  # some of what was left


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
    standing = [event for event, is_undone in Journal(store).history() if event.can_undo and not is_undone]
    waiting, passed = [each for each in standing if each.kind == CHANGED], list[str]()
    for event, older in itertools.zip_longest(waiting, waiting[1:]):
        was_tried, outcome = event.was_tried, _Undo(store, event, force).run()
        if outcome.event.id or force or not (older and was_tried):
            goes_on = [f"Another `undo` goes on to change {older.id}."] if older and not outcome.event.id else []
            return outcome._replace(remarks=[*passed[:1], *outcome.remarks, *goes_on])
        passed.append(f"Change {event.id} was passed over, and `undo {event.id}` says why.")
    if quiet := next((each for each in standing if each.kind == KEPT), None):
        raise GuardError(f"no change raised an alarm; `snapshots` lists those that did not, such as `undo {quiet.id}`")
    raise GuardError("there is no change to undo")


class _Undo:
    def __init__(self, store: Store, event: Event, force: bool) -> None:
        self._store, self._event, self._force = store, event, force
        self._journal = Journal(store)
        self._outcome = Outcome(Event(UNDONE, f"An undo of {event.id} was begun.", can_undo=True), {}, [])
        self._brought = self._conversations = self._reverted = self._other_rows = 0
        self._deeds: list[str] = []  # what no count says
        self._set_aside: list[str] = []  # the files of a broken database, which no undo should bring back
        self._replaced: list[str] = []  # by force
        self._has_left_values = self._can_force = False

    def run(self, *, is_undone: bool = False) -> Outcome:
        event, (record, left, remarks, _) = self._event, self._outcome
        self._store.prepare()
        self._take_back()
        done = self._what_was_done()
        is_whole = not (set(left) - {each.path for each in event.changes if each.is_final} or self._has_left_values)
        if done:
            record.text = done
        elif is_undone:
            record.text = f"Change {event.id} is undone already."
        elif is_whole and not left:
            record.text = f"Change {event.id} needs no undo, since all is as it was before it."
        else:
            record.text = f"Nothing of change {event.id} was undone."
        record.undoes = event.id * is_whole
        if is_whole:
            self._attempt(self._store.path(), partial(self._journal.mark_told, event))  # whoever undoes it knows of it
        steps = [each for each in record.changes if each.path not in self._set_aside]
        record.can_undo = bool(done and (steps or record.rows or record.moves))
        if record.id or done or (is_whole and not is_undone):
            self._attempt(self._store.path(), self._save)
        if not (is_whole or event.was_tried):
            with contextlib.suppress(OSError):
                self._journal.update(replace(event, was_tried=True))
        if replaced := [each for each in self._replaced if each not in left]:
            names = listed(replaced, self._store.homes)
            remarks.append(f"The later version of {names} was replaced, and `undo {record.id}` brings it back.")
        return self._outcome._replace(can_force=self._can_force or self._has_left_values)

    def _take_back(self) -> None:
        event, homes = self._event, self._store.homes
        # A folder is moved before the changes that name it by the place to which it goes, and after the others.
        early = [each for each in event.moves if any(is_within(change.path, each[0]) for change in event.changes)]
        for origin, place in early:
            self._attempt(place, partial(self._move_back, origin, place))
        homes.find_links()
        for changes in _in_stages([each for each in event.changes if not _is_unkept(each)]):
            self._apply([step for change in changes if (step := self._planned(change))])
            # A link that is back makes its target one of Hermes's folders again.
            homes.find_links() if any(SYMLINK in _kinds(each) for each in changes) else homes.refresh()
        for origin, place in (each for each in event.moves if each not in early):
            self._attempt(place, partial(self._move_back, origin, place))
        for path, entry, _ in sorted(event.changes, key=lambda each: each.path, reverse=True):
            if entry and entry.kind == FOLDER and ~entry.mode & 0o700 and path not in self._outcome.left:
                self._attempt(path, partial(put_back, self._store, path, entry))  # only now that it is filled
        if unkept := [each.path for each in event.changes if _is_unkept(each) and not os.path.lexists(each.path)]:
            self._outcome.remarks.append(f"Never kept, and so to be made or fetched again: {listed(unkept, homes)}.")
        for reference in event.rows:
            rows = Rows(**json.loads(self._store.get(reference)))
            self._attempt(rows.database, partial(self._rows, rows))

    def _what_was_done(self) -> str:
        record = self._outcome.event
        skipped = {*self._set_aside, *self._outcome.left}
        steps = [each for each in record.changes if each.path not in skipped]
        record.paths = [each.path for each in steps if FOLDER not in _kinds(each)]
        counts = {"file": len(record.paths), "folder": 0 if record.paths else len(steps), "message": self._brought}
        done = amounts(**counts, conversation=self._conversations, **{"other row": self._other_rows})
        deeds = list(self._deeds)
        if self._reverted:
            deeds.append(f"Conversations got {counted(self._reverted, 'other value' if done else 'value')} back.")
        opening = f"Undid {self._event.id}: {done}." if done else f"Undid {self._event.id}."
        return " ".join([opening, *deeds]) if done or deeds else ""

    def _move_back(self, origin: str, place: str) -> None:
        """As a whole, so that later work in it comes along."""
        if not is_folder(place):
            return
        there, here = (listed([each], self._store.homes) for each in (origin, place))
        if os.path.lexists(origin):
            self._outcome.remarks.append(f"That skill is now both at {there} and at {here}. Remove one of them.")
            return
        self._outcome.event.moves.append([place, origin])
        self._save()
        move(self._store, place, origin)
        self._deeds.append(f"Moved {here} back to {there}.")

    def _save(self) -> None:
        record = self._outcome.event
        self._journal.update(record) if record.id else self._journal.add(record)

    def _attempt(self, path: str, action: Callable[[], object]) -> None:
        try:
            action()
        except FAULTS as error:
            self._outcome.left[path] = getattr(error, "strerror", None) or str(error)
            self._can_force |= isinstance(error, NeedsForceError)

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
        self._attempt(change.path, lambda: steps.extend(self._plan(change)))
        return next(iter(steps), None)

    def _plan(self, change: Change) -> list[Change]:
        path, wanted = change.path, change.before
        if change.is_final:
            raise GuardError("it was overwritten in place, or could not be kept")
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
        if is_same(now, wanted):
            return []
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
        now = databases.entry_now(self._store, change.path)
        if databases.holds_the_same(now, wanted, self._store):
            return []
        is_as_left = change.after and (
            now.seal == change.after.seal or databases.holds_the_same(now, change.after, self._store)
        )
        if not (now.reference or self._force):
            raise NeedsForceError(
                f"what is there now could not be kept; `undo {self._event.id} force` replaces it all the same"
            )
        if not (is_as_left or self._force):
            raise NeedsForceError(CHANGED_AGAIN.format(self._event.id))
        return [Change(change.path, now, wanted)]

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
            added = recovery.restore(recovery.everything_in(earlier, change.path))
            self._tell_of_titles(recovery.retitle(added))
        self._brought += len(added.messages)
        self._conversations += len(added.sessions)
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
        self._outcome.event.changes += steps
        self._save()
        removals = sorted((each for each in steps if not each.after), reverse=True)
        for step in [*removals, *sorted(each for each in steps if each.after)]:
            self._attempt(step.path, partial(self._put_back, step))

    def _put_back(self, step: Change) -> None:
        put_back(self._store, step.path, step.after)
        if step.after and step.after.kind == LINK and os.path.basename(step.path) in KEY_FILES:
            facts = os.lstat(step.path)
            for link in self._store.links():
                if is_a_link_to(link, facts):
                    self._store.drop(link)  # so that it has one link again

    def _rows(self, rows: Rows) -> None:
        check_place(self._store, rows.database)
        if rows.backup and os.path.exists(rows.database) and not recovery.is_sound(rows.database):
            self._rebuild(rows)
        if (rows.parts or rows.unindexed) and os.path.exists(rows.database):
            self._mend(rows)  # first, since no message can be added while a trigger lacks its table
        if rows.backup:
            self._bring_back(rows)
        if rows.tables or rows.instead:
            self._swap_other_rows(rows)

    def _rebuild(self, rows: Rows) -> None:
        """The new file is whole before it takes the other's place, so that a kill loses nothing."""
        path, store = rows.database, self._store
        backups = filter(os.path.exists, dict.fromkeys([rows.backup, newest_backup(store, path)]))
        with tempfile.TemporaryDirectory(".tmp", ".new", os.path.dirname(path)) as folder:
            count = rebuilding.rebuild(path, fresh := os.path.join(folder, DATABASE), list(backups), rows.was_at)
            shutil.copymode(path, fresh)
            files = list(filter(os.path.exists, (path + side for side in ("", *SIDE_FILES))))
            kept = [Change(each, self._now(each), None) for each in files]
            if not (main := kept[0].before) or not main.reference:
                raise GuardError("it is beyond repair, and could not be kept aside")
            self._outcome.event.changes += kept
            self._set_aside += files
            self._save()
            own_writes.mark(store, path)
            for each in files[1:]:
                put_back(store, each, None)
            os.replace(fresh, path)
        self._deeds.append(f"The database was beyond repair, and was made anew with {counted(count, 'message')}.")
        self._outcome.remarks.append(RESTART.format(in_full(store.find(main.reference))))

    def _swap_other_rows(self, rows: Rows) -> None:
        unwanted, wanted = (rows.tables, rows.instead) if rows.were_added else (rows.instead, rows.tables)
        removed, added = recovery.swap_other_rows(rows.database, unwanted, wanted)
        if count := max(sum(len(each) for *_, each in tables) for tables in (removed, added)):
            self._other_rows += count
            self._keep(Rows(rows.database, "", [], [], were_added=True, tables=added, instead=removed))

    def _keep(self, done: Rows) -> None:
        self._outcome.event.rows.append(self._store.put(json.dumps(asdict(done)).encode()))

    def _mend(self, rows: Rows) -> None:
        if made := schema.mend(rows.database, rows.parts, rows.unindexed, rows.issued):
            self._deeds.append(f"The database got {counted(made, 'part')} of its schema back.")
        if sum(search_index.fill(rows.database, name) for name in rows.unindexed):
            self._deeds.append("The search index is filled again.")

    def _bring_back(self, rows: Rows) -> None:
        if rows.were_added:
            done = replace(recovery.take_back(rows), were_added=False, earlier_texts=[], tables=[])
            done.rewritten = [number for number, _ in rows.earlier_texts]
        else:
            done = recovery.restore(rows)
        self._brought += len(done.messages) + len(rows.earlier_texts)
        self._conversations += len(done.sessions)
        if done.rewritten:  # so that no call is blamed for it
            edits.note_now(rows.backup, rows.database, done.edits, by_an_undo=True)
        if rows.edits:
            self._revert(rows, done)
        if done.can_come_back or done.rewritten:
            self._keep(done)
        if done.were_added and done.sessions and (taken := recovery.retitle(done)):  # the revert may have freed some
            self._tell_of_titles(taken)
            numbered: edits.Group = ("sessions", "title", [each.session for each in taken])
            edits.note_now(rows.backup, rows.database, [numbered], by_an_undo=True)
        if rows.not_backed_up:
            self._outcome.remarks.append(f"{counted(rows.not_backed_up, 'message')} had not been backed up yet.")

    def _revert(self, rows: Rows, done: Rows) -> None:
        done.was_at = edits.note_now(rows.backup, rows.database, rows.edits)
        done.edited, left, taken = recovery.revert(rows, force=self._force)
        done.became_at = edits.note_now(rows.backup, rows.database, done.edited, by_an_undo=True)
        self._brought += len({each.key for each in done.cells if each.table == "messages"})
        self._reverted += sum(each.table != "messages" for each in done.cells)
        if left:
            self._has_left_values = True
            self._outcome.remarks.append(
                f"Changed again since, and so left: {counted(left, 'value')}. Try `undo {self._event.id} force`."
            )
        self._tell_of_titles(taken)

    def _tell_of_titles(self, taken: list[recovery.Title]) -> None:
        self._outcome.remarks.extend(
            f"The conversation {shown(session)} is now {shown(given)}, because another one has the title {shown(text)}."
            for session, text, given in taken
        )


def _in_stages(changes: list[Change]) -> list[list[Change]]:
    """A folder is emptied before it makes way. Then what decides where the paths below it lead, outermost first."""
    in_the_way = tuple(each.path + os.sep for each in changes if each.has_become_a_folder)

    links = (Path(each.path) for each in changes if each.before and each.before.kind == SYMLINK)
    to_a_link = {str(each) for link in links for each in (link, *link.parents)}

    def stage(change: Change) -> float:
        if not change.before:
            return 0 if change.path.startswith(in_the_way) else math.inf
        leads_on = change.path in to_a_link or (
            change.before.kind == FOLDER and (len(_kinds(change)) > 1 or change.shuts_its_owner_out)
        )
        return change.path.count(os.sep) if leads_on else math.inf

    return [list(each) for _, each in itertools.groupby(sorted(changes, key=stage), stage)]


def _is_unkept(change: Change) -> bool:
    return UNKEPT in _kinds(change)


def _kinds(change: Change) -> set[str]:
    return {entry.kind for entry in (change.before, change.after) if entry}
