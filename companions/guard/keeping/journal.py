"""The events, one file each, so that a kill or another process can spoil none of them."""

import contextlib
import itertools
import json
import os
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from ..errors import GuardError
from ..homes import names_in
from . import identity
from .areas import COPY, DATA, FOLDER, LINK, UNKEPT, Entry, is_same
from .conversations.census import Rows
from .store import DRAFT, EVENTS, UNTOLD, Store, leave_sign, remove, write_whole

REFUSED, ASKED, CHANGED, UNDONE, ALLOWED, LOCKED, REPAIRED = (
    "refused", "asked", "changed", "undo", "allowed", "locked", "repaired",
)  # fmt: skip
WARNED = "warned"  # that the guard lacks room, or could not watch
KEPT = "kept"  # a change that raises no alarm, and is undone only by its id
FOR_THE_GATEWAY = ".for-the-gateway"  # ends the name of a second sign for an untold event
# Left out while empty, for an earlier guard in another profile.
LATER_FIELDS = ("moves", "was_foreseen", "was_tried", "profiles", "script", "needs_the_shell", "outdated")


class Change(NamedTuple):
    path: str
    before: Entry | None
    after: Entry | None

    @property
    def kinds(self) -> set[str]:
        return {entry.kind for entry in (self.before, self.after) if entry}

    @property
    def has_become_a_folder(self) -> bool:
        return bool(self.before and self.after and self.before.kind != self.after.kind == FOLDER)

    @property
    def is_final(self) -> bool:
        """Whether the old content is gone: it was never kept, or it was only linked and then overwritten."""
        return bool(self.before and self.before.kind in (COPY, LINK, DATA, UNKEPT) and not self.before.reference)

    @property
    def has_a_new_mode(self) -> bool:
        before, after = self.before, self.after
        return bool(before and after and before.kind == after.kind and before.mode != after.mode)

    @property
    def shuts_its_owner_out(self) -> bool:
        """Of a folder, so that what is in it looks as if it had gone."""
        return bool(self.has_a_new_mode and self.after and self.after.kind == FOLDER and ~self.after.mode & 0o500)

    @property
    def is_only_of_the_mode(self) -> bool:
        before, after = (entry and entry._replace(mode=0) for entry in (self.before, self.after))
        return self.has_a_new_mode and is_same(before, after)


@dataclass
class Event:
    kind: str
    text: str
    paths: list[str] = field(default_factory=list)
    tool: str = ""
    changes: list[Change] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)  # references, each to what one database lost or regained
    can_undo: bool = False
    undoes: int = 0  # set only once that undo has finished
    at: float = field(default_factory=time.time)
    id: int = 0
    moves: list[list[str]] = field(default_factory=list)  # of a skill's folder: from where, and to where
    was_foreseen: bool = False  # the guard read all of it in the call, and let that run
    was_tried: bool = False  # by an undo that had to leave something
    profiles: list[str] = field(default_factory=list)  # those in which it changed something, and that it left standing
    script: str = ""  # of the job that did it
    needs_the_shell: bool = False  # Hermes must be quit before the undo
    outdated: list[str] = field(default_factory=list)  # the databases whose earlier version is older than the call

    def references(self) -> set[str]:
        entries = (entry for each in self.changes for entry in (each.before, each.after) if entry)
        return {*self.rows, *(entry.reference for entry in entries if entry.kind in (COPY, LINK, DATA))} - {""}


class Journal:
    def __init__(self, store: Store) -> None:
        self._store = store

    def ids(self, folder: str = EVENTS) -> list[int]:
        return sorted(int(name) for name in names_in(self._store.path(folder)) if name.isdecimal())

    def add(self, event: Event, *, is_untold: bool = False) -> Event:
        self._store.prepare()
        draft = self._store.path(EVENTS, f".{identity.own()}-{id(event)}{DRAFT}")
        self._store.with_room(lambda: write_whole(draft, _as_bytes(event), durable=True))
        try:
            while not event.id:
                with contextlib.suppress(FileExistsError):  # another process took that number
                    os.link(draft, self._store.path(EVENTS, str(number := max(self.ids(), default=0) + 1)))
                    event.id = number
        finally:
            remove(draft)
        if is_untold:
            leave_sign(self._store.path(UNTOLD, str(event.id)))
        for name in (*(each for each in event.references() if not each.startswith("links")), f"{EVENTS}/{event.id}"):
            self._store.keep_spare(name)
        return event

    def update(self, event: Event) -> None:
        spare, main = self._store.places(name := f"{EVENTS}/{event.id}")
        self._store.with_room(lambda: write_whole(main, _as_bytes(event), durable=True))
        remove(spare)
        self._store.keep_spare(name)

    def mark_told(self, event: Event) -> None:
        for ending in ("", FOR_THE_GATEWAY):
            remove(self._store.path(UNTOLD, f"{event.id}{ending}"))

    def leave_for_the_gateway(self, event: Event) -> None:
        with contextlib.suppress(OSError):
            leave_sign(self._store.path(UNTOLD, f"{event.id}{FOR_THE_GATEWAY}")) if event.id else None

    def left_for_the_gateway(self) -> list[int]:
        names = (each for each in names_in(self._store.path(UNTOLD)) if each.endswith(FOR_THE_GATEWAY))
        return sorted(int(each.removesuffix(FOR_THE_GATEWAY)) for each in names)

    def take_for_the_gateway(self) -> Iterator[Event]:
        """Of several gateways, the one that removes its sign gets it."""
        for number in self.left_for_the_gateway():
            with contextlib.suppress(GuardError, FileNotFoundError):
                os.unlink(self._store.path(UNTOLD, f"{number}{FOR_THE_GATEWAY}"))
                yield self.get(number)

    def get(self, number: int) -> Event:
        self._store.check_format()
        try:
            with open(self._store.path(EVENTS, str(number)), "rb") as file:
                event = Event(**json.load(file) | {"id": number})
            moved = self._store.homes.since_the_move
            event.changes = [Change(moved(path), *(e and Entry(*e) for e in sides)) for path, *sides in event.changes]
            event.moves = [list(map(moved, each)) for each in event.moves]
        except FileNotFoundError as error:
            was_dropped = 0 < number < max(self.ids(), default=0)
            why = (
                f"event {number} was dropped for its age or for room" if was_dropped else f"there is no event {number}"
            )
            raise GuardError(f"{why}; `snapshots` lists those that can be undone") from error
        except (OSError, ValueError, TypeError) as error:
            raise GuardError(f"the record of event {number} cannot be read") from error
        return event

    def rows_of(self, event: Event) -> Iterator[Rows]:
        return (Rows(**json.loads(self._store.get(reference))) for reference in event.rows)

    def newest_first(self, folder: str = EVENTS) -> Iterator[Event]:
        self._store.check_format()
        for number in reversed(self.ids(folder)):
            with contextlib.suppress(GuardError):
                yield self.get(number)

    def since(self, time_ns: int) -> Iterator[Event]:
        """Newest first."""
        return itertools.takewhile(lambda each: each.at * 1e9 > time_ns, self.newest_first())

    def history(self) -> Iterator[tuple[Event, bool]]:
        """Newest first, each with whether it stands undone. Of the undos that lead back to it, the last decides."""
        decided: dict[int, tuple[int, bool]] = {}
        for event in self.newest_first():
            by, is_undone = decided.get(event.id, (event.id, False))
            if event.undoes:
                decided[event.undoes] = max(decided.get(event.undoes, (0, False)), (by, not is_undone))
            yield event, is_undone


def _as_bytes(event: Event) -> bytes:
    return json.dumps({name: each for name, each in asdict(event).items() if each or name not in LATER_FIELDS}).encode()
