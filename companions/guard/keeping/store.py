"""The folder outside the home: copies by their content, hard links by their inode, and small records."""

import contextlib
import hashlib
import os
import re
import shutil
import tempfile

from ..errors import GuardError
from ..homes import Homes, names_in

FORMAT = 1
COPIES, LINKS, EVENTS, UNTOLD, CALLS, OWN, BACKUPS, KNOWN, RESIDENTS = FOLDERS = (
    "copies", "links", "events", "untold", "calls", "own", "backups", "known", "residents",
)  # fmt: skip
REFERENCE = re.compile(r"(?:copies|links)/[\w-]+")
EMPTY = f"{COPIES}/{hashlib.sha256().hexdigest()}"
DRAFT = ".draft"  # not `.tmp`, which a harmless cleanup would match while the guard is writing
USUAL_CAP = 2_000_000_000
LEAST_FREE_BYTES = 200_000_000  # the guard never takes the last of a disk


def write_whole(path: str, content: bytes, mode: int = 0o600, *, durable: bool = False, suffix: str = DRAFT) -> None:
    descriptor, temporary = tempfile.mkstemp(suffix, ".", os.path.dirname(path))
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(descriptor)
        os.chmod(temporary, mode)
        os.replace(temporary, path)
    finally:
        remove(temporary)


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


class Store:
    def __init__(self, homes: Homes, cap: int = USUAL_CAP) -> None:
        self.homes, self.cap = homes, cap
        self.bytes_put = 0

    def path(self, *parts: str) -> str:
        return os.path.join(self.homes.store, *parts)

    def check_format(self) -> None:
        if any(name.startswith("format-") and name != f"format-{FORMAT}" for name in names_in(self.path())):
            raise GuardError(f"{self.path()} was written by a newer guard, and is left as it is; update the guard")

    def prepare(self) -> None:
        self.check_format()
        os.makedirs(self.path(), 0o700, exist_ok=True)
        for folder in FOLDERS:
            os.makedirs(self.path(folder), exist_ok=True)
        if not os.path.exists(marker := self.path(f"format-{FORMAT}")):
            write_whole(marker, os.fsencode(self.homes.root))

    def has_room(self, size: int = 0) -> bool:
        return shutil.disk_usage(self.path()).free - size > LEAST_FREE_BYTES

    def put(self, content: bytes) -> str:
        reference = f"{COPIES}/{hashlib.sha256(content).hexdigest()}"
        if not os.path.exists(self.path(reference)):
            write_whole(self.path(reference), content)
            self.bytes_put += len(content)
        return reference

    def get(self, reference: str) -> bytes:
        with open(self.find(reference), "rb") as file:
            content = file.read()
        if not reference.endswith(hashlib.sha256(content).hexdigest()):
            raise GuardError("its saved copy is damaged")
        return content

    def link(self, path: str, facts: os.stat_result, holder: str = "") -> str:
        """It never opens the file. A link must be on the file's own disk, so the spare folder is the second choice."""
        reference = f"{LINKS}/{holder}{facts.st_dev}-{facts.st_ino}"
        for folder in (self.path(), self.homes.spare):
            with contextlib.suppress(OSError):
                if not os.path.lexists(target := os.path.join(folder, reference)):
                    os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
                    os.link(path, target)
                return reference
        return ""

    def places(self, name: str) -> tuple[str, str]:
        return os.path.join(self.homes.spare, name), self.path(name)

    def find(self, reference: str) -> str:
        places = self.places(reference)[::-1] if REFERENCE.fullmatch(reference) else ()
        if not (found := next(filter(os.path.lexists, places), None)):
            raise GuardError("no copy of it was kept")
        return found

    def drop(self, name: str) -> None:
        for place in self.places(name):
            remove(place)

    def keep_spare(self, name: str) -> None:
        """A second link inside the home, so that a record outlives the store, as the store outlives the home."""
        _duplicate(*self.places(name)[::-1])

    def repair(self) -> int:
        """Returns how many events had gone."""
        spare, main = self.places(EVENTS)
        if lost := set(names_in(spare)) - set(names_in(main)):
            self.prepare()
            for folder in (COPIES, EVENTS):
                for name in names_in(self.places(folder)[0]):
                    _duplicate(*self.places(f"{folder}/{name}"))
        return len(lost)


def _duplicate(source: str, target: str) -> None:
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
        if not os.path.exists(target):
            try:
                os.link(source, target)
            except OSError:  # on another disk
                shutil.copy(source, target)
