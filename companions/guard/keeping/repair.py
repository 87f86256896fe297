"""The part of an undo that concerns a `state.db` whose file is damaged."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Mapping

from ..errors import GuardError
from ..table import DATABASE, SIDE_FILES
from ..wording import counted, in_full
from . import databases, own_writes
from .areas import entry_of
from .conversations import rebuilding, recovery, soundness
from .conversations.backup import newest_backup
from .conversations.sqlite import connected, rows_in
from .journal import Change
from .progress import Progress
from .restoring import put_back
from .side_files import has_lost_its_log
from .store import Store

TRIES = 5  # while other chats keep writing
MENDED = "The damaged version is kept as {}. From 0.21, a Hermes that has met the damage must be restarted."
RESTART = "Restart Hermes now, since until then it writes to the damaged file. That is kept as {}."


class Repair:
    def __init__(self, store: Store, progress: Progress, path: str) -> None:
        self._store, self._progress, self._path = store, progress, path

    def run(self, backup: str, since: float) -> None:
        """The new content is whole before it takes the other's place, so that a kill loses nothing."""
        path = self._path
        if not (backups := list(filter(os.path.exists, dict.fromkeys([backup, newest_backup(self._store, path)])))):
            raise GuardError("it is beyond repair, and its backup has gone")
        with tempfile.TemporaryDirectory(".tmp", ".new", os.path.dirname(path)) as folder:
            rebuilding.rebuild(path, fresh := os.path.join(folder, DATABASE), backups, since)
            remark = self._in_place(fresh) or self._by_a_swap(fresh)
        with connected(path, "ro", recovery.SECONDS) as database:
            count = counted(rows_in(database, "messages"), "message")
        self._progress.deeds.append(f"The database was damaged, and was made anew with {count}.")
        self._progress.remarks.append(remark)

    def _in_place(self, fresh: str) -> str:
        """So that a running Hermes goes on with it. Empty if SQLite no longer takes the file for its database."""
        path, copy = self._path, f"{fresh}.damaged"
        if databases.is_no_database(path) or has_lost_its_log(path):
            return ""
        with contextlib.suppress(sqlite3.Error):
            rebuilding.copy_pages(path, copy)
            shutil.copymode(path, copy)
            kept = self._keep({path: copy})
            rebuilding.prepare_to_overwrite(path, fresh)
            for _ in range(TRIES):
                seal = databases.seal_and_time(path)[0]
                rebuilding.salvage(path, fresh)
                with contextlib.suppress(databases.JustWrittenError):
                    databases.overwrite(path, fresh, seal)
                    return MENDED.format(kept) * soundness.is_sound(path)
        return ""

    def _by_a_swap(self, fresh: str) -> str:
        shutil.copymode(self._path, fresh)
        files = list(filter(os.path.exists, (self._path + side for side in ("", *SIDE_FILES))))
        kept = self._keep({each: each for each in files})
        for each in files[1:]:
            put_back(self._store, each, None)
        os.replace(fresh, self._path)
        return RESTART.format(kept)

    def _keep(self, versions: Mapping[str, str]) -> str:
        """Returns where the first of them is."""
        store, progress = self._store, self._progress
        kept = [
            Change(path, entry_of(each, os.lstat(each), store, edits_matter=False, may_copy=False), None)
            for path, each in versions.items()
        ]
        if not (main := kept[0].before) or not main.reference:
            raise GuardError("it is beyond repair, and could not be kept aside")
        progress.record.changes += kept
        progress.set_aside += versions
        progress.save()
        for each in ("", own_writes.REPAIRED):
            own_writes.mark(store, self._path + each)
        return in_full(store.find(main.reference))
