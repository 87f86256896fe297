"""Keeps hold of each backup on Linux, for a call that deletes or replaces it together with the database.

A descriptor of this kind cannot read, and to close it drops none of SQLite's locks.
"""

import contextlib
import os
import shutil
import weakref

from ...table import SIDE_FILES
from .. import identity
from ..processes import PROC
from ..store import DRAFT, Store, remove
from .backup import newest_backup


class HeldBackups:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._held: dict[str, int] = {}
        weakref.finalize(self, _release, self._held).atexit = False  # the last hooks run then

    def take_hold(self) -> None:
        _release(self._held)
        for database in self._store.homes.databases():
            with contextlib.suppress(OSError, AttributeError):  # there is none yet, or this is another system
                path = newest_backup(self._store, database)
                self._held[path] = os.open(path, os.O_PATH)

    def restore(self) -> bool:
        """Whether any had gone."""
        gone = {path: held for path, held in self._held.items() if not os.fstat(held).st_nlink}
        for path, held in gone.items():
            with contextlib.suppress(OSError):
                self._store.prepare()
                shutil.copyfile(f"{PROC}/self/fd/{held}", draft := self._store.path(f".{identity.own()}{DRAFT}"))
                for side in SIDE_FILES:
                    remove(path + side)
                os.replace(draft, path)
        return bool(gone)


def _release(held: dict[str, int]) -> None:
    while held:
        os.close(held.popitem()[1])
