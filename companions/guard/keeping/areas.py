"""The state of one protected file or folder. Each file is kept as soon as it is seen."""

import contextlib
import hashlib
import json
import operator
import os
import re
import stat
import time
from collections.abc import Collection, Generator, Iterable, Mapping
from typing import Any, NamedTuple

from ..table import (
    CREDENTIALS,
    DATABASE_ENDINGS,
    KEY_FILES,
    LEFTOVER,
    NOT_KEPT,
    OUTPUT_OF_JOBS,
    PLUGIN_DATA,
    PROGRAM,
    SIDE_FILES,
    SKILLS,
    Row,
    is_a_belonging,
    is_passing,
    is_watched_for_edits,
)
from . import identity
from .known_copies import KnownCopies
from .notifications import Feed, Notifications
from .store import COPIES, OF_A_KEY, Store

FOLDER, SYMLINK, COPY, LINK, DATA = "folder", "symlink", "copy", "link", "data"  # the last is a database's content
UNKEPT = "unkept"  # a folder or a file that is known only by its name
FEW_FILES, SLICE = 500, 200  # a look at so many takes about a millisecond or two
SHARE_OF_THE_CAP = 8  # what the copies of one area may take; the rest of it is only linked
SETTLING_NS = 20_000_000  # within one tick of the disk's clock, a second write leaves the same time
# To open and close a database would drop the locks that Hermes holds on it.
DATABASE_FILE = re.compile(f".*(?:{'|'.join(map(re.escape, DATABASE_ENDINGS))})(?:{'|'.join(SIDE_FILES)})?")
A_COPY = r"[._-](?:bak|backup|old|orig|saved?|copy|\d)[\d_.T-]*"  # as in `env.backup` and `auth.json.bak.2026-01-02`
KEY_FILE = re.compile(
    rf"(?i)(?:\.env(?!\.example|\.sample).*|.*\.(?:pem|key|p12|env)|id_(?:rsa|ed25519|ecdsa)|(?:dot)?env(?={A_COPY})"
    rf"|(?:auth(?:{A_COPY})?|.*(?:token|credential|secret|oauth).*)\.json|\.netrc"
    rf"|(?:.*[_.-])?(?:api[_-]?key|token|secret|password)(?:\.txt)?)(?:{A_COPY})?"
)
_stamp = operator.attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")


class Entry(NamedTuple):
    kind: str
    reference: str = ""  # in the store, or where a symbolic link points; empty if it could not be kept
    mode: int = 0
    seal: str = ""  # of a linked file whose edits matter: its size and time

    @property
    def size(self) -> int:
        """Known only where there is a seal."""
        return int(self.seal.partition("-")[0] or -1)

    @property
    def time_ns(self) -> int:
        return int(self.seal.partition("-")[2] or 0)


Entries = Mapping[str, Entry]


def is_same(one: Entry | None, other: Entry | None) -> bool:
    if one and other and one.kind == LINK:  # whose name may begin with its holder's process
        one, other = (each._replace(reference=each.reference.rpartition("-")[2]) for each in (one, other))
    return one == other


def entry_of(
    path: str, facts: os.stat_result, store: Store, *, edits_matter: bool, may_copy: bool, holder: str = ""
) -> Entry | None:
    mode, name = stat.S_IMODE(facts.st_mode), os.path.basename(path)
    if stat.S_ISDIR(facts.st_mode):
        return Entry(FOLDER, "", mode)
    if stat.S_ISLNK(facts.st_mode):
        return Entry(SYMLINK, os.readlink(path))
    if not stat.S_ISREG(facts.st_mode):
        return None
    if DATABASE_FILE.fullmatch(name) or not (edits_matter or name in KEY_FILES):
        return Entry(LINK, store.link(path, facts), mode)
    if KEY_FILE.fullmatch(name) or (may_copy and store.holds_as_a_key(facts)):
        holder = holder or OF_A_KEY
    elif may_copy:
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if store.has_room(facts.st_size):
                return Entry(COPY, store.put(file.read()), mode)
            if os.path.exists(store.path(known := f"{COPIES}/{hashlib.file_digest(file, 'sha256').hexdigest()}")):
                return Entry(COPY, known, mode)
    return Entry(LINK, store.link(path, facts, holder), mode, seal_of(facts))


def is_only_ever_linked(name: str) -> bool:
    return bool(KEY_FILE.fullmatch(name) or DATABASE_FILE.fullmatch(name))


def seal_of(facts: os.stat_result) -> str:
    return f"{facts.st_size}-{facts.st_mtime_ns}"


class Area:
    def __init__(self, top: str, row: Row, store: Store, notifications: Notifications) -> None:
        self.top, self.row, self._store = top, row, store
        self._feed, self._known = Feed(notifications), KnownCopies(top, store)
        self._folder: object = None  # which one the feed is of
        self.entries: Entries = {}
        self.stamps: dict[str, object] = {}  # of all that must be looked at to know that nothing has changed
        self._saved = self.base = ""
        self._base_entries: Entries = {}
        self._halves: tuple[list[str], list[str]] | None = None  # of the paths that have a stamp
        self.is_half_seen = False
        self._sizes: dict[str, int] = {}  # of the files that are copied
        self._room = 0
        self.databases: set[str] = set()  # whose edits matter, without the conversations'
        self.linked_databases: set[str] = set()  # other plugins'
        self.links: set[str] = set()  # the symbolic ones
        self._asked_about: set[str] = set()
        self._wanting_room: set[str] = set()  # the files that were only linked, because the disk was full
        # The history of a linked skill is a project's, and may be far larger than the skill.
        self._keeps_git = row is SKILLS and top not in store.homes.linked_skills
        self._is_around_a_database = top in store.homes.plugins.folders
        # Hermes will not restore a sign-in that has a second link, so these are linked only while a call runs.
        self._holder = f"{identity.own()}-" * (os.path.basename(top) in KEY_FILES)

    def expect_edits(self, paths: Iterable[str]) -> Entries:
        """A file that is only linked as a rule is copied before an edit that was foreseen."""
        if linked := {path for path in paths if path in self.entries and not self._edits_matter(path)}:
            self._asked_about |= linked
            self.entries = {path: entry for path, entry in self.entries.items() if path not in linked}
            self.stamps = self.stamps | dict.fromkeys(linked)
            self._feed.is_whole, self._halves = False, None
            self.scan()
        return self.entries

    def _edits_matter(self, path: str) -> bool:
        return path in self._asked_about or is_watched_for_edits(self.row, path[len(self.top) :].split(os.sep))

    def _entry_of(self, path: str, facts: os.stat_result) -> Entry | None:
        self._room += self._sizes.pop(path, 0)
        may_copy, matter = facts.st_size <= self._room and self.row is not CREDENTIALS, self._edits_matter(path)
        if may_copy and matter and stat.S_ISREG(facts.st_mode) and (copy := self._known.copy_of(path, _stamp(facts))):
            entry: Entry | None = Entry(COPY, copy, stat.S_IMODE(facts.st_mode))
        else:
            holder = self._holder or OF_A_KEY * (self.row is CREDENTIALS)
            entry = entry_of(path, facts, self._store, edits_matter=matter, may_copy=may_copy, holder=holder)
        self._unlist(path)
        if path.endswith(DATABASE_ENDINGS) and stat.S_ISREG(facts.st_mode):
            self.databases.add(path) if matter and path != self.top else None
            self.linked_databases.add(path) if self.row is PLUGIN_DATA else None
        self.links.add(path) if entry and entry.kind == SYMLINK else None
        if entry and entry.seal and may_copy and matter and not self._store.has_room(facts.st_size):
            self._wanting_room.add(path)
        if entry and entry.kind == COPY:
            self._sizes[path] = facts.st_size
            self._room -= facts.st_size
        elif entry and entry.seal and os.lstat(path).st_nlink > facts.st_nlink:
            self._feed.overlook_link(path)
        return entry

    def _unlist(self, path: str) -> None:
        for paths in (self.databases, self.linked_databases, self.links):
            paths.discard(path)

    @property
    def is_left_to_rounds(self) -> bool:
        """No call waits for a walk over the checkout."""
        is_walked = self.row is PROGRAM and not self._feed.is_possible and len(self.stamps) > FEW_FILES
        return is_walked and _identity(self.top) == self._folder

    @property
    def is_followed(self) -> bool:
        return self._feed.is_whole

    def scan(self, *, in_haste: bool = False) -> Entries:
        """Returns the same object for as long as nothing changes. Haste leaves the folders' modes to `see_the_rest`."""
        feed, touched, folder = self._feed, self._feed.take(), _identity(self.top)
        if self._wanting_room and self._store.has_room():
            touched, self._wanting_room = touched | self._wanting_room, set()
        for path in touched & self.stamps.keys():
            self.stamps[path] = None  # a write to a mapped file may leave its time as it was
        if feed.is_whole and folder == self._folder:  # nothing tells a folder that one above it was moved
            return self.revisit(touched) if touched else self.entries
        if folder == self._folder and not (folder and feed.is_possible) and not touched and self.stamps:
            before, is_hasty = self.entries, in_haste and len(self.stamps) > FEW_FILES
            self.is_half_seen = is_hasty and self._catch_up(self._unlike(self._half(0))) is before
            return before if self.is_half_seen else self._catch_up(self._unlike(self.stamps))
        self._folder, feed.is_whole = folder, bool(folder) and feed.is_possible
        return self.revisit([self.top])

    def see_the_rest(self) -> Entries:
        self.is_half_seen = False
        return self._catch_up(self._unlike(self._half(1)))

    def _half(self, which: int) -> list[str]:
        """The second is of the folders in which nothing can go without a stamp in the first showing it."""
        if not self._halves:
            full = {each.rpartition(os.sep)[0] for each in self.stamps}
            full -= {each.rpartition(os.sep)[0] for each in self.entries.keys() - self.stamps.keys()}
            self._halves = [each for each in self.stamps if each not in full], list(full & self.stamps.keys())
        return self._halves[which]

    def stale(self) -> Generator[None, None, set[str]]:
        """The paths that are not as they were, whatever the notifications say. It pauses after each slice."""
        found, paths = set(), list(self.stamps)
        for at in range(0, len(paths), SLICE):
            if at:
                yield
            found |= self._unlike([each for each in paths[at : at + SLICE] if each in self.stamps])
        return found

    def never_written(self) -> set[str]:
        """The files that the kernel says were only touched between the last two scans."""
        return self._feed.never_written()

    def written(self) -> set[str]:
        return self._feed.written()

    def revisit(self, touched: Collection[str]) -> Entries:
        """Each of these, with all that is in it."""
        was_whole, self._feed.is_whole = self._feed.is_whole, False  # in case this fails half way
        tops = {path for path in touched if self._is_outermost(path, touched)}
        folders = tuple(path + os.sep for path in tops if path in self.entries and self.entries[path].kind == FOLDER)
        stale = tops.union(path for path in self.entries if path.startswith(folders)) if folders else tops
        self._room = self._store.cap // SHARE_OF_THE_CAP - sum(self._sizes.values())
        entries: dict[str, Entry] = {}
        stamps: dict[str, object] = {}
        for path in tops:
            self._visit(path, entries, stamps)
        gone = [path for path in stale if path in self.entries and path not in entries]
        for path in gone:
            self._sizes.pop(path, None)
            self._feed.unfollow(path)
            self._unlist(path)
        if entries.keys() != stale & self.entries.keys() or stamps.keys() != stale & self.stamps.keys():
            self._halves = None
        for path in stale:
            self.stamps.pop(path, None)
        self.stamps = self.stamps | stamps
        if gone or not entries.items() <= self.entries.items():
            entries = {**self.entries, **entries}
            for path in gone:
                del entries[path]
            self.entries, self._saved = entries, ""
        if self._known.is_outdated:
            self._known.save({path: e.reference for path, e in self.entries.items() if e.kind == COPY}, self.stamps)
        self._feed.is_whole = was_whole and self._feed.is_possible
        return self.entries

    def _is_outermost(self, path: str, touched: Collection[str]) -> bool:
        """And in a folder that is kept."""
        if path != self.top and not self._is_kept(path):
            return False
        while path != self.top:
            if (path := os.path.dirname(path)) in touched or path not in self.entries:
                return False
        return True

    def _unlike(self, paths: Collection[str]) -> set[str]:
        """It is a quarter quicker from an open folder, which Windows does not have."""
        found, stamps, folder, start = set(), self.stamps, None, 0
        with contextlib.suppress(OSError):
            if len(paths) > 1 and os.stat in os.supports_dir_fd:
                folder = os.open(os.path.dirname(self.top), os.O_RDONLY | os.O_DIRECTORY)
                start = self.top.rindex(os.sep) + 1
        try:
            for path in paths:
                try:
                    if _stamp(os.lstat(path[start:], dir_fd=folder)) != stamps[path]:
                        found.add(path)
                except OSError:
                    found.add(path)
        finally:
            if folder is not None:
                os.close(folder)
        return found

    def _catch_up(self, stale: set[str]) -> Entries:
        """All that has a stamp was just looked at, so a folder with a new time stands only for what has none."""
        if not stale:
            return self.entries
        listed, there = dict[str, object](), set[str]()
        for path in [each for each in stale if each in self.entries and self.entries[each].kind == FOLDER]:
            with contextlib.suppress(OSError):
                if (facts := os.lstat(path)).st_mode == stat.S_IFDIR | self.entries[path].mode:
                    children = self._children(path)
                    there.update(each.path for each in children)
                    stale.update(e.path for e in children if not (e.path in self.stamps or self._is_linked(e)))
                    listed[path] = _stamp(facts) if _is_settled(facts) else None
        gone = {e for e in (stale | self.entries.keys() - self.stamps.keys()) - there if os.path.dirname(e) in listed}
        if any(map(os.path.lexists, gone)):  # it was renamed, on a disk that ignores case
            return self.revisit([self.top])
        self.revisit((stale | gone) - listed.keys())
        # One that went meanwhile with a folder above it has no entry now.
        self.stamps |= {path: stamp for path, stamp in listed.items() if path in self.stamps}
        return self.entries

    def _children(self, folder: str) -> list[os.DirEntry[str]]:
        with os.scandir(folder) as listing:
            return [child for child in listing if self._is_kept(child.path)]

    def _is_linked(self, child: os.DirEntry[str]) -> bool:
        """Already, and only so that it cannot be deleted."""
        if (known := self.entries.get(child.path)) and known.kind == UNKEPT:
            return True
        return bool(known and known.kind == LINK and not known.seal and known.reference.endswith(f"-{child.inode()}"))

    def _visit(self, path: str, entries: dict[str, Entry], stamps: dict[str, object]) -> None:
        with contextlib.suppress(OSError):  # it has just gone, or may not be read
            facts = os.lstat(path)
            if self._is_known_only_by_name(path):
                entries[path] = Entry(UNKEPT)
                return
            if self._needs_following(path, facts) and self._feed.follow(path, facts):
                facts = os.lstat(path)  # it may have changed just before
            is_known = self.stamps.get(path) == _stamp(facts) and self.entries[path].reference
            if not (entry := self.entries[path] if is_known else self._entry_of(path, facts)):
                return
            entries[path] = entry
            if entry.kind == LINK and not entry.reference and self._store.homes.plugins.may_link(path):
                self._feed.touched.add(path)  # to try again
            if entry.kind != LINK or entry.seal or path == self.top:
                is_settled = _is_settled(facts) and (entry.reference or entry.kind == FOLDER)
                stamps[path] = _stamp(facts) if is_settled else None
            is_as_before = self.entries.get(path) == entry  # or a `chmod -R` may have reached the linked files too
            for child in self._children(path) if entry.kind == FOLDER else ():
                if is_as_before and self._is_linked(child):
                    entries[child.path] = self.entries[child.path]
                else:
                    self._visit(child.path, entries, stamps)

    def _is_known_only_by_name(self, path: str) -> bool:
        if self._is_around_a_database:
            return not self._store.homes.row_of(path)
        return (name := os.path.basename(path)) in NOT_KEPT and not (name == ".git" and self._keeps_git)

    def _needs_following(self, path: str, facts: os.stat_result) -> bool:
        if not ((self._folder or self.row is CREDENTIALS) and self._feed.is_possible):
            return False
        name = os.path.basename(path)
        is_watched = (self._edits_matter(path) or name in KEY_FILES) and not DATABASE_FILE.fullmatch(name)
        return stat.S_ISDIR(facts.st_mode) or (stat.S_ISREG(facts.st_mode) and is_watched)

    def _is_kept(self, path: str) -> bool:
        if self._is_around_a_database:  # which is an area of its own
            return not (path in self._store.homes.plugins.with_their_sides or is_passing(os.path.basename(path)))
        if LEFTOVER.fullmatch(name := os.path.basename(path)):
            belongs = self.row is SKILLS and is_a_belonging(name)
            return name in NOT_KEPT or (belongs and f"{os.sep}.git{os.sep}" not in path)  # a lock would stop git
        return path != self._store.homes.spare and not path.endswith(os.sep + os.path.join(*OUTPUT_OF_JOBS))

    def release(self) -> None:
        if self._holder and self.entries:
            self._store.drop(self.entries[self.top].reference) if self.entries[self.top].kind == LINK else None
            self.forget()

    def forget(self) -> None:
        self.entries, self.stamps, self._sizes, self._saved = {}, {}, {}, ""
        self.databases, self.linked_databases, self.links = set(), set(), set()
        self._halves, self._base_entries = None, {}
        self._feed.close()

    def saved(self) -> str:
        """A call waits for this, so a large area is saved as its differences from an earlier state."""
        if not self._saved:
            base, changed = self._base_entries, dict[str, Entry | None]()
            if len(self.entries) > FEW_FILES:
                changed |= dict.fromkeys(base.keys() - self.entries.keys())
                changed |= {path: each for path, each in self.entries.items() if base.get(path) is not each}
            if not 0 < len(changed) <= SLICE or not os.path.isfile(self._store.path(self.base)):
                self._base_entries, self.base = self.entries, self._store.put(json.dumps(self.entries).encode())
            is_whole = self._base_entries is self.entries
            self._saved = self.base if is_whole else self._store.put(json.dumps([self.base, changed]).encode())
        return self._saved


def _is_settled(facts: os.stat_result) -> bool:
    return time.time_ns() - facts.st_ctime_ns > SETTLING_NS


def _identity(folder: str) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        if stat.S_ISDIR((facts := os.lstat(folder)).st_mode):
            return facts.st_dev, facts.st_ino
    return None


def load_entries(reference: str, store: Store) -> Entries:
    return _entries_in(_layers_of(reference, store))


def _entries_in(layers: dict[str, dict[str, Any]]) -> Entries:
    saved = {path: entry for layer in reversed(layers.values()) for path, entry in layer.items()}
    return {path: Entry(*entry) for path, entry in saved.items() if entry}


def references_in(reference: str, store: Store) -> set[str]:
    """All that a saved state needs, with itself."""
    layers = _layers_of(reference, store)
    return {*layers, *(each.reference for each in _entries_in(layers).values())}


def _layers_of(reference: str, store: Store) -> dict[str, dict[str, Any]]:
    """A large area is saved as what has changed, and then as the base of that."""
    saved = json.loads(store.get(reference))
    return {reference: saved[1], **_layers_of(saved[0], store)} if isinstance(saved, list) else {reference: saved}
