"""Sorts out of the findings what is ordinary work, and so gets a quiet snapshot in place of an alarm."""

import contextlib
import math
import os
import time
from collections.abc import Iterator

from ..homes import is_within
from ..table import CREDENTIALS, OWN_DATABASES, PLUGIN_DATA, SKILL_FILE
from .areas import COPY, DATA, Entry
from .contents import FEW_ROWS, rows_of_lost_tables
from .defaults import is_default
from .findings import Findings
from .harmless import harmless_among
from .journal import CHANGED, Change, Journal
from .own_work import OwnWork
from .rounds import A_JOB, Call
from .sentences import of_a_wipe
from .store import EMPTY, Store

BESIDE_AN_IDLER = "These changed while a background command of the agent's was running, but writing no file."
BESIDE_THE_UNSEEN = "These changed while a command of the agent's may have been running in another container."
ONCE_MORE = "These changed once more while a background command of the agent's was at work."
MOST_TOLD_IN_A_ROW, MOST_KEPT_IN_A_ROW, IN_A_ROW_SECONDS = 3, 100, 600
SAVING_NS = 200_000_000  # from an editor's last write to its rename
OF_ITS_OWN = "A call of {} changed what the agent had made earlier in that turn."
HARMLESS = "A call of {} tidied up, or changed what a script keeps for itself."
IN_A_PLUGINS_ROWS = "A call of {} changed rows in another plugin's database."
IN_A_PROJECT = "A call of {} changed a linked skill or plugin in the project that it was working on."


class Sorter:
    def __init__(self, store: Store, own_work: OwnWork) -> None:
        self._store, self._own_work = store, own_work
        self._going_on: dict[str, tuple[Entry | None, float, int]] = {}  # for `_times_in_a_row`

    def take_the_quiet(self, call: Call, found: Findings) -> Iterator[tuple[str, Findings]]:
        """Each part with its opening words. What stays in `found` is damage."""
        yield OF_ITS_OWN, self._take_its_own_work(call, found)
        yield IN_A_PROJECT, _take_work_in_a_project(call, found)
        yield HARMLESS, found.take(harmless_among(found.changes, self._store).__contains__)
        yield IN_A_PLUGINS_ROWS, self._take_plugins_rows(call, found)
        if call.wrote_nothing or call.only_printed:
            wiped = [each.change for each in found.wipes if call.is_unseen]
            edits = {e for e in found.changes if self._is_an_edit(e) and not _may_be_moved_in(e, found.since_ns)}
            words = BESIDE_THE_UNSEEN if call.is_unseen else BESIDE_AN_IDLER
            yield words, found.take(edits.difference(wiped).__contains__)
        if call.is_in_the_background:
            times = {each: self._times_in_a_row(each) for each in found.changes}
            found.take(lambda each: times[each] > MOST_KEPT_IN_A_ROW)
            yield ONCE_MORE, found.take(lambda each: times[each] > MOST_TOLD_IN_A_ROW)

    def take_a_jobs_edits(self, call: Call, found: Findings) -> Findings:
        """It may well be there to keep a file up to date."""
        return found.take(lambda each: self._is_an_edit(each) and not self._is_its_first_overwrite(each, call.script))

    def _take_its_own_work(self, call: Call, found: Findings) -> Findings:
        made = self._own_work.of(call.waiting or call.session)
        folders = [each.path for each in found.changes if each.has_become_a_folder and each.path in made]
        return found.take(lambda each: each.path in made or any(is_within(each.path, folder) for folder in folders))

    def _take_plugins_rows(self, call: Call, found: Findings) -> Findings:
        """Its plugin edits such a database all day, so only a lost table counts, unless that is its own work."""

        def is_theirs(change: Change) -> bool:
            is_an_edit = bool(change.after) and DATA in change.kinds
            return is_an_edit and self._store.homes.row_of(change.path) is PLUGIN_DATA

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
        told, remarks = {each.path for each in found.changes if each.path not in found.restored}, list[str]()
        for wipe in found.wipes:
            if (path := wipe.change.path) not in told:
                quiet = [each for each in quiet if each.path != path]
                (found.changes if wipe.is_told else quiet).extend([wipe.change, *wipe.sides])
            if wipe.is_told or path in told:
                found.advice = " ".join([found.advice, *of_a_wipe(wipe, self._store)])
                found.needs_the_shell |= wipe.is_spoilt_while_open
            else:
                remarks += of_a_wipe(wipe, self._store)
        return Findings(quiet, advice=" ".join(remarks), wipes=found.wipes)

    def _times_in_a_row(self, change: Change) -> int:
        """That a file was edited beside a background command. One that keeps writing must not be told every second."""
        last, at, times = self._going_on.get(change.path, (None, 0.0, 0))
        goes_on = self._is_an_edit(change) and last == change.before and time.time() - at < IN_A_ROW_SECONDS
        self._going_on[change.path] = change.after, time.time(), (times := times * goes_on + 1)
        return times

    def _is_its_first_overwrite(self, change: Change, script: str) -> bool:
        """Of a key, or of what no snapshot can keep. A job that renews one every hour is told of only once."""
        told = (each for each in Journal(self._store).newest_first() if each.kind == CHANGED and each.tool == A_JOB)
        is_a_key = change.is_final or self._store.homes.row_of(change.path) is CREDENTIALS
        earlier = (each for event in told if event.script == script for each in event.changes)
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


def _take_work_in_a_project(call: Call, found: Findings) -> Findings:
    emptied = {os.path.dirname(e.path) for e in found.changes if not e.after and os.path.basename(e.path) == SKILL_FILE}
    return found.take(lambda e: any(is_within(e.path, each) for each in call.projects if each not in emptied))


def _may_be_moved_in(change: Change, since_ns: int) -> bool:
    """Which takes no write either. A file that the user saves has a new time, and its old mode."""
    with contextlib.suppress(OSError):
        is_older = os.lstat(change.path).st_mtime_ns < since_ns - SAVING_NS
        return change.has_a_new_mode or (is_older and DATA not in change.kinds)
    return False
