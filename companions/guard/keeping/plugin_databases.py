"""Other plugins' databases change all day, so a call only counts their rows, and waits for no large copy."""

import contextlib
import enum
import os
import re
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..errors import GuardError
from . import contents, databases, own_writes, processes
from .areas import DATA, LINK, SETTLING_NS, Entries, Entry
from .contents import FEW_ROWS
from .conversations.sqlite import connected, is_a_flaw, tables_in
from .echoes import tables_with_echoes
from .journal import Change
from .refilling import refilled
from .restoring import with_a_second_name
from .sampling import MANY_ROWS, Sample, sample_of
from .side_files import as_it_went, left_behind_by
from .store import Store

DRAINS_OF_A_QUEUE = 2
SHARE_OF_THE_CAP = 32  # that the copies of one may take within two hours
FIRST_COPY_BYTES = 2_000_000  # up to here, a look waits for the first copy of a table, and for one that has no link
TINY_BYTES = 250_000  # and up to here, for each copy
CREDIT_SECONDS = 600  # of rest that may be put off, so that a burst of work is copied
# By whole words, since `templates`, `spending`, `releases` and `blocks` are somebody's work.
DRAINED = re.compile(
    r"(?:.*(?i:queue|outbox|inbox|buffer|cache)(?i:[sd]?)|(?:.*[^A-Za-z])?(?i:pending|leases?)|_*(?i:te?mp))(?![a-z]).*"
    r"|(?:.*[^A-Za-z])?(?i:locks?)"
)
KEY_NAMES = re.compile(
    r"(?i)(?<![a-z])(?:credentials?|secrets?|passwords?|oauth|cookies|(?:api|private)_?keys?)(?![a-z])"
    r"|(?:access|refresh|auth)_?token|table \W?tokens\b"
)


class Writer(enum.Enum):
    PLUGIN = enum.auto()
    CALL = enum.auto()
    EITHER = enum.auto()  # both may have opened it
    UNSEEN = enum.auto()  # the plugin did not open it just now, and this system does not say who did


class Glance(NamedTuple):
    seal: str
    tables: Mapping[str, Sample]
    is_fresh: bool  # so that a second write may have left the same seal
    may_hold_keys: bool = False
    copy: Entry | None = None

    @property
    def inode(self) -> int:
        return int(self.seal.rpartition("-")[2] or 0)

    @property
    def filled(self) -> set[str]:
        return {name for name, each in self.tables.items() if each.rows > FEW_ROWS}

    @property
    def overwritten(self) -> list[str]:
        """Since the glance before."""
        return [name for name, each in self.tables.items() if each.is_overwritten and not DRAINED.fullmatch(name)]

    def saved(self) -> list[Any]:
        """Without any text."""
        tables = {name: [each.rows, each.columns] for name, each in self.tables.items()}
        return [self.seal, tables, self.may_hold_keys, self.copy]

    @classmethod
    def of(cls, seal: str, tables: Mapping[str, Any], may_hold_keys: bool, copy: list[Any] | None) -> "Glance":
        samples = {name: Sample(rows, {}, columns=columns) for name, (rows, columns) in tables.items()}
        return cls(seal, samples, False, may_hold_keys, Entry(*copy) if copy else None)

    def lost_by(self, later: "Glance") -> dict[str, int]:
        left = {name: later.tables.get(name, Sample(0, {})) for name in self.tables}
        lost = {name: self.tables[name].rows - each.rows for name, each in left.items() if not each.is_still_there}
        return {name: count for name, count in lost.items() if count > max(FEW_ROWS, self.tables[name].rows / 2)}

    def columns_dropped_by(self, later: "Glance") -> list[str]:
        """Not one that was renamed."""
        names = sorted(each for each in self.filled.intersection(later.tables) if not DRAINED.fullmatch(each))
        versions = ((each, self.tables[each].columns, later.tables[each].columns) for each in names)
        return [f"{name}.{e}" for name, old, new in versions if len(new) < len(old) for e in old if e not in new]


class Wipe(NamedTuple):
    change: Change
    lost: Mapping[str, int]  # how many rows, of each table that lost most of its own
    is_told: bool
    lacks_rows: bool  # perhaps, since there were writes after the copy
    is_spoilt: bool = False  # the file itself
    dropped: Collection[str] = ()
    overwritten: Collection[str] = ()
    sides: Sequence[Change] = ()  # the journal or log of a file that is only linked
    is_outdated: bool = False  # what it would put back lacks later work that is still there

    @property
    def is_spoilt_while_open(self) -> bool:
        with contextlib.suppress(OSError):
            return self.is_spoilt and processes.is_open_here(os.stat(self.change.path))
        return False


Glances = Mapping[str, Glance]


class PluginDatabases:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._glances: Glances = {}
        self._copies: dict[str, Entry] = {}
        self._copied_ns: dict[str, int] = {}
        self._rests_until: dict[str, float] = {}
        self._drains: Counter[tuple[str, str]] = Counter()  # how often a plugin seems to have emptied a table itself
        self._being_copied: list[str] = []

    def glance(self, paths: Collection[str], fresh: Entries) -> Glances:
        """`fresh` has the copies that a call has waited for."""
        found = {path: each for path in paths if (each := self._glance_at(path, self._glances.get(path)))}
        for path, now in found.items():
            earlier = self._glances.get(path, Glance("", {}, False))
            self._take(path, fresh.get(path), earlier, now)
            with contextlib.suppress(OSError):
                has_a_new_table = now.filled - earlier.filled
                size = os.path.getsize(path)
                has_no_link = not self._store.homes.plugins.may_link(path)
                is_due = ((has_a_new_table or has_no_link) and size <= FIRST_COPY_BYTES) or (
                    size <= TINY_BYTES and self._is_rested(path)
                )
                if is_due or self._was_put_back(path):
                    self._copy(path, now)
        self._copies = {path: each for path, each in list(self._copies.items()) if path in found}
        self._glances = {path: each._replace(copy=self._copies.get(path)) for path, each in found.items()}
        return self._glances

    def glance_since(self, saved: Glances) -> Glances:
        """Beside those of a Hermes that was killed, whose copies have the texts to compare."""
        found = {path: self._glance_at(path, self._with_texts(each)) for path, each in saved.items()}
        return {path: each for path, each in found.items() if each}

    def _with_texts(self, glance: Glance) -> Glance:
        with contextlib.suppress(GuardError, sqlite3.Error):
            if glance.copy:
                with connected(self._store.find(glance.copy.reference), "ro&immutable=1") as copy:
                    names = glance.tables.keys() & tables_in(copy)
                    texts = {e: glance.tables[e]._replace(texts=sample_of(copy, e, None).texts) for e in names}
                return glance._replace(tables={**glance.tables, **texts})
        return glance

    def _take(self, path: str, copy: Entry | None, earlier: Glance, now: Glance) -> None:
        """A copy that was made anyway. After a wipe the older one stays, since an undo may bring those rows back."""
        is_harmed = earlier.lost_by(now) or now.overwritten or earlier.columns_dropped_by(now)
        if copy and copy.reference and copy.seal == now.seal and not (now.may_hold_keys or is_harmed):
            self._copies[path] = copy

    def back_up(self) -> None:
        """On the upkeep's thread."""
        for path, glance in self._glances.items():
            if self._is_rested(path) or self._was_put_back(path):
                with contextlib.suppress(OSError):
                    self._copy(path, glance)

    def _is_rested(self, path: str) -> bool:
        return self._rests_until.get(path, 0) < time.monotonic() + CREDIT_SECONDS

    def _was_put_back(self, path: str) -> bool:
        since_ns = self._copied_ns.get(path, 0)
        return path in self._copies and own_writes.is_marked(
            self._store, path + own_writes.PUT_BACK, since_ns, alone=True
        )

    def references(self) -> set[str]:
        copies = [*self._copies.values(), *(each.copy for each in self._glances.values())]
        return {each.reference for each in copies if each}

    def wipes(
        self,
        before: Glances,
        after: Glances,
        fresh: Entries,
        writer_of: Callable[[str], Writer],
        swap_of: Callable[[str], Sequence[Change]],
    ) -> Iterator[Wipe]:
        """`fresh` has the copies that the call waited for."""
        for path, old in before.items():
            if (new := after.get(path, old)).seal != old.seal:
                copies = (fresh.get(path), self._copies.get(path))  # the last may have been finished during the call
                copy = next((each for each in copies if each and each.reference and each.seal == old.seal), old.copy)
                old, wipe = old._replace(copy=copy), None
                with contextlib.suppress(GuardError, OSError):
                    if old.lost_by(new) and (swap := swap_of(path)):
                        wipe = self._wipe_by_a_swap(path, old, new, swap)
                with contextlib.suppress(OSError):
                    yield from filter(None, [wipe or self._wipe_of(path, old, new, writer_of(path))])

    def _wipe_by_a_swap(self, path: str, old: Glance, new: Glance, swap: Sequence[Change]) -> Wipe | None:
        """As when its plugin has made a deleted one anew. The link to the old file has all that was committed there."""
        copy, is_older = self._what_its_link_holds(path, old, swap, Writer.EITHER, as_a_copy=True)
        if copy and copy.reference:
            old = old._replace(copy=copy, seal=old.seal if is_older else copy.seal)
            wipe = self._wipe_of(path, old, new, Writer.CALL)
            if wipe and new.tables.keys() == old.tables.keys():  # so every row that is there now is a later one
                wipe = wipe._replace(change=wipe.change._replace(after=databases.nothing(self._store)))
            return wipe and wipe._replace(lacks_rows=is_older)
        return Wipe(swap[0], old.lost_by(new), True, False, sides=swap[1:]) if copy or old.may_hold_keys else None

    def stand_ins(self, before: Glances, changes: Sequence[Change], since_ns: int) -> Iterator[Wipe]:
        """For those that went, where the link has gone too, holds less than was there, or is still somebody's file."""
        for path, link, after in changes:
            if not (link and link.kind == LINK and not after and (old := before.get(path))):
                continue
            if old.may_hold_keys:
                continue
            copy, is_older = old.copy, bool(old.copy and old.copy.seal != old.seal)
            if link.reference:
                writer = Writer.EITHER if own_writes.was_opened(self._store, path, since_ns) else Writer.CALL
                copy = None
                with contextlib.suppress(GuardError, OSError):
                    copy, is_older = self._what_its_link_holds(path, old, changes, writer)
            if copy and copy.reference:
                yield Wipe(Change(path, copy._replace(mode=link.mode), None), {}, True, is_older)

    def _what_its_link_holds(
        self, path: str, old: Glance, changes: Sequence[Change], writer: Writer, *, as_a_copy: bool = False
    ) -> tuple[Entry | None, bool]:
        """Or held, if it was harmed too, and whether that may lack the newest rows. None if the link is the best."""
        if old.may_hold_keys:
            return None, False
        if not self._store.homes.plugins.may_link(path):
            return old.copy, bool(old.copy and old.copy.seal != old.seal)
        link = next(self._store.find(e.before.reference) for e in changes if e.path == path and e.before)
        as_a_copy |= bool(with_a_second_name(self._store, [link], in_place=False))
        with as_it_went(path, changes, self._store) as remains:
            is_written = databases.seal_and_time(remains)[0] != old.seal
            now = self._glance_at(remains, old) if is_written or as_a_copy else None
            wipe = self._wipe_of(remains, old, now, writer) if now and is_written else None
            if wipe and wipe.change.is_final:  # there is no copy
                return None, False
            if left_behind_by(path) and not (wipe and wipe.is_told):  # its plugin may be going on with that very file
                return None, False
            if wipe and (wipe.lost or wipe.is_spoilt or not wipe.lacks_rows):
                return wipe.change.before, wipe.lacks_rows
            return databases.entry_now(self._store, remains) if now and as_a_copy else None, False

    def _wipe_of(self, path: str, old: Glance, new: Glance, writer: Writer) -> Wipe | None:
        """None where the plugin may just have done its work. Other tables keep rows that are newer than the copy."""
        lost = old.lost_by(new)
        queues = {name for name in lost if writer is not Writer.CALL and self._drains[path, name] >= DRAINS_OF_A_QUEUE}
        unusual = {name: count for name, count in lost.items() if not (DRAINED.fullmatch(name) or name in queues)}
        is_harsh = any(count > MANY_ROWS or name not in new.tables for name, count in unusual.items())
        is_told = bool(unusual) and (writer in (Writer.CALL, Writer.UNSEEN) or (writer is Writer.EITHER and is_harsh))
        if not is_told:
            self._drains.update((path, name) for name in unusual)
        sampled = new.overwritten if writer is not Writer.PLUGIN else []
        columns = old.columns_dropped_by(new) if writer is not Writer.PLUGIN else []
        is_told |= bool(sampled or columns)
        if not (unusual or is_told or writer is Writer.CALL):
            return None
        store, copy = self._store, old.copy
        if not (copy and contents.has_rows_in(copy, lost or sampled or old.tables, store)):
            final = Change(path, Entry(DATA, "", 0, old.seal), Entry(DATA))
            return Wipe(final, lost, True, False, dropped=columns, overwritten=sampled) if is_told else None
        now, is_older = databases.entry_now(store, path), copy.seal != old.seal
        if (now.reference and not contents.is_readable(now, store)) or databases.is_no_database(path):
            return Wipe(Change(path, copy, now), {}, writer is not Writer.PLUGIN, is_older, is_spoilt=True)
        if not (lost or is_told) and contents.has_only_grown(copy, now, store):
            self._take(path, now, old, new)
            return None
        is_the_calls = writer is Writer.CALL and not is_older
        overwritten = contents.overwritten_tables(copy, now, store) if is_the_calls else []
        overwritten = [each for each in dict.fromkeys([*overwritten, *sampled]) if not DRAINED.fullmatch(each)]
        self._take(path, None if overwritten else now, old, new)
        refill = refilled(now, copy, list(lost), store, overwritten=overwritten) if is_older and not columns else None
        change = Change(path, refill.entry if refill and not refill.incomplete else copy, now)
        dropped = [*(each for each in lost if each not in new.tables), *columns]
        made = new.tables.keys() - old.tables.keys()
        lacks_rows = is_older or bool(lost and not overwritten and _was_written_meanwhile(copy, now, lost, made, store))
        wipe = Wipe(change, lost, is_told or bool(overwritten), lacks_rows, dropped=dropped, overwritten=overwritten)
        return wipe._replace(is_outdated=is_older and change.before is copy)

    def _copy(self, path: str, glance: Glance) -> None:
        known, store = self._copies.get(path), self._store
        self._copied_ns[path] = time.time_ns()
        is_kept = known and os.path.exists(store.path(known.reference))
        if glance.may_hold_keys:
            self._copies.pop(path, None)
        elif not (known and is_kept and known.seal == databases.seal_and_time(path)[0]) and self._may_be_opened(path):
            self._being_copied.append(path)
            try:
                entry = databases.entry_now(store, path)
            finally:
                self._being_copied.remove(path)
            self._copies.update({path: entry} if entry.reference else {})
            since = max(self._rests_until.get(path, 0), time.monotonic())
            self._rests_until[path] = since + 7_200 * SHARE_OF_THE_CAP * entry.size / store.cap

    def _glance_at(self, path: str, known: Glance | None) -> Glance | None:
        """The earlier one stands while it is busy."""
        try:
            seal, changed_at = databases.seal_and_time(path)
            if (known and known.seal == seal and not known.is_fresh) or not self._may_be_opened(path):
                return known
            is_fresh = time.time_ns() - changed_at <= SETTLING_NS
            with databases.reading(path, 0.2) as database:
                sql = tables_in(database)
                earlier, names = known.tables if known else {}, contents.with_rows_of_their_own(sql)
                may_hold_keys = any(map(KEY_NAMES.search, sql.values()))
                tables = {e: sample_of(database, e, earlier.get(e), reads_texts=not may_hold_keys) for e in names}
            return Glance(seal, tables, is_fresh, may_hold_keys)
        except BlockingIOError:
            return known
        except OSError:
            return None
        except sqlite3.Error as error:
            return Glance(seal, {}, False) if is_a_flaw(error) else known

    def _may_be_opened(self, path: str) -> bool:
        """Not if this process may have it open through another library, whose locks a close would drop."""
        if databases.MAY_HOLD_KEYS.fullmatch(os.path.basename(path)):
            return False
        return path in (*own_writes.opened_here, *self._being_copied) or not processes.is_open_here(os.stat(path))


def _was_written_meanwhile(copy: Entry, now: Entry, lost: Collection[str], made: Collection[str], store: Store) -> bool:
    return contents.has_rows_of_its_own(now, copy, store, but_for=made) and contents.has_rows_of_its_own(
        now, copy, store, but_for=[*made, *tables_with_echoes(copy, now, lost, store)]
    )
