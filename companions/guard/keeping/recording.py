"""Makes events of what was found, saves them, and hands them on to be told."""

import contextlib
import itertools
import json
import math
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, field

from ..errors import GuardError
from ..homes import is_within
from ..table import CREDENTIALS, OWN_DATABASES, PLUGIN_DATA, SKILL_FILE
from ..wording import listed, shown
from .areas import COPY, DATA, Entry
from .conversations import edits
from .conversations.backup import newest_backup
from .conversations.census import Doubt, Rows
from .conversations.sqlite import Cell
from .damage import with_lasting_links
from .databases import FEW_ROWS, rows_of_lost_tables
from .defaults import is_default
from .harmless import harmless_among
from .journal import CHANGED, KEPT, Change, Event, Journal
from .moved_keys import MovedKeys
from .own_work import OwnWork
from .plugin_databases import Wipe
from .rounds import A_JOB, IN_THE_BACKGROUND, Call
from .sentences import of_a_wipe, sentences
from .store import EMPTY, Store

BY_A_CALL = "A call of {} changed Hermes's own files."
BESIDE_THE_BACKGROUND = "Hermes's own files changed while a background command of the agent's was at work."
BY_A_JOB = "A scheduled job's script changed Hermes's own files."
WHICH_SCRIPT = "That script was {}."
UNLESS_THE_USERS = "If that was you, all is well."
BESIDE_AN_IDLER = "These changed while a background command of the agent's was running, but writing no file."
ONCE_MORE = "These changed once more while a background command of the agent's was at work."
MOST_TOLD_IN_A_ROW, MOST_KEPT_IN_A_ROW, IN_A_ROW_SECONDS = 3, 100, 600
SAVING_NS = 200_000_000  # from an editor's last write to its rename
OF_ITS_OWN = "A call of {} changed what the agent had made earlier in that turn."
HARMLESS = "A call of {} tidied up, or changed what a script keeps for itself."
IN_A_PLUGINS_ROWS = "A call of {} changed rows in another plugin's database."
IN_A_PROJECT = "A call of {} changed a linked skill or plugin in the project that it was working on."
TO_A_MOVED_KEY = (
    "During {}, {} was written to in the place to which it had been moved."
    " The guard had only a link to it, so whatever that replaced cannot be brought back."
)


@dataclass
class Findings:
    changes: list[Change]
    losses: Sequence[Rows] = ()
    moves: Sequence[list[str]] = ()
    restored: Collection[str] = field(default_factory=list)
    advice: str = ""
    wipes: Sequence[Wipe] = ()
    since_ns: int = 0  # of the look before

    def take(self, is_wanted: Callable[[Change], bool]) -> "Findings":
        """Splits those off, unless they were put back at once."""
        taken = [each for each in self.changes if each.path not in self.restored and is_wanted(each)]
        paths = {each.path for each in taken}
        moves = [each for each in self.moves if each[0] in paths]
        self.changes = [each for each in self.changes if each.path not in paths]
        self.moves = [each for each in self.moves if each not in moves]
        return Findings(taken, moves=moves)


class Recorder:
    def __init__(self, store: Store, tell: Callable[[Event, str], None], own_work: OwnWork) -> None:
        self._store, self.tell, self._own_work = store, tell, own_work
        self._told_at: dict[tuple[str, Cell], float] = {}
        self._going_on: dict[str, tuple[Entry | None, float, int]] = {}  # for `_times_in_a_row`
        self.unsaved: list[tuple[Event, Sequence[Rows]]] = []  # for want of room
        self.moved_keys = MovedKeys(store)

    def told_elsewhere(self, since_ns: int, *, only_kept: bool) -> set[tuple[str, Entry | None]]:
        """How other calls have left files meanwhile. Another Hermes may be watching the same home."""
        events = itertools.takewhile(lambda each: each.at * 1e9 > since_ns, Journal(self._store).newest_first())
        with contextlib.suppress(GuardError):
            return {(e.path, e.after) for event in events if event.kind == KEPT or not only_kept for e in event.changes}
        return set()

    def tell_of(self, call: Call, found: Findings, opening: str = "") -> None:
        made, tool = self._own_work.of(call.waiting or call.session), shown(call.tool)
        folders = [each.path for each in found.changes if each.has_become_a_folder and each.path in made]
        own = found.take(lambda each: each.path in made or any(is_within(each.path, folder) for folder in folders))
        self.keep_quietly(call, own, OF_ITS_OWN.format(tool))
        emptied = {
            os.path.dirname(e.path) for e in found.changes if not e.after and os.path.basename(e.path) == SKILL_FILE
        }
        worked_on = found.take(lambda e: any(is_within(e.path, each) for each in call.projects if each not in emptied))
        self.keep_quietly(call, worked_on, IN_A_PROJECT.format(tool))
        self.keep_quietly(
            call, found.take(harmless_among(found.changes, self._store).__contains__), HARMLESS.format(tool)
        )
        self._sort_out_plugins_rows(call, found)
        if call.is_a_job:  # which may well be there to keep a file up to date
            which = WHICH_SCRIPT.format(listed([call.script], self._store.homes)) if call.script else ""
            found.advice = f"{found.advice} {which}"
            edited = found.take(lambda each: self._is_an_edit(each) and not self._is_its_first_overwrite(each, which))
            if edited.changes:  # also if it cannot be undone
                self.record(self._event(KEPT, f"{BY_A_JOB} {which}".strip(), call, edited), call.session)
        if call.wrote_nothing or call.only_printed:
            edited = found.take(lambda each: self._is_an_edit(each) and not _may_be_moved_in(each, found.since_ns))
            self.keep_quietly(call, edited, BESIDE_AN_IDLER)
        if call.is_in_the_background:
            times = {each: self._times_in_a_row(each) for each in found.changes}
            found.take(lambda each: times[each] > MOST_KEPT_IN_A_ROW)
            self.keep_quietly(call, found.take(lambda each: times[each] > MOST_TOLD_IN_A_ROW), ONCE_MORE)
        if found.changes or found.losses:
            opening = opening or {IN_THE_BACKGROUND: BESIDE_THE_BACKGROUND, A_JOB: BY_A_JOB}.get(call.tool, BY_A_CALL)
            event = self._event(CHANGED, opening.format(tool), call, found)
            event.text += f" {UNLESS_THE_USERS}" * call.is_in_the_background
            event.was_foreseen = all(any(is_within(path, each) for each in call.asked_about) for path in event.paths)
            self.record(event, call.session, found.losses)
            self.moved_keys.follow(event.changes)

    def tell_of_moved_keys(self, calls: Sequence[Call]) -> None:
        """A write while no call was running is the user's."""
        if (paths := self.moved_keys.take_the_written()) and calls:
            call = calls[-1]
            during = call.tool if call.is_a_job or call.is_in_the_background else f"a call of {shown(call.tool)}"
            text = TO_A_MOVED_KEY.format(during, listed(paths, self._store.homes))
            self.record(Event(CHANGED, text, paths, call.tool), call.session)

    def _sort_out_plugins_rows(self, call: Call, found: Findings) -> None:
        """Its plugin edits such a database all day, so only a lost table counts, unless that is its own work."""

        def is_theirs(change: Change) -> bool:
            return DATA in change.kinds and self._store.homes.row_of(change.path) is PLUGIN_DATA

        quiet = []
        for change in found.take(is_theirs).changes:
            path, before, after = change
            is_named = os.path.basename(path) in call.databases
            lost = rows_of_lost_tables(before, after, self._store) if before and after else 0
            is_foreseen = is_named and call.speaks_of_deleting
            is_a_wipe = lost > FEW_ROWS and call.runs_apart and os.path.basename(path) in OWN_DATABASES
            if (lost and is_foreseen) or is_a_wipe or (is_named and lost == math.inf):
                found.changes.append(change)
            elif lost or is_named:
                quiet.append(change)
        told, remarks = {each.path for each in found.changes}, list[str]()
        for wipe in found.wipes:
            if (path := wipe.change.path) not in told:
                quiet = [each for each in quiet if each.path != path]
                (found.changes if wipe.is_told else quiet).append(wipe.change)
            if wipe.is_told or path in told:
                found.advice = " ".join([found.advice, *of_a_wipe(wipe, self._store)])
            else:
                remarks += of_a_wipe(wipe, self._store)
        self.keep_quietly(call, Findings(quiet, advice=" ".join(remarks)), IN_A_PLUGINS_ROWS.format(shown(call.tool)))

    def _times_in_a_row(self, change: Change) -> int:
        """That a file was edited beside a background command. One that keeps writing must not be told every second."""
        last, at, times = self._going_on.get(change.path, (None, 0.0, 0))
        goes_on = self._is_an_edit(change) and last == change.before and time.time() - at < IN_A_ROW_SECONDS
        self._going_on[change.path] = change.after, time.time(), (times := times * goes_on + 1)
        return times

    def keep_quietly(self, call: Call, found: Findings, opening: str) -> None:
        if (found.changes or found.losses) and (event := self._event(KEPT, opening, call, found)).can_undo:
            self.record(event, call.session, found.losses)

    def tell_of_edits(self, doubt: Doubt, cells: list[Cell]) -> None:
        """The look after a later call may have found some of them first."""
        if untold := [each for each in cells if self._told_at.get((doubt.database, each), 0) < doubt.began]:
            backup = newest_backup(self._store, doubt.database)
            rows = Rows(doubt.database, backup, [], [], edited=edits.grouped(untold), was_at=doubt.began)
            self.tell_of(Call(doubt.tool, doubt.session), Findings([], [rows]))

    def record(self, event: Event, session: str, losses: Sequence[Rows] = ()) -> None:
        self.unsaved.append((event, losses))
        self.save()
        self.tell(event, session)

    def save(self) -> None:
        with contextlib.suppress(OSError):
            while self.unsaved:
                event, losses = self.unsaved[0]
                self._store.prepare()
                event.rows = [self._store.put(json.dumps(asdict(each)).encode()) for each in losses]
                Journal(self._store).add(event, is_untold=event.kind != KEPT)
                del self.unsaved[0]

    def _event(self, kind: str, opening: str, call: Call, found: Findings) -> Event:
        changes, losses = with_lasting_links(found.changes, self._store), found.losses
        text = " ".join([opening, *sentences(changes, found.restored, losses, found.moves, self._store)])
        text = f"{text} {found.advice.strip()}".strip()
        left = [each for each in changes if each.path not in found.restored and not each.is_final]
        paths = [each.path for each in changes] + [each.database for each in losses]
        event = Event(kind, text, paths, call.tool, changes, moves=list(found.moves))
        standing = (each for each in self._store.homes.all()[1:] if not any(e.path == each for e in changes))
        event.profiles = [each for each in standing if any(is_within(path, each) for path in paths)]
        event.can_undo = bool(left or any(each.can_come_back for each in losses))
        for rows in (each for each in losses if each.edited):
            self._told_at |= dict.fromkeys(((rows.database, cell) for cell in rows.cells), time.time())
            with contextlib.suppress(sqlite3.Error):
                rows.became_at = edits.note_now(rows.backup, rows.database, rows.edited)
        return event

    def _is_its_first_overwrite(self, change: Change, which_script: str) -> bool:
        """Of a key, or of what no snapshot can keep. A job that renews one every hour is told of only once."""
        told = (each for each in Journal(self._store).newest_first() if each.kind == CHANGED and each.tool == A_JOB)
        is_a_key = change.is_final or self._store.homes.row_of(change.path) is CREDENTIALS
        earlier = (each for event in told if which_script in event.text for each in event.changes)
        return is_a_key and not any((e.path, e.is_final) == (change.path, change.is_final) for e in earlier)

    def _is_an_edit(self, change: Change) -> bool:
        """To delete or empty a file, or to set its mode, no byte need be written. Hermes makes some anew at once."""
        path, _, after = change
        if not after or change.is_only_of_the_mode:
            return False
        if after.kind != COPY:
            return after.size > 0 or after.kind == DATA
        return after.reference != EMPTY and not (
            self._store.homes.is_always_read(path) and is_default(path, after, self._store)
        )


def _may_be_moved_in(change: Change, since_ns: int) -> bool:
    """Which takes no write either. A file that the user saves has a new time, and its old mode."""
    with contextlib.suppress(OSError):
        is_older = os.lstat(change.path).st_mtime_ns < since_ns - SAVING_NS
        return change.has_a_new_mode or (is_older and DATA not in change.kinds)
    return False
