"""Looks at the protected files before and after each call that can write. One thread at a time may use it."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Generator, Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import TypeVar, cast

from ..errors import GuardError
from ..homes import is_within, leads_to_a_skill, names_in
from ..table import CONVERSATIONS, PROGRAM, RENAME_A_PROFILE, SKILLS, TOP_LEVEL
from ..wording import shown
from . import allowance, damage, rounds, standalone
from .areas import FOLDER, LINK, SYMLINK, UNKEPT, Area, Entries, load_entries
from .conversations import edits, schema
from .conversations.backup import newest_backup
from .conversations.census import Census, Doubt, Rows, census_of, needs_a_whole_pass, rows_lost, with_lost_parts
from .conversations.proofreading import Proofreader
from .conversations.sqlite import Cell
from .damage import State, changes_between, put_back_what_cannot_wait, sentences, with_new_times
from .databases import DATABASES, Databases
from .journal import CHANGED, KEPT, REPAIRED, Change, Event, Journal
from .notifications import Notifications
from .own_work import OwnWork
from .rounds import Call, Span
from .store import CALLS, COPIES, LINKS, Store, remove, write_whole

DAY = 86_400
Value = TypeVar("Value")
BY_A_CALL = "A call of {} changed Hermes's own files."
BY_A_COMMAND = "Hermes's own {} ran."
OF_ITS_OWN = "A call of {} changed what the agent had made in that turn, or a skill in your project."
AFTER_A_KILL = "Hermes stopped during a call of {}, and its files have changed since."


@dataclass
class Baseline:
    began_ns: int = 0
    state: State = field(default_factory=dict)
    censuses: dict[str, Census | None] = field(default_factory=dict)
    allowance: str = ""
    touched: Collection[str] = ()  # since the look before, and never written
    homes: Entries = field(default_factory=dict)
    unlinked: State = field(default_factory=dict)  # a last look at the folders to which no link leads any more


class Watch:
    def __init__(
        self,
        store: Store,
        tell: Callable[[Event, str], None] = lambda *_: None,
        proofreader: Proofreader | None = None,
    ) -> None:
        self.store, self._tell, self._proofreader = store, tell, proofreader or Proofreader(store)
        self._told_at: dict[tuple[str, Cell], float] = {}
        self.calls: dict[Hashable, Call] = {}
        self.own_work = OwnWork(store)
        self._seen_links: set[str] = set()
        self._own_parts: set[str] = set()  # of the schema, which calls have added
        self._areas: dict[str, Area] = {}
        self._databases = Databases(store)
        self._notifications = Notifications()
        self._baseline = Baseline()
        self.spans: list[Span] = []  # in which calls ran since the last whole round began
        self.round: Iterator[None] | None = None  # whoever has the time takes it a step further
        self._unsaved: list[Event] = []  # for want of room
        self._kept_as_of: object = None
        self._marker = store.path(CALLS, str(os.getpid()))

    def open(self, key: Hashable, call: Call) -> None:
        """Whatever has changed while no call was running is the user's own doing."""
        self.settle()
        for path in self._baseline.censuses if self.calls else ():
            self._proofreader.excuse(path, self._baseline.began_ns / 1e9, is_whole=False)
        if call.names_the_checkout or call.asked_about:
            self._tell_of_each(self._walk_the_checkout())
        expected = {top: area.expect_edits(call.asked_about) for top, area in self._areas.items()}
        self._baseline.state = {**self._baseline.state, **expected}
        self.calls[key] = call
        self._leave_marker()
        self.keep_up_with_the_user()

    def close(self, keys: Collection[Hashable]) -> None:
        is_plain = all(key in keys and not call.asked_about for key, call in self.calls.items())
        try:
            self.settle(in_haste=bool(self.calls) and is_plain)
        finally:
            for key in keys:
                self.calls.pop(key, None)
        self.round = self._round() if self.spans else self.round
        self._leave_marker() if self.calls else self.rest()

    def rest(self) -> None:
        if not self.calls:
            unchecked = [area for area in self._areas.values() if self.spans and area.is_left_to_rounds]
            self._leave_marker(only=unchecked) if unchecked else remove(self._marker)
            is_whole = self._kept_as_of == self._store_stamp()
            for area in self._areas.values():
                area.release()
            self._kept_as_of = self._store_stamp() if is_whole else None

    def settle(self, *, in_haste: bool = False) -> None:
        self._see_the_rest()
        before, calls = self._baseline, list(self.calls.values())
        self._mend_store(calls)
        self._baseline = self._look(in_haste=in_haste)
        if calls:
            self.spans.append(span := Span(before.began_ns, time.time_ns(), calls))
            self._report(before, span)
        else:
            self._baseline.censuses = self._count(before, is_between_calls=True)
            for path, new in self._baseline.censuses.items():
                if new and new is not (old := before.censuses.get(path)):
                    is_whole = needs_a_whole_pass(path, old, new)
                    self._proofreader.excuse(path, self._baseline.began_ns / 1e9, is_whole=is_whole)

    def _see_the_rest(self) -> None:
        """Of the look after the last call. A file that has changed since then is the user's."""
        for top, area in self._areas.items():
            if area.is_half_seen and self.spans:
                span, before, after = self.spans[-1], {top: area.entries}, {top: area.see_the_rest()}
                found = changes_between(before, after, self.store, span.began_ns, span.excused, ())
                if any(each.after and each.before and each.before.kind == FOLDER for each in found):
                    self._tell_of(BY_A_CALL, span.calls[-1], found)

    def keep_up_with_the_user(self) -> None:
        """So that an undo goes back to the user's own version of a file in the checkout."""
        if not self.round and any(area.is_left_to_rounds for area in self._areas.values()):
            self.round = self._round()

    def step(self) -> None:
        steps, self.round = self.round, None
        if steps and next(steps, "done") != "done":
            self.round = steps

    def end_round(self) -> None:
        """At the end of a turn, which may not wait for a quiet moment."""
        while self.round:
            self.step()
        if self.spans:
            self.settle()
            _finish(self._round(is_last=True))

    def _round(self, *, is_last: bool = False) -> Generator[None, None, None]:
        self._see_the_rest()
        ended_ns, is_whole = max((each.ended_ns for each in self.spans), default=0), True
        for area in list(self._areas.values()):
            if not (area.is_left_to_rounds or (area.is_followed and self.spans)):
                continue
            stale = yield from area.stale()
            if not stale or area is not self._areas.get(area.top):
                continue
            if self.calls and not is_last and not self._precede_the_last_look(area, stale):
                is_whole = False  # a call may be half way, and its end starts another round
            else:
                if area.is_followed and not self.calls:
                    area.scan()  # what the kernel has named since the last call is the user's
                self._tell_of_each(self._blame(area, stale))
        if is_whole:
            self.spans = [each for each in self.spans if each.ended_ns > ended_ns]
        self._leave_marker() if self.calls and is_last else self.rest()

    def _precede_the_last_look(self, area: Area, paths: Iterable[str]) -> bool:
        times = (rounds.changed_at(each, area.top, area.stamps) for each in paths)
        return area.is_left_to_rounds and max(times) < self._baseline.began_ns

    def _walk_the_checkout(self) -> list[tuple[Span, list[Change]]]:
        areas = (each for each in self._areas.values() if each.is_left_to_rounds)
        return [found for area in areas if (stale := _finish(area.stale())) for found in self._blame(area, stale)]

    def _blame(self, area: Area, stale: Collection[str]) -> list[tuple[Span, list[Change]]]:
        running = [Span(self._baseline.began_ns, time.time_ns() + DAY * 10**9, list(self.calls.values()))]
        spans = self.spans + running * bool(self.calls)
        found = list(rounds.blamed(area, stale, spans, self.store, is_between_calls=not self.calls))
        self._baseline.state = {**self._baseline.state, area.top: area.entries}
        return found

    def _tell_of_each(self, found: Iterable[tuple[Span, list[Change]]]) -> None:
        for span, changes in found:
            self._tell_of(BY_A_CALL, span.calls[-1], changes)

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
        uncopied = (path for path, entry in self._databases.entries.items() if not entry.reference)
        return not any(each in paths for each in (*unkept, *uncopied))

    def references(self) -> set[str]:
        kept_by: list[Area | Databases] = [*self._areas.values(), self._databases]
        entries = (entry for each in kept_by for entry in each.entries.values())
        kept = {entry.reference for entry in entries if entry.kind not in (FOLDER, SYMLINK, UNKEPT)}
        return kept.union((each.saved() for each in kept_by), *(each.references() for each in self._unsaved))

    def _look(self, *, in_haste: bool = False) -> Baseline:
        began, homes = time.time_ns(), self.store.homes
        homes.refresh()
        state: dict[str, Entries] = {}
        self._scan_new_areas(state, in_haste=in_haste)
        if (links := self._links_to_skills()) != set(homes.links):
            homes.links = links
            homes.refresh()
            self._scan_new_areas(state, in_haste=in_haste)
        touched, unlinked = set[str](), {}
        for top in self._areas.keys() - homes.areas.keys():
            state.pop(top, None)
            unlinked[top] = (area := self._areas[top]).scan()
            touched |= area.never_written()
            area.forget()
        self._areas = {top: self._areas[top] for top in homes.areas if top in state}
        state[DATABASES] = self._databases.scan(path for area in self._areas.values() for path in area.databases)
        self._kept_as_of = self._store_stamp()
        touched.update(*(area.never_written() for area in self._areas.values()))
        return Baseline(began, state, {}, allowance.text_of(self.store), touched, damage.folders_of(homes), unlinked)

    def _scan_new_areas(self, state: dict[str, Entries], *, in_haste: bool) -> None:
        for top, row in self.store.homes.areas.items():
            if top not in state:
                area = self._areas[top] = self._areas.get(top) or Area(top, row, self.store, self._notifications)
                state[top] = area.entries if area.is_left_to_rounds else area.scan(in_haste=in_haste)

    def _links_to_skills(self) -> set[str]:
        """One stays so when its skill is deleted."""
        homes = self.store.homes
        areas = (each for top, each in self._areas.items() if each.row is SKILLS and top not in homes.linked_skills)
        links, seen = {link for area in areas for link in area.links}, self._seen_links
        self._seen_links = links
        return {each for each in links if each in homes.links or leads_to_a_skill(each, in_depth=each not in seen)}

    def _count(self, earlier: Baseline, *, is_between_calls: bool = False) -> dict[str, Census | None]:
        return {
            path: census_of(self.store, path, earlier.censuses.get(path), is_between_calls=is_between_calls)
            for path in self.store.homes.databases()
        }

    def _report(self, before: Baseline, span: Span, *, is_late: bool = False) -> None:
        store, calls, call = self.store, span.calls, span.calls[-1]
        touched = {path for path in call.touched if all(path in each.touched for each in calls)}
        was = with_new_times(before.state, touched.union(self._baseline.touched), store)
        state = {**self._baseline.unlinked, **self._baseline.state}
        changes = changes_between(was, state, store, before.began_ns, span.excused, span.asked_about)
        changes += damage.new_modes(before.homes, self._baseline.homes)
        supported = span.excused - {PROGRAM}  # an update is not undone by its files alone
        others = set(TOP_LEVEL.values()) - supported
        quiet = changes_between(was, state, store, before.began_ns, others, (), with_marked=True) if supported else []
        quiet, changes = (
            damage.with_their_profiles(each, before.homes, self._baseline.homes, store.homes.root)
            for each in (sorted(set(quiet) - set(changes), key=lambda each: each.path), changes)
        )
        is_urgent = not (is_late or any(each.is_allowed for each in calls))
        restored = [] if is_late else put_back_what_cannot_wait(changes, store, with_databases=is_urgent)
        if restored:
            self._baseline = self._look(in_haste=True)
        # Only now, since to open a database whose journal is missing would start a second one.
        self._baseline.censuses = now = self._count(before)
        replaced = {each.path for each in (*changes, *quiet) if not each.is_only_of_the_mode} - set(restored)
        losses = [
            rows
            for path, old in before.censuses.items()
            if old and path in now and path not in replaced and (rows := self._rows_lost(path, old, now[path], span))
        ]
        lost_quietly, losses = (losses, []) if CONVERSATIONS in span.excused else ([], losses)
        mended = [
            each
            for each in losses
            if is_urgent and damage.mend_what_cannot_wait(each, now[each.database] or Census(""))
        ]
        if mended:
            self._baseline.censuses = now = self._count(self._baseline)
        for path in (each.database for each in mended if each.parts[0][0] == schema.RENAMED):
            if old := before.censuses[path]:  # only now can its rows be counted
                losses += filter(None, [self._rows_lost(path, old, now[path], span)])
        names = sorted({name for each in calls for name in each.commands})
        if (quiet or lost_quietly) and names != [RENAME_A_PROFILE]:
            commands = ", ".join(shown(f"hermes {name}") for name in names)
            moves = damage.moves_among(quiet, was, state)
            event = self._event(KEPT, BY_A_COMMAND.format(commands or "command"), call, quiet, (), lost_quietly, moves)
            self._keep_quietly(event, call.session)
        if changes or losses or any(each.names_the_checkout or each.asked_about for each in calls):
            found = self._walk_the_checkout()  # now, so that one undo takes back all of it
            self._tell_of_each(each for each in found if each[0].calls != calls)
            changes += [change for each, more in found if each.calls == calls for change in more]
        self._tell_of(
            AFTER_A_KILL if is_late else BY_A_CALL,
            call,
            changes,
            restored,
            losses,
            damage.moves_among(changes, was, state),
        )
        if all(each.after or each.path in self.own_work.of(call.waiting) for each in changes):  # or it may be moved
            self.own_work.saw(call.waiting, was, state, before.began_ns, span.excused)
        if not is_late and self._baseline.allowance not in ("", before.allowance, *allowance.granted_here):
            remove(store.path(allowance.FILE))
            text = (
                "The guard was lifted while a call was running, so it is on again. If that was you, lift it once more."
            )
            self.record(Event(REPAIRED, text, tool=call.tool), call.session)

    def _rows_lost(self, path: str, old: Census, new: Census | None, span: Span) -> Rows | None:
        waiting, call = {each.waiting for each in span.calls if each.waiting}, span.calls[-1]
        doubt = Doubt(path, span.began_ns / 1e9, old.last, call.tool, call.session, waiting)
        if CONVERSATIONS in span.excused:
            self._proofreader.excuse(path, self._baseline.began_ns / 1e9, is_whole=True)
            return new and rows_lost(self.store, doubt, old, new, lambda *_: [])
        if not new:  # it is too busy to ask
            self._proofreader.compare(doubt, is_urgent=False)
            return None
        was, now = schema.Shape(*old.shape), schema.Shape(*new.shape)
        if renamed := schema.renamed(was, now):
            return Rows(path, "", [], [], parts=renamed)
        if was.parts not in (now.parts, "[]") and was.version == now.version:
            added = schema.names_of(now) - schema.names_of(was)
            self._own_parts |= {each for each in added if not each.startswith("messages_fts")}
        rows = rows_lost(self.store, doubt, old, new, self._proofreader.compare)
        return with_lost_parts(rows, path, old, new, self._own_parts)

    def _tell_of(
        self,
        opening: str,
        call: Call,
        changes: list[Change],
        restored: Sequence[str] = (),
        losses: Sequence[Rows] = (),
        moves: Sequence[list[str]] = (),
    ) -> None:
        made = self.own_work.of(call.waiting or call.session)
        folders = [*call.projects, *(each.path for each in changes if each.has_become_a_folder and each.path in made)]

        def is_own(path: str) -> bool:
            return path in made or any(is_within(path, each) for each in folders)

        if own := [each for each in changes if is_own(each.path) and each.path not in restored]:
            opened, moved = OF_ITS_OWN.format(shown(call.tool)), [each for each in moves if is_own(each[0])]
            self._keep_quietly(self._event(KEPT, opened, call, own, (), (), moved), call.session)
            changes = [each for each in changes if not is_own(each.path) or each.path in restored]
        if changes or losses:
            opened, moved = opening.format(shown(call.tool)), [each for each in moves if not is_own(each[0])]
            event = self._event(CHANGED, opened, call, changes, restored, losses, moved)
            event.was_foreseen = all(any(is_within(path, each) for each in call.asked_about) for path in event.paths)
            self.record(event, call.session)

    def _keep_quietly(self, event: Event, session: str) -> None:
        if event.can_undo:
            self.record(event, session)

    def _event(
        self,
        kind: str,
        opening: str,
        call: Call,
        changes: list[Change],
        restored: Sequence[str],
        losses: Sequence[Rows],
        moves: list[list[str]],
    ) -> Event:
        text = " ".join([opening, *sentences(changes, restored, losses, moves, self.store)])
        left = [each for each in changes if each.path not in restored and not each.is_final]
        paths = [each.path for each in changes] + [each.database for each in losses]
        event = Event(kind, text, paths, call.tool, changes, moves=moves)
        event.can_undo = bool(left or any(each.can_come_back for each in losses))
        for rows in (each for each in losses if each.edited):
            self._told_at |= dict.fromkeys(((rows.database, cell) for cell in rows.cells), time.time())
            with contextlib.suppress(sqlite3.Error):
                rows.became_at = edits.note_now(rows.backup, rows.database, rows.edited)
        with contextlib.suppress(OSError):
            event.rows = [self.store.put(json.dumps(asdict(each)).encode()) for each in losses]
        return event

    def tell_of_edits(self, doubt: Doubt, cells: list[Cell]) -> None:
        """The look after a later call may have found some of them first."""
        if untold := [each for each in cells if self._told_at.get((doubt.database, each), 0) < doubt.began]:
            backup = newest_backup(self.store, doubt.database)
            rows = Rows(doubt.database, backup, [], [], edited=edits.grouped(untold), was_at=doubt.began)
            self._tell_of(BY_A_CALL, Call(doubt.tool, doubt.session), [], losses=[rows])

    def record(self, event: Event, session: str) -> None:
        self._unsaved.append(event)
        self._save()
        self._tell(event, session)

    def _save(self) -> None:
        with contextlib.suppress(OSError):
            while self._unsaved:
                Journal(self.store).add(self._unsaved[0], is_untold=self._unsaved[0].kind != KEPT)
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
                    each.reference not in there
                    for each in area.entries.values()
                    if each.kind not in (FOLDER, SYMLINK, UNKEPT)
                ):
                    area.forget()
        if not os.path.exists(self.store.path(standalone.FILE)):
            with contextlib.suppress(OSError):
                standalone.leave_program(self.store)
        self._save()

    def _leave_marker(self, only: Sequence[Area] = ()) -> None:
        """So that the damage can still be undone if Hermes dies in the call, or before the round that follows it."""
        with contextlib.suppress(OSError):
            running = [call for span in self.spans for call in span.calls] if only else self.calls.values()
            calls = [[each.tool, [row.key for row in each.excused]] for each in running]
            areas = {area.top: area.saved() for area in only or self._areas.values()}
            if self._databases.entries and not only:
                areas[DATABASES] = self._databases.saved()
            began, censuses = (
                (self.spans[0].began_ns, {}) if only else (self._baseline.began_ns, self._baseline.censuses)
            )
            write_whole(self._marker, json.dumps([began, calls, areas, censuses]).encode())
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
                calls = [Call(tool, "", [rows[key] for key in keys]) for tool, keys in calls]
                self._report(before, Span(began, time.time_ns(), calls), is_late=True)
            if not self._unsaved:
                remove(path)
        self.rest()


def _finish(steps: Generator[None, None, Value]) -> Value:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return cast("Value", end.value)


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
