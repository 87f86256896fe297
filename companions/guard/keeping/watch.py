"""Looks at the protected files before and after each call that can write. One thread at a time may use it."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial

from ..errors import GuardError
from ..homes import is_within, names_in
from ..table import CONVERSATIONS, TOP_LEVEL, Row
from ..wording import shown
from . import allowance
from .areas import FOLDER, LINK, SETTLING_NS, SYMLINK, Area, load_entries
from .conversations import rewrites
from .conversations.backup import newest_backup
from .conversations.census import Census, Rows, census_of, excuse_edits, rows_lost
from .conversations.proofreading import Doubt
from .damage import State, changes_between, put_back_what_cannot_wait, sentences, with_new_times
from .journal import CHANGED, REPAIRED, Change, Event, Journal
from .notifications import Notifications
from .store import CALLS, COPIES, LINKS, Store, remove, write_whole

DAY = 86_400
BY_A_CALL = "A call of {} changed Hermes's own files."
AFTER_A_KILL = "Hermes stopped during a call of {}, and its files have changed since."


@dataclass(frozen=True)
class Call:
    tool: str
    session: str = ""
    excused: Collection[Row] = ()  # the rows that it may change
    is_allowed: bool = False  # the user has lifted the guard
    asked_about: Collection[str] = ()
    touched: Collection[str] = ()  # it does nothing to these but set their time


@dataclass
class Baseline:
    began_ns: int = 0
    state: State = field(default_factory=dict)
    censuses: dict[str, Census | None] = field(default_factory=dict)
    allowance: str = ""
    touched: Collection[str] = ()  # since the look before, and never written


class Watch:
    def __init__(
        self,
        store: Store,
        tell: Callable[[Event, str], None] = lambda *_: None,
        doubt: Callable[[Doubt], None] | None = None,
    ) -> None:
        self.store, self._tell, self._doubt = store, tell, doubt
        self._told_at: dict[tuple[str, int], float] = {}  # of each rewritten message
        self.calls: dict[Hashable, Call] = {}
        self._areas: dict[str, Area] = {}
        self._notifications = Notifications()
        self._baseline = Baseline()
        self.spans: list[tuple[int, int, list[Call]]] = []  # in which calls ran since the last thorough look
        self._unsaved: list[Event] = []  # for want of room
        self._kept_as_of: object = None
        self._marker = store.path(CALLS, str(os.getpid()))

    def open(self, key: Hashable, call: Call) -> None:
        """Whatever has changed while no call was running is the user's own doing."""
        self.settle()
        self._baseline.state = {top: area.expect_edits(call.asked_about) for top, area in self._areas.items()}
        self.calls[key] = call
        self._leave_marker()

    def close(self, keys: Iterable[Hashable]) -> None:
        try:
            self.settle()
        finally:
            for key in keys:
                self.calls.pop(key, None)
        if self.calls:
            self._leave_marker()
        else:
            self.rest()

    def rest(self) -> None:
        if not self.calls:
            remove(self._marker)
            is_whole = self._kept_as_of == self._store_stamp()
            for area in self._areas.values():
                area.release()
            self._kept_as_of = self._store_stamp() if is_whole else None

    def settle(self) -> None:
        before, calls = self._baseline, list(self.calls.values())
        self._mend_store(calls)
        self._baseline = self._look()
        if calls:
            self.spans.append((before.began_ns, time.time_ns(), calls))
            self._report(before, calls)
        else:
            self._baseline.censuses = self._count(before, is_between_calls=True)
            for path, new in self._baseline.censuses.items():
                if new:
                    excuse_edits(self.store, path, before.censuses.get(path), new, self._baseline.began_ns / 1e9)

    def look_again(self) -> None:
        """At the end of a turn, at every file. No notification tells of a write to a file that stays mapped."""
        self.settle()
        before, spans, self.spans = self._baseline, self.spans, []
        self._baseline = replace(before, state=self._look(is_thorough=True).state)
        spans += [(before.began_ns, time.time_ns(), list(self.calls.values()))] * bool(self.calls)
        told: set[str] = set()
        for began, ended, calls in reversed(spans):
            excused = {row for each in calls for row in each.excused}
            found = changes_between(before.state, self._baseline.state, self.store, began, excused, ())
            changes = [e for e in found if e.path not in told and began - SETTLING_NS < _changed_at(e.path) <= ended]
            told.update(each.path for each in changes)
            self._tell_of(BY_A_CALL, calls[-1], changes)
        self._leave_marker() if self.calls else self.rest()

    def stop(self) -> None:
        self._notifications.close()

    def keeps(self, paths: Collection[str]) -> bool:
        """Whether a change to these could be undone."""
        areas = (
            each
            for top, each in self._baseline.state.items()
            if any(is_within(p, top) or is_within(top, p) for p in paths)
        )
        unkept = (
            path
            for entries in areas
            for path, entry in entries.items()
            if entry.kind == LINK and (entry.seal or not entry.reference)
        )
        return not any(each in paths for each in unkept)

    def references(self) -> set[str]:
        entries = (entry for area in self._areas.values() for entry in area.entries.values())
        kept = {entry.reference for entry in entries if entry.kind not in (FOLDER, SYMLINK)}
        return kept.union(
            (area.saved() for area in self._areas.values()), *(each.references() for each in self._unsaved)
        )

    def _look(self, *, is_thorough: bool = False) -> Baseline:
        began, homes = time.time_ns(), self.store.homes
        homes.refresh()
        touched: set[str] = set()
        for top in self._areas.keys() - homes.areas.keys():
            self._areas[top].scan()
            touched |= self._areas[top].never_written()
            self._areas[top].forget()
        self._areas = {
            top: self._areas.get(top) or Area(top, row, self.store, self._notifications)
            for top, row in homes.areas.items()
        }
        state = {top: area.scan(is_thorough=is_thorough) for top, area in self._areas.items()}
        self._kept_as_of = self._store_stamp()
        touched.update(*(area.never_written() for area in self._areas.values()))
        return Baseline(began, state, {}, allowance.text_of(self.store), touched)

    def _count(self, earlier: Baseline, *, is_between_calls: bool = False) -> dict[str, Census | None]:
        return {
            path: census_of(self.store, path, earlier.censuses.get(path), is_between_calls=is_between_calls)
            for path in self.store.homes.databases()
        }

    def _report(self, before: Baseline, calls: list[Call], *, is_late: bool = False) -> None:
        store, call = self.store, calls[-1]
        excused = {row for each in calls for row in each.excused}
        asked_about = {path for each in calls for path in each.asked_about}
        touched = {path for path in call.touched if all(path in each.touched for each in calls)}
        was = with_new_times(before.state, touched.union(self._baseline.touched), store)
        changes = changes_between(was, self._baseline.state, store, before.began_ns, excused, asked_about)
        is_urgent = not (is_late or any(each.is_allowed for each in calls))
        restored = [] if is_late else put_back_what_cannot_wait(changes, store, with_databases=is_urgent)
        if restored:
            self._baseline = self._look()
        # Only now, since to open a database whose journal is missing would start a second one.
        self._baseline.censuses = now = self._count(before)
        replaced = {each.path for each in changes} - set(restored)
        losses = []
        for path, old in before.censuses.items():
            if not old or path in replaced or path not in now:
                continue
            doubt = Doubt(path, before.began_ns / 1e9, old.last, call.tool, call.session)
            later = partial(self._doubt, doubt) if self._doubt and not is_late else None
            if not (new := now[path]):  # it is too busy to ask
                later() if later and CONVERSATIONS not in excused else None
            elif CONVERSATIONS in excused:
                excuse_edits(store, path, old, new, self._baseline.began_ns / 1e9)
            elif rows := rows_lost(store, path, old, new, doubt.began, later):
                losses.append(rows)
        self._tell_of(AFTER_A_KILL if is_late else BY_A_CALL, call, changes, restored, losses)
        if not is_late and self._baseline.allowance not in ("", before.allowance, *allowance.granted_here):
            remove(store.path(allowance.FILE))
            text = (
                "The guard was lifted while a call was running, so it is on again. If that was you, lift it once more."
            )
            self.record(Event(REPAIRED, text, tool=call.tool), call.session)

    def _tell_of(
        self, opening: str, call: Call, changes: list[Change], restored: Sequence[str] = (), losses: Sequence[Rows] = ()
    ) -> None:
        if not (changes or losses):
            return
        text = " ".join([opening.format(shown(call.tool)), *sentences(changes, restored, losses, self.store)])
        left = [each for each in changes if each.path not in restored and not each.is_final]
        event = Event(CHANGED, text, [e.path for e in changes] + [e.database for e in losses], call.tool, changes)
        event.can_undo = bool(left or any(each.messages or each.sessions or each.rewritten for each in losses))
        with contextlib.suppress(OSError):
            event.rows = [self.store.put(json.dumps(asdict(each)).encode()) for each in losses]
        for rows in (each for each in losses if each.rewritten):
            self._told_at |= {(rows.database, number): time.time() for number in rows.rewritten}
            with contextlib.suppress(sqlite3.Error):
                rewrites.note_only(rows.backup, rows.database, rows.rewritten)
        self.record(event, call.session)

    def tell_of_rewrites(self, doubt: Doubt, numbers: list[int]) -> None:
        """The look after a later call may have found some of them first."""
        if untold := [each for each in numbers if self._told_at.get((doubt.database, each), 0) < doubt.began]:
            rows = Rows(doubt.database, newest_backup(self.store, doubt.database), [], [], untold)
            self._tell_of(BY_A_CALL, Call(doubt.tool, doubt.session), [], losses=[rows])

    def record(self, event: Event, session: str) -> None:
        self._unsaved.append(event)
        self._save()
        self._tell(event, session)

    def _save(self) -> None:
        with contextlib.suppress(OSError):
            while self._unsaved:
                Journal(self.store).add(self._unsaved[0], is_untold=True)
                del self._unsaved[0]

    def _store_stamp(self) -> object:
        with contextlib.suppress(OSError):
            return [os.stat(self.store.path(folder)).st_mtime_ns for folder in (COPIES, LINKS)]
        return None

    def _mend_store(self, calls: list[Call]) -> None:
        if self.store.repair() and calls:
            text = "A call deleted some of the guard's records, and they were put back."
            self.record(Event(REPAIRED, text, tool=calls[-1].tool), calls[-1].session)
        if (stamp := self._store_stamp()) is None or stamp != self._kept_as_of:
            self.store.prepare()
            there = {
                f"{each}/{name}"
                for each in (COPIES, LINKS)
                for place in self.store.places(each)
                for name in names_in(place)
            }
            for area in self._areas.values():
                if any(
                    each.reference not in there for each in area.entries.values() if each.kind not in (FOLDER, SYMLINK)
                ):
                    area.forget()
        self._save()

    def _leave_marker(self) -> None:
        """So that the damage can still be undone if the call takes Hermes down with it."""
        with contextlib.suppress(OSError):
            calls = [[each.tool, [row.key for row in each.excused]] for each in self.calls.values()]
            areas = {top: area.saved() for top, area in self._areas.items()}
            write_whole(
                self._marker, json.dumps([self._baseline.began_ns, calls, areas, self._baseline.censuses]).encode()
            )
            self._kept_as_of = self._store_stamp()

    def recover(self) -> None:
        """Reports on each call whose process has died."""
        for name in names_in(self.store.path(CALLS)):
            path = self.store.path(CALLS, name)
            if not name.isdecimal() or (self.calls if path == self._marker else _is_running(int(name), path)):
                continue
            with contextlib.suppress(GuardError, FileNotFoundError, ValueError), open(path, "rb") as file:
                began, calls, areas, censuses = json.load(file)
                state = {top: load_entries(reference, self.store) for top, reference in areas.items()}
                before = Baseline(began, state, {each: census and Census(*census) for each, census in censuses.items()})
                self._baseline = self._look()
                rows = {row.key: row for row in TOP_LEVEL.values()}
                self._report(
                    before, [Call(tool, "", [rows[key] for key in keys]) for tool, keys in calls], is_late=True
                )
            if not self._unsaved:
                remove(path)
        self.rest()


def _changed_at(path: str) -> int:
    with contextlib.suppress(OSError):
        return os.lstat(path).st_ctime_ns
    return 0


def _is_running(process: int, marker: str) -> bool:
    try:
        if time.time() - os.stat(marker).st_mtime > DAY:
            return False
        if os.name != "nt":  # where this would end it
            os.kill(process, 0)
    except PermissionError:
        return True
    except OSError:
        return False
    return True
