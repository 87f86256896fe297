"""The state of one protected file or folder. Each file is kept as soon as it is seen."""

import contextlib
import json
import operator
import os
import re
import stat
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..table import CREDENTIALS, KEY_FILES, LEFTOVER, OUTPUT_OF_JOBS, Row, is_watched_for_edits
from .store import Store

FOLDER, SYMLINK, COPY, LINK = "folder", "symlink", "copy", "link"
SHARE_OF_THE_CAP = 8  # what the copies of one area may take; the rest of it is only linked
SETTLING_NS = 20_000_000  # within one tick of the disk's clock, a second write leaves the same time
# To open and close a database would drop the locks that Hermes holds on it.
DATABASE_FILE = re.compile(r".*\.(?:db|sqlite3?)(?:-wal|-shm|-journal)?")
KEY_FILE = re.compile(
    r"(?i)\.env(?!\.example|\.sample).*|.*\.(?:pem|key|p12|env)|id_(?:rsa|ed25519|ecdsa)"
    r"|(?:auth|.*(?:token|credential|secret|oauth).*)\.json|\.netrc"
)
NOT_KEPT = (".git", "venv", ".venv")  # what can be fetched again
_stamp = operator.attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")


class Entry(NamedTuple):
    kind: str
    reference: str = ""  # in the store, or where a symbolic link points; empty if it could not be kept
    mode: int = 0
    seal: str = ""  # of a linked file whose edits matter: its size and time


Entries = Mapping[str, Entry]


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
    if may_copy and not KEY_FILE.fullmatch(name):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if store.has_room(facts.st_size):
                return Entry(COPY, store.put(file.read()), mode)
    return Entry(LINK, store.link(path, facts, holder), mode, seal_of(facts))


def seal_of(facts: os.stat_result) -> str:
    return f"{facts.st_size}-{facts.st_mtime_ns}"


class Area:
    def __init__(self, top: str, row: Row, store: Store) -> None:
        self.top, self.row, self._store = top, row, store
        self.entries: Entries = {}
        self._stamps: dict[str, object] = {}  # of all that must be looked at to know that nothing has changed
        self._names: list[bytes] = []  # of those, from the folder above
        self._saved = ""
        self._sizes: dict[str, int] = {}  # of the files that are copied
        self._room = 0
        self._asked_about: set[str] = set()
        # Hermes will not restore a sign-in that has a second link, so these are linked only while a call runs.
        self._holder = f"{os.getpid()}-" * (os.path.basename(top) in KEY_FILES)

    def expect_edits(self, paths: Iterable[str]) -> Entries:
        """A file that is only linked as a rule is copied before an edit that was foreseen."""
        if linked := {path for path in paths if path in self.entries and not self._edits_matter(path)}:
            self._asked_about |= linked
            self.entries = {path: entry for path, entry in self.entries.items() if path not in linked}
            self._stamps = self._stamps | dict.fromkeys(linked)
            self.scan()
        return self.entries

    def _edits_matter(self, path: str) -> bool:
        return path in self._asked_about or is_watched_for_edits(self.row, path[len(self.top) :].split(os.sep))

    def _entry_of(self, path: str, facts: os.stat_result) -> Entry | None:
        self._room += self._sizes.pop(path, 0)
        may_copy, matter = facts.st_size <= self._room and self.row is not CREDENTIALS, self._edits_matter(path)
        entry = entry_of(path, facts, self._store, edits_matter=matter, may_copy=may_copy, holder=self._holder)
        if entry and entry.kind == COPY:
            self._sizes[path] = facts.st_size
            self._room -= facts.st_size
        return entry

    def scan(self) -> Entries:
        """Returns the same object for as long as nothing changes."""
        with contextlib.suppress(OSError):
            if self._stamps and self._is_as_stamped():
                return self.entries
        entries: dict[str, Entry] = {}
        stamps: dict[str, object] = {}
        self._sizes = {path: size for path, size in self._sizes.items() if path in self.entries}
        self._room = self._store.cap // SHARE_OF_THE_CAP - sum(self._sizes.values())
        self._visit(self.top, entries, stamps)
        self._stamps = stamps
        self._names = [os.fsencode(path[len(os.path.dirname(self.top)) :].lstrip(os.sep)) for path in stamps]
        if entries != self.entries:
            self.entries, self._saved = entries, ""
        return self.entries

    def _is_as_stamped(self) -> bool:
        """Most of what a call waits for. It is a quarter quicker from an open folder, which Windows does not have."""
        if os.stat not in os.supports_dir_fd:
            return [_stamp(os.lstat(path)) for path in self._stamps] == list(self._stamps.values())
        folder = os.open(os.path.dirname(self.top), os.O_RDONLY | os.O_DIRECTORY)
        try:
            return [_stamp(os.lstat(name, dir_fd=folder)) for name in self._names] == list(self._stamps.values())
        finally:
            os.close(folder)

    def _visit(self, path: str, entries: dict[str, Entry], stamps: dict[str, object]) -> None:
        with contextlib.suppress(OSError):  # it has just gone, or may not be read
            facts = os.lstat(path)
            is_known = self._stamps.get(path) == _stamp(facts) and self.entries[path].reference
            if not (entry := self.entries[path] if is_known else self._entry_of(path, facts)):
                return
            entries[path] = entry
            if entry.kind != LINK or entry.seal or path == self.top:
                is_settled = time.time_ns() - facts.st_ctime_ns > SETTLING_NS and (
                    entry.reference or entry.kind == FOLDER
                )
                stamps[path] = _stamp(facts) if is_settled else None
            if entry.kind == FOLDER:
                with os.scandir(path) as listing:
                    children = [child for child in listing if self._is_kept(child)]
                for child in children:
                    known = self.entries.get(child.path)
                    if (
                        known
                        and known.kind == LINK
                        and not known.seal
                        and known.reference.endswith(f"-{child.inode()}")
                    ):
                        entries[child.path] = known
                    else:
                        self._visit(child.path, entries, stamps)

    def _is_kept(self, child: os.DirEntry[str]) -> bool:
        if child.name in NOT_KEPT or LEFTOVER.fullmatch(child.name) or child.path == self._store.homes.spare:
            return False
        return not child.path.endswith(os.sep + os.path.join(*OUTPUT_OF_JOBS))

    def release(self) -> None:
        if self._holder and self.entries:
            self._store.drop(self.entries[self.top].reference) if self.entries[self.top].kind == LINK else None
            self.forget()

    def forget(self) -> None:
        self.entries, self._stamps, self._saved = {}, {}, ""

    def saved(self) -> str:
        self._saved = self._saved or self._store.put(json.dumps(self.entries).encode())
        return self._saved


def load_entries(reference: str, store: Store) -> Entries:
    return {path: Entry(*entry) for path, entry in json.loads(store.get(reference)).items()}
