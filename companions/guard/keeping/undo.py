"""Takes an event back. What that replaces is kept first, in an event of its own."""

import itertools
import json
import math
import os
import sqlite3
import tempfile
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple

from ..errors import GuardError
from ..table import DATABASE, KEY_FILES, SIDE_FILES
from ..wording import amounts, counted, shown
from . import databases
from .areas import COPY, DATA, DATABASE_FILE, FOLDER, LINK, SYMLINK, Entry, entry_of, is_same
from .conversations import edits, recovery
from .conversations.census import Rows
from .journal import CHANGED, UNDONE, Change, Event, Journal
from .restoring import check_place, put_back
from .store import LINKS, Store

FAULTS = (GuardError, OSError, sqlite3.Error)
CHANGED_AGAIN = "it has been changed again since; `undo {} force` replaces it all the same"


class Outcome(NamedTuple):
    event: Event  # of the undo itself; its id is 0 if there was nothing to do
    left: dict[str, str]  # each path that was not put back, and why
    remarks: list[str]


def undo(store: Store, number: int | None, *, force: bool = False) -> Outcome:
    journal = Journal(store)
    waiting = (
        event for event, is_undone in journal.history() if event.kind == CHANGED and event.can_undo and not is_undone
    )
    if not (event := next(waiting, None) if number is None else journal.get(number)):
        raise GuardError("there is no change to undo")
    if not (event.changes or event.rows):
        raise GuardError(f"event {event.id} changed nothing, so there is nothing to undo")
    store.prepare()
    return _Undo(store, event, force).run()


class _Undo:
    def __init__(self, store: Store, event: Event, force: bool) -> None:
        self._store, self._event, self._force = store, event, force
        self._journal = Journal(store)
        self._outcome = Outcome(Event(UNDONE, f"An undo of {event.id} was begun.", can_undo=True), {}, [])
        self._brought = self._conversations = self._reverted = self._other_rows = 0

    def run(self) -> Outcome:
        record = self._outcome.event
        for changes in _in_stages(self._event.changes):
            self._store.homes.refresh()  # a link that is back makes its target one of Hermes's folders again
            self._apply([step for change in changes if (step := self._planned(change))])
        for reference in self._event.rows:
            rows = Rows(**json.loads(self._store.get(reference)))
            self._attempt(rows.database, partial(self._rows, rows))
        files = [each for each in record.changes if each.path not in self._outcome.left and FOLDER not in _kinds(each)]
        record.paths = [each.path for each in files]
        others = {"other row": self._other_rows}
        done = amounts(file=len(files), message=self._brought, conversation=self._conversations, **others)
        record.text = f"Undid {self._event.id}: {done}." if done else f"Undid {self._event.id}."
        if self._reverted:
            record.text += f" Conversations got {counted(self._reverted, 'other value' if done else 'value')} back."
        record.undoes = (
            0 if set(self._outcome.left) - {e.path for e in self._event.changes if e.is_final} else self._event.id
        )
        if record.id or record.undoes:
            record.can_undo = bool(record.changes or record.rows)
            self._save()
        return self._outcome

    def _save(self) -> None:
        record = self._outcome.event
        self._journal.update(record) if record.id else self._journal.add(record)

    def _attempt(self, path: str, action: Callable[[], object]) -> None:
        try:
            action()
        except FAULTS as error:
            self._outcome.left[path] = getattr(error, "strerror", None) or str(error)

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
        if main != path and DATABASE_FILE.fullmatch(path):
            return []  # it goes with its database
        now, left = self._now(path, change.after, wanted), change.after
        if now and left and wanted and now.kind == left.kind and _is_only_of_the_mode(change):
            left, wanted = now._replace(mode=left.mode), now._replace(mode=wanted.mode)  # whatever it holds by now
        if is_same(now, wanted):
            return []
        if now and now.kind == LINK and not now.reference:
            raise GuardError("what is there now could not be kept")
        if DATABASE_FILE.fullmatch(path):
            return self._plan_database(change, now)
        if now and left and not is_same(now, left) and now.kind != FOLDER and not self._force:
            raise GuardError(CHANGED_AGAIN.format(self._event.id))
        if now and not left and now.kind != FOLDER:
            self._outcome.remarks.append(
                f"{self._store.homes.short(path)} had been made anew. That version is kept too."
            )
        return [Change(path, now, wanted)]

    def _plan_content(self, change: Change, wanted: Entry) -> list[Change]:
        check_place(self._store, change.path)
        now = databases.entry_now(self._store, change.path)
        if databases.holds_the_same(now, wanted, self._store):
            return []
        is_as_left = change.after and (
            now.seal == change.after.seal or databases.holds_the_same(now, change.after, self._store)
        )
        if not (now.reference or self._force):
            raise GuardError(
                f"what is there now could not be kept; `undo {self._event.id} force` replaces it all the same"
            )
        if not (is_as_left or self._force):
            raise GuardError(CHANGED_AGAIN.format(self._event.id))
        return [Change(change.path, now, wanted)]

    def _plan_database(self, change: Change, now: Entry | None) -> list[Change]:
        """One that is there may be in use, so it is never swapped or taken away."""
        kept = [each for each in self._event.changes if each.path in (change.path + side for side in ("", *SIDE_FILES))]
        if not now:
            for side in (each for each in kept if each != change):
                put_back(self._store, side.path, side.before)
            return [Change(change.path, None, change.before)]
        if not change.before or os.path.basename(change.path) != DATABASE:
            raise GuardError("a database is there, and may be in use")
        source = self._store.find(change.before.reference)
        with tempfile.TemporaryDirectory(dir=os.path.dirname(source)) as folder:
            for each in kept:
                os.link(
                    self._store.find(each.before.reference if each.before else ""),
                    os.path.join(folder, os.path.basename(each.path)),
                )
            added = recovery.restore(recovery.everything_in(os.path.join(folder, DATABASE), change.path))
            self._tell_of_titles(recovery.retitle(added))
        self._brought += len(added.messages)
        self._conversations += len(added.sessions)
        return []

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
            for link in (step.after.reference, f"{LINKS}/{facts.st_dev}-{facts.st_ino}"):
                self._store.drop(link)  # so that it has one link again

    def _rows(self, rows: Rows) -> None:
        check_place(self._store, rows.database)
        if rows.were_added:
            done = replace(recovery.take_back(rows), were_added=False, earlier_texts=[])
            done.rewritten = [number for number, _ in rows.earlier_texts]
        else:
            if os.path.exists(rows.database) and not recovery.is_sound(rows.database):
                files = filter(os.path.exists, (rows.database + side for side in ("", *SIDE_FILES)))
                self._apply([Change(path, self._now(path), None) for path in files])
                self._outcome.remarks.append("The database was beyond repair, and is kept aside. Restart Hermes.")
            done = recovery.restore(rows)
        self._brought += len(done.messages) + len(rows.earlier_texts)
        self._conversations += len(done.sessions)
        self._other_rows += sum(len(each) for *_, each in done.tables)
        if done.rewritten:  # so that no call is blamed for it
            edits.note_now(rows.backup, rows.database, done.edits, by_an_undo=True)
        if rows.edits:
            self._revert(rows, done)
        self._outcome.event.rows.append(self._store.put(json.dumps(asdict(done)).encode()))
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

    def stage(change: Change) -> float:
        if not change.before:
            return 0 if change.path.startswith(in_the_way) else math.inf
        leads_on = change.before.kind == SYMLINK or (change.before.kind == FOLDER and len(_kinds(change)) > 1)
        return change.path.count(os.sep) if leads_on else math.inf

    return [list(each) for _, each in itertools.groupby(sorted(changes, key=stage), stage)]


def _is_only_of_the_mode(change: Change) -> bool:
    before, after = (entry and entry._replace(mode=0) for entry in (change.before, change.after))
    return change.has_a_new_mode and is_same(before, after)


def _kinds(change: Change) -> set[str]:
    return {entry.kind for entry in (change.before, change.after) if entry}
