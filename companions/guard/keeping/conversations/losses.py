"""What each profile's database has lost between two looks, and whose work that can have been."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from ...table import CONVERSATIONS
from .. import own_writes, processes
from ..damage import has_the_guard, mend_what_cannot_wait
from ..looks import Look
from ..rounds import Span
from ..store import Store
from ..strangers import Strangers
from . import packing, residents, schema, soundness
from .authorship import Trail, no_hermes_wrote
from .backup import newest_backup
from .census import LONGEST_COMMIT_SECONDS, AllRows, Census, Doubt, Rows, census_of
from .edits import grouped
from .parting import whole_conversations_among, without_conversations
from .proofreading import Proofreader
from .shortfall import needs_a_whole_pass, rows_lost, with_lost_parts

Censuses = Mapping[str, Census | None]


class Tally:
    def __init__(self, store: Store, proofreader: Proofreader, strangers: Strangers) -> None:
        self._store, self._proofreader, self._strangers = store, proofreader, strangers
        self._own_parts: set[str] = set()  # of the schema, which calls have added
        self._spoilt_at: dict[int, int] = {}  # by inode, when it was found so; to examine one can take seconds
        self._had_a_flaw: set[int] = set()  # examined once for that, since it may be the backup's, and last
        self._noted: dict[str, Census] = {}  # as of which all earlier edits are known
        self._noted_between: dict[str, tuple[int, int]] = {}  # the first and the last look with that census
        self._finished: dict[str, Trail] = {}  # at the last count
        self.trails: dict[str, Trail] = {}  # since the last look

    def excuse(self, before: Look, after: Look) -> None:
        """No call ran between the two."""
        after.censuses = self._count(before.censuses, self._store.homes.databases())
        for path in after.censuses:
            self._excuse(path, before, after)

    def excuse_so_far(self, look: Look) -> None:
        """For a call that begins while others run."""
        for path, census in look.censuses.items():
            self._note(path, census, look, is_whole=False)

    def follow(self, look: Look) -> None:
        """For the calls that run from now on."""
        trails = {}
        for path, census in look.censuses.items():
            if census and path in look.visits.followed and has_the_guard(path, look.state, self._store):
                tables = partial(self._proofreader.tables_of, path) if self._noted.get(path) is census else None
                trails[path] = Trail(self._store, path, look.began_ns, look.pulse, census, tables)
        self.trails = trails

    def losses(self, before: Look, after: Look, span: Span, replaced: Collection[str]) -> tuple[list[Rows], list[Rows]]:
        """The calls' own, and those by Hermes's commands."""
        spared = [each for each in self._store.homes.databases() if self._is_spared(each, before, after, span)]
        after.censuses = self._count(before.censuses, spared)
        if late := [each for each in spared if not self._is_spared(each, before, after, span)]:  # during the count
            spared = [each for each in spared if each not in late]
            after.censuses = self._count(before.censuses, spared)
        found, quiet, self._finished = list[Rows](), list[Rows](), {}
        for path, new in after.censuses.items():
            if path in spared:
                self._excuse(path, before, after)
            elif not (old := before.censuses.get(path)) or path in replaced:
                continue
            elif CONVERSATIONS in span.excused or self._is_by_a_command(path, after, span):
                self._note(path, new, after, is_whole=True)
                quiet += filter(
                    None, [new and rows_lost(self._store, _doubt(path, old, span), old, new, lambda *_: [])]
                )
            elif rows := self._of(path, old, before, after, span):
                if self._is_out_of_reach(path, before, after, span) or self._is_as_in_the_dashboard(rows, span):
                    quiet.append(rows)
                    continue
                if by_commands := self._deleted_by_commands(rows, after, span):
                    quiet.append(by_commands)
                    if not (rows := without_conversations(rows, by_commands)):
                        continue
                found.append(rows)
                if new and 0 < new.issued < old.issued and not self.is_beyond_use(path, after):
                    schema.skip_numbers(path, old.issued)
                    new = after.censuses[path] = census_of(self._store, path, None, is_between_calls=False)
                if mend_what_cannot_wait(rows, new or Census("")):
                    after.censuses[path] = census_of(self._store, path, new, is_between_calls=False)
                    if rows.parts[0][0] == schema.RENAMED:  # only now can its rows be counted
                        found += filter(None, [self._of(path, old, before, after, span)])
                    elif new and (mended := after.censuses[path]) and mended.messages < new.messages:
                        again = self._of(path, old, before, after, span) or rows  # doubles may have hidden a loss
                        rows.backup, rows.messages = rows.backup or again.backup, again.messages
        return found, quiet

    def all_in(self, paths: Collection[str], before: Look, span: Span) -> list[Rows]:
        """Of databases that are beyond use, and of which no link is left either."""
        for path in paths:
            packing.unpack_if_spoilt(self._store, path)
        counted = ((path, old) for path in paths if (old := before.censuses[path]))
        found = (
            rows_lost(self._store, _doubt(path, old, span), old, Census(""), lambda *_: []) for path, old in counted
        )
        return [AllRows(**vars(each)) for each in found if each]

    def _count(self, earlier: Censuses, spared: Collection[str]) -> dict[str, Census | None]:
        return {
            path: census_of(self._store, path, earlier.get(path), is_between_calls=path in spared)
            for path in self._store.homes.databases()
        }

    def _excuse(self, path: str, before: Look, after: Look) -> None:
        """A commit that was in the files at the first note may have become visible only since."""
        first, last = self._noted_between.get(path, (0, 0))
        is_recent = last - first < LONGEST_COMMIT_SECONDS * 10**9
        if (new := after.censuses[path]) and (new is not self._noted.get(path) or (is_recent and not new.is_settled)):
            old = before.censuses.get(path)
            self._note(path, new, after, is_whole=new is not old and needs_a_whole_pass(path, old, new))

    def _note(self, path: str, census: Census | None, look: Look, *, is_whole: bool) -> None:
        if self._proofreader.excuse(path, look.began_ns / 1e9, is_whole=is_whole) and census:
            first = self._noted_between[path][0] if census is self._noted.get(path) else look.began_ns
            self._noted[path], self._noted_between[path] = census, (first, look.began_ns)

    def _is_spared(self, path: str, before: Look, after: Look, span: Span) -> bool:
        """By commands in the background, beside which the user goes on chatting, rewinding and deleting."""
        if not span.calls[-1].is_in_the_background or span.calls[-1].wrote_nothing:
            return span.calls[-1].wrote_nothing and path not in after.visits.by_others and os.path.getsize(path) > 0
        if path in after.visits.followed:
            return not (path in after.visits.by_others or self._strangers.in_the_background(path))
        is_alone = before.pulse.own is None or not residents.has_written_here(
            before.pulse, residents.pulse(self._store)
        )
        return not is_alone and span.calls[-1].outlasts_its_turn

    def _is_out_of_reach(self, path: str, before: Look, after: Look, span: Span) -> bool:
        """Of calls that run in other processes, none of which has had it open for writing. So a Hermes did it."""
        is_known = (
            path in after.visits.followed and before.pulse.own and processes.descendants_of(os.getpid()) is not None
        )
        if not (is_known and all(each.runs_apart for each in span.calls)) or self._strangers.were_at(
            path, after, with_helpers=True
        ):
            return False
        is_idle = no_hermes_wrote(self._store, path, before.began_ns, before.pulse)
        return path not in after.visits.by_commands and not is_idle

    def _is_as_in_the_dashboard(self, rows: Rows, span: Span) -> bool:
        """Whole conversations went, and the user has just asked for that there."""
        is_asked = own_writes.is_marked(
            self._store, rows.database + own_writes.DELETING, span.began_ns - 10**9, alone=True
        )
        return is_asked and bool(rows.sessions or rows.not_backed_up) and not rows.parts

    def _deleted_by_commands(self, rows: Rows, after: Look, span: Span) -> Rows | None:
        """Known by their time, where others had the database open too, as a Hermes has that ends during the call."""
        trail, times = self.trails.get(rows.database), after.visits.times.get(rows.database)
        if not (trail and times and rows.sessions and span.lets_commands_change(CONVERSATIONS)):
            return None
        if rows.database not in self._finished:
            trail.finish()
        return whole_conversations_among(trail.went_within(rows.messages, times), rows)

    def _is_by_a_command(self, path: str, after: Look, span: Span) -> bool:
        return (
            span.lets_commands_change(CONVERSATIONS)
            and after.visits.is_by_a_command(path)
            and not self._strangers.in_the_background(path)
        )

    def _of(self, path: str, old: Census, before: Look, after: Look, span: Span) -> Rows | None:
        new, visits = after.censuses[path], after.visits
        if new is old:
            return None
        has_a_stranger = self._strangers.were_at(path, after, with_helpers=span.uses_helpers)
        doubt = _doubt(path, old, span)
        if not new:  # it is too busy to ask
            self._proofreader.compare(doubt, is_urgent=False)
            return None
        knows_all_writers = has_a_stranger and path in visits.followed and not visits.had_a_command
        if trail := self.trails.get(path) if knows_all_writers else None:
            trail.finish()
            self._finished[path] = trail
            doubt = doubt._replace(proven=trail.by_the_call, taken=trail.the_calls.messages)
        is_in_reach = path in own_writes.opened_by_plugins and not span.calls[-1].runs_apart
        doubt = doubt._replace(has_a_stranger=has_a_stranger or is_in_reach)
        was, now = schema.Shape(*old.shape), schema.Shape(*new.shape)
        if renamed := schema.renamed(was, now):
            return Rows(path, "", [], [], parts=renamed)
        if was.parts not in (now.parts, "[]") and was.version == now.version:
            added = schema.names_of(now) - schema.names_of(was)
            self._own_parts |= {each for each in added if not each.startswith("messages_fts")}
        if has_a_stranger and new.messages < old.messages:
            packing.unpack_if_spoilt(self._store, path)
        rows = rows_lost(self._store, doubt, old, new, self._proofreader.compare)
        is_suspect = has_a_stranger or (path not in visits.followed and new.size <= soundness.QUICKLY_CHECKED_BYTES)
        is_rewritten = new.has_a_rewritten_file(old, by_the_call=bool(trail and trail.has_seen_the_call_write))
        if is_suspect and self._is_newly_spoilt(path, is_rewritten):  # in its middle, so that it could still be counted
            return next(iter(self.all_in([path], before, span)), rows)
        if rows and trail:
            rows.other_messages = sorted(trail.the_calls.other_messages)
            rows.messages = sorted(set(rows.messages).difference(rows.other_messages))  # of a second reload
            rows.not_backed_up = max(rows.not_backed_up, trail.the_calls.unsaved)
        rows = _with_other_rows(rows, path, trail) if trail else rows
        return with_lost_parts(rows, path, old, new, self._own_parts)

    def _is_newly_spoilt(self, path: str, is_rewritten: bool) -> bool:
        with contextlib.suppress(sqlite3.Error, OSError):
            is_known, inode = self._is_known_as_spoilt(path), os.stat(path).st_ino
            met_a_flaw = path in self._proofreader.met_a_flaw and inode not in self._had_a_flaw
            self._had_a_flaw.update([inode] * met_a_flaw)
            if not is_known and (met_a_flaw or is_rewritten) and not soundness.is_sound(path):
                self._spoilt_at[inode] = time.time_ns()
                return True
        return False

    def _is_known_as_spoilt(self, path: str) -> bool:
        since = self._spoilt_at.get(inode := os.stat(path).st_ino)
        if since and own_writes.is_marked(self._store, path + own_writes.REPAIRED, since, alone=True):
            del self._spoilt_at[inode]
            self._had_a_flaw.discard(inode)
            self._proofreader.met_a_flaw.discard(path)
        return inode in self._spoilt_at

    def anybodys(self, span: Span, told: Collection[Rows]) -> list[Rows]:
        """What the last count could neither blame on the calls nor on Hermes."""
        found = []
        for path, trail in self._finished.items():
            known = [each for each in told if each.database == path]
            cells = trail.anybodys.cells.difference(*(each.cells for each in known))
            names = {name for each in known for name, *_ in each.tables}
            gone, instead = ([e for e in tables if e[0] not in names] for tables in trail.anybodys.other_rows())
            if cells or gone:
                rows = Rows(path, newest_backup(self._store, path), [], [], edited=grouped(cells), tables=gone)
                found.append(replace(rows, was_at=span.began_ns / 1e9, instead=instead))
        return found

    def may_include_hermess(self, rows: Rows) -> bool:
        return bool((trail := self.trails.get(rows.database)) and trail.has_a_shared_instant)

    def is_beyond_use(self, path: str, look: Look) -> bool:
        with contextlib.suppress(OSError):
            census = look.censuses.get(path)
            return not os.path.getsize(path) or self._is_known_as_spoilt(path) or bool(census and not census.shape)
        return False


def _with_other_rows(rows: Rows | None, path: str, trail: Trail) -> Rows | None:
    gone, instead = trail.the_calls.other_rows()
    if not gone:
        return rows
    rows, names = rows or Rows(path, "", [], []), {name for name, *_ in gone}
    rows.tables, rows.instead = [*(each for each in rows.tables if each[0] not in names), *gone], instead
    return rows


def _doubt(path: str, old: Census, span: Span) -> Doubt:
    waiting, call = {each.waiting for each in span.calls if each.waiting}, span.calls[-1]
    return Doubt(path, span.began_ns / 1e9, old.last, call.tool, call.session, waiting)
