"""A key that a call has moved is still the file that the guard holds, so a write to it there spoils the undo."""

import contextlib
import itertools
import os
from collections.abc import Iterable

from ..errors import GuardError
from ..table import CREDENTIALS, PLUGIN_DATA
from .areas import LINK, Entry, seal_of
from .journal import CHANGED, Change, Journal
from .restoring import is_the_linked_file, with_a_second_name
from .side_files import database_of
from .store import Store

MOST_FOLLOWED = 200  # each costs every call a little


class MovedKeys:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._followed: list[tuple[str, Entry]] = []
        self._read_up_to = 0

    def follow(self, changes: Iterable[Change]) -> None:
        self._followed = list(dict.fromkeys([*moved_among(changes, self._store), *self._followed]))[:MOST_FOLLOWED]

    def catch_up(self) -> None:
        """With other processes' events. A turn's first call may wait for this, so each is read once."""
        history = Journal(self._store).history()
        unread = list(itertools.takewhile(lambda each: each[0].id > self._read_up_to, history))
        self._read_up_to = unread[0][0].id if unread else self._read_up_to
        standing = (event for event, is_undone in unread if event.kind == CHANGED and not is_undone)
        self.follow(change for event in standing for change in event.changes)

    def take_the_written(self) -> list[str]:
        """Each is named once. One that is back in its place is watched as before."""
        away = [(path, entry) for path, entry in self._followed if not is_the_linked_file(path, entry)]
        written = {(path, entry) for path, entry in away if was_written_since(entry, self._store)}
        self._followed = [each for each in away if each not in written]
        return sorted({path for path, _ in written})


def with_seals(changes: Iterable[Change], since_ns: int, store: Store) -> list[Change]:
    """A plugin's file is only linked too. Once it has been moved away, a write to it matters as it does to a key."""

    def sealed(change: Change) -> Change:
        path, entry, after = change
        if after or not entry or entry.kind != LINK or entry.seal or database_of(path):
            return change
        with contextlib.suppress(GuardError, OSError):
            is_away = store.homes.row_of(path) is PLUGIN_DATA and not is_the_linked_file(path, entry)
            facts = os.lstat(link := store.find(entry.reference))
            if is_away and facts.st_nlink > 1 and with_a_second_name(store, [link], in_place=False):
                seal = seal_of(facts) if facts.st_mtime_ns < since_ns else f"{facts.st_size}-"
                return Change(path, entry._replace(seal=seal), None)
        return change

    return list(map(sealed, changes))


def moved_among(changes: Iterable[Change], store: Store) -> list[tuple[str, Entry]]:
    """The files that are only linked and still whole, and now have another name."""
    held: dict[str, tuple[str, Entry]] = {}
    for path, entry, _ in changes:
        with contextlib.suppress(GuardError, OSError):
            if entry and entry.kind == LINK and entry.seal and not is_the_linked_file(path, entry):
                link = store.find(entry.reference)
                was_a_spare_name = store.homes.row_of(path) is not CREDENTIALS
                if not (was_a_spare_name and store.homes.name_in_a_home(os.lstat(link))):
                    held[link] = path, entry
    moved = (held[link] for link in with_a_second_name(store, held, in_place=False))
    return [(path, entry) for path, entry in moved if not was_written_since(entry, store)]


def was_written_since(entry: Entry, store: Store) -> bool:
    with contextlib.suppress(GuardError, OSError):
        return entry.kind == LINK and entry.seal not in ("", seal_of(os.lstat(store.find(entry.reference))))
    return False
