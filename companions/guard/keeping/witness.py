"""Holds the newest events in memory, for a call that deletes both the store and the spare links in the home."""

import contextlib
import os
from pathlib import Path

from ..errors import GuardError
from .journal import Journal
from .store import COPIES, EVENTS, Store, write_whole

MOST_EVENTS, MOST_BYTES = 200, 4_000_000


class Witness:
    def __init__(self, store: Store) -> None:
        self._store, self._journal = store, Journal(store)
        self._records: dict[int, tuple[object, bytes]] = {}  # newest first, each with its file's stamp
        self._seen: object = None

    def look(self) -> None:
        if (stamp := _stamp_of(self._store.path(EVENTS))) == self._seen:
            return
        earlier, left, self._records, self._seen = self._records, MOST_BYTES, {}, stamp
        for number in self._journal.ids()[::-1][:MOST_EVENTS]:
            with contextlib.suppress(OSError):
                stamp, path = _stamp_of(self._path_of(number)), Path(self._path_of(number))
                record = earlier[number] if earlier.get(number, [None])[0] == stamp else (stamp, path.read_bytes())
                if (left := left - len(record[1])) < 0:
                    return
                self._records[number] = record

    def restore(self) -> bool:
        """Whether any had gone. The upkeep drops old events, but never the newest."""
        if not self._records or os.path.exists(self._path_of(max(self._records))):
            return False
        with contextlib.suppress(OSError):
            self._store.prepare()
            for number, (_, record) in self._records.items():
                if not os.path.exists(self._path_of(number)):
                    write_whole(self._path_of(number), record)
                for name in (*self.copies_of(number), f"{EVENTS}/{number}"):
                    with contextlib.suppress(GuardError):
                        self._store.get(name) if name.startswith(COPIES) else None  # which writes it anew
                        self._store.keep_spare(name)
        return True

    def copies(self) -> list[str]:
        return [each for number in list(self._records) for each in self.copies_of(number)]

    def copies_of(self, number: int) -> list[str]:
        with contextlib.suppress(GuardError):
            return [each for each in self._journal.get(number).references() if each.startswith(COPIES)]
        return []

    def _path_of(self, number: int) -> str:
        return self._store.path(EVENTS, str(number))


def _stamp_of(path: str) -> object:
    with contextlib.suppress(OSError):
        return (facts := os.stat(path)).st_ino, facts.st_mtime_ns
    return None
