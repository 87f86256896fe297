"""How the files differ between two looks, and which of that is the work of Hermes's own commands."""

import os
from dataclasses import replace

from ..homes import is_within
from ..table import PROGRAM, REPAIRED_ON_READING, SIGN_INS, TOP_LEVEL
from . import damage, own_writes
from .areas import Entries
from .findings import Findings
from .journal import Change
from .looks import Look
from .rounds import Span
from .store import EMPTY, Store
from .visits import Visits


class Difference:
    def __init__(self, store: Store, before: Look, after: Look, span: Span) -> None:
        if after.visits.renames:  # what a command has renamed is compared with itself under its new name
            state = {after.visits.renamed(top): _renamed(each, after.visits) for top, each in before.state.items()}
            before = replace(before, state=state, homes=_renamed(before.homes, after.visits))
        self._store, self._before, self._after, self._span = store, before, after, span
        self._gone_profiles = before.homes.keys() - after.homes.keys() - {store.homes.root}
        touched = {path for path in span.calls[-1].touched if all(path in each.touched for each in span.calls)}
        self.was = damage.with_new_times(before.state, touched.union(after.touched), store)
        self.was = damage.with_broken_seals(self.was, after.written, before.began_ns)
        self.now = {**after.unlinked, **after.state}

    def by_whom(self) -> tuple[Findings, Findings]:
        """The calls' own changes, and those of the commands. An update is not undone by its files alone."""
        store, span, homes = self._store, self._span, (self._before.homes, self._after.homes)
        between = (self.was, self.now, store, self._before.began_ns)
        found = Findings(damage.changes_between(*between, span.excused, span.asked_about) + damage.new_modes(*homes))
        found.take(self._was_saved_again)
        others = set(TOP_LEVEL.values()) - (supported := span.excused - {PROGRAM})
        read = set(damage.changes_between(*between, others, (), with_marked=True) if supported else ())
        if not span.calls[-1].outlasts_its_turn:
            found.changes += [each for each in read.difference(found.changes) if damage.disables_the_guard(each, store)]
        quiet = sorted(read.difference(found.changes), key=lambda each: each.path)
        quiet += [each for each in found.take(self._was_heard).changes if store.homes.row_of(each.path) is not PROGRAM]
        if all(map(self._is_a_repair, found.changes)):  # beside damage, one undo must take back all of it
            quiet, found.changes = quiet + found.changes, []
        told, kept = (damage.with_their_profiles(each, *homes, store.homes.root) for each in (found.changes, quiet))
        return Findings(told), Findings(kept)

    def _was_saved_again(self, change: Change) -> bool:
        """By Hermes alone, since a version that was taken in during the call."""
        since = self._before.taken_in_ns.get(change.path)
        return bool(since and not change.has_a_new_mode and own_writes.explains(self._store, change.path, since))

    def _is_a_repair(self, change: Change) -> bool:
        """Even a command of Hermes's that only lists may save a file anew, in today's form or with a key it found."""
        (path, before, after), calls = change, self._span.calls
        if os.path.basename(path) not in REPAIRED_ON_READING or change.is_final or any(e.foresaw(path) for e in calls):
            return False
        if not (before and after and after.size and after.reference != EMPTY):
            return False
        is_named = any(each.named_rows is not None for each in calls) and not any(each.is_opaque for each in calls)
        is_heard = os.path.basename(path) == SIGN_INS and self._after.visits.is_by_a_command(path)
        return (is_named or is_heard) and not damage.is_beyond_a_command(change, self._store)

    def _was_heard(self, change: Change) -> bool:
        """While a command of Hermes's was running, whether the call names it or not."""
        if not self._after.visits.is_by_a_command(change.path):
            return False
        went_with_its_profile = any(is_within(change.path, each) for each in self._gone_profiles)
        may_lift = self._span.calls[-1].outlasts_its_turn or went_with_its_profile
        is_too_much = damage.is_beyond_a_command(change, self._store, may_lift_the_guard=may_lift)
        return self._span.lets_commands_change(self._store.homes.row_of(change.path)) and not is_too_much


def _renamed(entries: Entries, visits: Visits) -> Entries:
    return {visits.renamed(path): entry for path, entry in entries.items()}
