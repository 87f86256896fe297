"""Takes what Hermes saves during a long call into the look before it, so that an undo of later damage keeps that."""

import os
from collections.abc import Collection

from ..table import ALWAYS_READ, DATABASE
from . import damage, own_writes
from .areas import Entry
from .deeds import UNKNOWN, signature_of
from .journal import Change
from .looks import Look, Lookout
from .rounds import Call
from .store import Store

SAVED_OFTEN = [each for each in ALWAYS_READ if each != DATABASE]


class Saves:
    def __init__(self, store: Store, lookout: Lookout) -> None:
        self._store, self._lookout = store, lookout
        self._seen: dict[str, str] = {}  # each file's version

    def take_into(self, last: Look, calls: Collection[Call]) -> list[Change]:
        """Returns the changes of Hermes's commands, which are due a quiet snapshot."""
        store, by_commands = self._store, list[Change]()
        if not calls or any(each.excused or each.named_rows is not None for each in calls):
            return []  # that may be the call's own doing, which its end sorts out
        for path in (os.path.realpath(os.path.join(home, name)) for home in store.homes.all() for name in SAVED_OFTEN):
            top = next((each for each in self._lookout.areas if path in last.state.get(each, ())), "")
            if not top or (version := signature_of(path)) in (UNKNOWN, self._seen.get(path)):
                continue
            is_marked = all(each(store, path, last.began_ns) for each in (own_writes.is_marked, own_writes.explains))
            if not (is_marked or self._lookout.doorkeeper.has_only_commands_for(path)):
                continue
            before, after = last.state[top][path], self._lookout.areas[top].revisit([path]).get(path)
            if after and after.reference and signature_of(path) == version:
                self._seen[path] = version
                if is_marked or (before != after and self._is_plain(path, before, after)):
                    last.state = {**last.state, top: {**last.state[top], path: after}}
                    by_commands += [] if is_marked else [Change(path, before, after)]
        return by_commands

    def _is_plain(self, path: str, before: Entry, after: Entry) -> bool:
        change = Change(path, damage.as_kept(before, after, self._store), after)
        return not damage.is_beyond_a_command(change, self._store)
