"""What Hermes saves during a call goes into the version before that call, so that an undo of its damage keeps it."""

import os
import time
from collections.abc import Collection

from ..homes import is_within
from ..table import ALWAYS_READ, DATABASE, SKILLS
from ..wording import listed
from . import damage, own_writes
from .areas import COPY, SETTLING_NS, Entry
from .deeds import UNKNOWN, Deed, signature_of
from .defaults import is_default
from .findings import Findings
from .journal import Change
from .late_saves import LateSaves
from .looks import Look, Lookout
from .merging import merged
from .own_work import OwnWork
from .rounds import Call
from .store import Store
from .versions import note_save, saves_of

ALSO_SAVED = "Hermes itself saved {} meanwhile, and an undo takes that back too."
SAVED_OFTEN = [each for each in ALWAYS_READ if each != DATABASE]
MAKING_NS = 10**9  # from the mark of a file until it is written


class Saves:
    def __init__(self, store: Store, lookout: Lookout, own_work: OwnWork) -> None:
        self._store, self._lookout, self._own_work = store, lookout, own_work
        self._seen: dict[str, str] = {}  # each file's version
        self._skills_seen_ns = 0
        self.late = LateSaves(store, lookout.doorkeeper)

    def take_into(self, last: Look, calls: Collection[Call]) -> list[Change]:
        """Returns the changes of Hermes's commands, which are due a quiet snapshot."""
        store, by_commands = self._store, list[Change]()
        if not calls or any(each.excused or each.named_rows is not None for each in calls):
            return []  # that may be the call's own doing, which its end sorts out
        self._take_in_skills(last, calls)
        for path in (os.path.realpath(os.path.join(home, name)) for home in store.homes.all() for name in SAVED_OFTEN):
            top = next((each for each in self._lookout.areas if path in last.state.get(each, ())), "")
            if not top:
                self._take_in_a_new_one(path, last)
            if not top or (version := signature_of(path)) == self._seen.get(path):
                continue
            is_by_commands, now = self._lookout.doorkeeper.has_only_commands_for(path), time.time_ns()
            is_marked = own_writes.is_marked(store, path, last.began_ns) and own_writes.explains(
                store, path, last.known_as_of(path)
            )
            if version == UNKNOWN or not (is_marked or is_by_commands):
                self.late.see(path)
                continue
            before, after = last.state[top][path], self._lookout.areas[top].revisit([path]).get(path)
            if after and after.reference and signature_of(path) == version:
                self._seen[path] = version
                if is_marked or (before != after and self._is_plain(path, before, after)):
                    self._take_in(last, top, path, after, now)
                    note_save(store, path, after.reference, after.reference)
                    by_commands += [] if is_marked else [Change(path, before, after)]
        return by_commands

    def _take_in_skills(self, last: Look, calls: Collection[Call]) -> None:
        """Another chat's work on them, whose loss no comparison would show."""
        store, since = self._store, max(self._skills_seen_ns, last.began_ns)
        self._skills_seen_ns = time.time_ns() - MAKING_NS
        if not own_writes.is_marked_as_made(store, store.homes.root, since):
            return
        for area in (each for top, each in self._lookout.areas.items() if each.row is SKILLS and top in last.state):
            known, now = last.state[area.top], area.revisit([area.top])
            new = now.keys() - known.keys()
            edited = (path for path, entry in known.items() if now.get(path, entry) != entry and now[path].kind == COPY)
            saved = [e for e in edited if own_writes.explains(store, e, last.known_as_of(e))]
            made = [each for each in (*new, *saved) if own_writes.is_marked_as_made(store, each, last.began_ns)]
            if taken := {path: now[path] for path in (*new, *saved) if any(is_within(each, path) for each in made)}:
                last.state = {**last.state, area.top: {**known, **taken}}
                last.taken_in_ns |= dict.fromkeys(taken, time.time_ns())
                self._own_work.share(calls, taken.keys() & new, last.began_ns)

    def _take_in_a_new_one(self, path: str, last: Look) -> None:
        """Such as the first memory, whose loss no comparison would show."""
        area = next((each for top, each in self._lookout.areas.items() if is_within(path, top)), None)
        if area and (saves := saves_of(self._store, path, last.began_ns)):
            now, entry = time.time_ns(), area.revisit([path]).get(path)
            if entry and entry.reference == saves[-1].new:
                self._take_in(last, area.top, path, entry, now)

    def _take_in(self, last: Look, top: str, path: str, entry: Entry, as_of_ns: int) -> None:
        """Who wrote before then no longer counts, so Hermes and its commands may take turns."""
        last.state = {**last.state, top: {**last.state.get(top, {}), path: entry}}
        last.taken_in_ns[path] = max(as_of_ns - SETTLING_NS, last.began_ns)
        self._lookout.doorkeeper.forget_the_others_at(path)
        self.late.forget(path)

    def _is_plain(self, path: str, before: Entry, after: Entry) -> bool:
        change = Change(path, damage.as_kept(before, after, self._store), after)
        return not damage.is_beyond_a_command(change, self._store)


def keep_through_an_undo(found: Findings, store: Store) -> None:
    """For what Hermes saved after the damage, or too shortly before it to be taken in."""
    at_risk = []
    for at, (path, before, after) in enumerate(found.changes if found.since_ns else ()):
        if before and before.reference and path not in found.restored and store.homes.is_always_read(path):
            saves = saves_of(store, path, found.since_ns)
            taken_in = max((number + 1 for number, each in enumerate(saves) if each.new == before.reference), default=0)
            for save in saves[taken_in:]:
                if not (joined := _with(save, path, before, store)):
                    at_risk.append(path)
                before = joined or before
            found.changes[at] = Change(path, before, after)
    if at_risk:
        found.advice += " " + ALSO_SAVED.format(listed(sorted(set(at_risk)), store.homes))


def _with(save: Deed, path: str, version: Entry, store: Store) -> Entry | None:
    old, new = (version._replace(reference=each) for each in (save.old, save.new))
    if version.kind != COPY or not os.path.exists(store.path(save.new)):
        return None
    if old == version:
        return new
    return merged(path, old, version, new, store) or (version if is_default(path, new, store) else None)
