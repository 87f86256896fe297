"""The folder outside the home: copies by their content, hard links by their inode, and small records."""

import contextlib
import errno
import gzip
import hashlib
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from ..errors import GuardError
from ..homes import Homes, names_in
from ..plugin_places import ADOPTED, NEVER_LINKED
from . import identity

FORMAT = 1
COPIES, LINKS, EVENTS, UNTOLD, CALLS, OWN, BACKUPS, KNOWN, RESIDENTS = FOLDERS = (
    "copies", "links", "events", "untold", "calls", "own", "backups", "known", "residents",
)  # fmt: skip
REFERENCE = re.compile(r"(?:copies|links)/[\w-]+")
EMPTY = f"{COPIES}/{hashlib.sha256().hexdigest()}"
OF_A_KEY = "key-"  # begins the name of a lasting link to one, as a process's number does that of a passing one
PARTING = "parting-"  # begins the name of a link that is about to go
DRAFT = ".draft"  # not `.tmp`, which a harmless cleanup would match while the guard is writing
USUAL_CAP = 2_000_000_000
MOST_ADOPTED = 50  # each costs every call a little
DATABASE_HEADER = b"SQLite format 3\0"
REMEMBERED_BYTES, LARGEST_REMEMBERED = 16_000_000, 1_000_000  # of packed copies, for a call that harms the store too
RESERVE, RESERVE_BYTES = "reserve", 4_000_000  # given up to record what a call did that also filled the disk
PORTION_BYTES = 250_000  # of that at a time, since whatever fills the disk soon takes the rest
LEAST_FREE_BYTES = 200_000_000  # the guard never takes the last of a disk
Value = TypeVar("Value")


def write_whole(
    path: str,
    content: bytes,
    mode: int = 0o600,
    *,
    durable: bool = False,
    suffix: str = DRAFT,
    prepare: Callable[[str], object] = lambda _: None,
) -> None:
    descriptor, temporary = tempfile.mkstemp(suffix, ".new", os.path.dirname(path))
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(descriptor)
        os.chmod(temporary, mode)
        prepare(temporary)
        os.replace(temporary, path)
    finally:
        remove(temporary)


def is_a_link_to(reference: str, facts: os.stat_result) -> bool:
    """Whichever process holds it."""
    return reference.endswith((f"/{facts.st_dev}-{facts.st_ino}", f"-{facts.st_dev}-{facts.st_ino}"))


def leave_sign(path: str) -> None:
    """A file that only has to be there. It is not empty, or a harmless cleanup of empty files would take it."""
    descriptor = os.open(path, os.O_CREAT | os.O_WRONLY, 0o600)
    try:
        if not os.fstat(descriptor).st_size:
            os.ftruncate(descriptor, 1)  # which needs no room
    finally:
        os.close(descriptor)


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


class Store:
    def __init__(self, homes: Homes, cap: int = USUAL_CAP) -> None:
        self.homes, self.cap = homes, cap
        self.bytes_put = 0
        self._remembered: dict[str, bytes] = {}
        self._memory_left = REMEMBERED_BYTES

    def path(self, *parts: str) -> str:
        return os.path.join(self.homes.store, *parts)

    def check_format(self) -> None:
        if any(name.startswith("format-") and name != f"format-{FORMAT}" for name in names_in(self.path())):
            raise GuardError(f"{self.path()} was written by a newer guard, and is left as it is; update the guard")

    def prepare(self) -> None:
        self.reopen()
        self.check_format()
        os.makedirs(self.path(), 0o700, exist_ok=True)
        for folder in FOLDERS:
            os.makedirs(self.path(folder), exist_ok=True)
        if not os.path.exists(marker := self.path(f"format-{FORMAT}")):
            write_whole(marker, os.fsencode(self.homes.root))
        _keep_out_of_git(self.path())

    def reopen(self) -> None:
        """After a `chmod -R` over the user's folder. A link has its live file's mode, which an undo puts back."""
        places = [place for name in ("", COPIES, EVENTS) for place in self.places(name)]
        if all(os.access(each, os.R_OK | os.W_OK | os.X_OK) or not os.path.lexists(each) for each in places):
            return
        for folder in (place for name in ("", *FOLDERS, ADOPTED, NEVER_LINKED) for place in self.places(name)):
            with contextlib.suppress(OSError):
                os.chmod(folder, 0o700)
                for each in os.scandir(folder) if os.path.basename(folder) != LINKS else ():
                    os.chmod(each, 0o700 if each.is_dir() else 0o600)

    def adopt(self, database: str) -> None:
        if len(names_in(self.path(ADOPTED))) < MOST_ADOPTED:
            self._sign(ADOPTED, database)

    def never_link(self, place: str) -> None:
        """For every Hermes of this home, since one without that plugin would link it just the same."""
        self.homes.plugins.never_linked = [*self.homes.plugins.never_linked, place]
        with contextlib.suppress(OSError):  # on a full disk, each look finds it out anew
            self._sign(NEVER_LINKED, place)

    def _sign(self, folder: str, path: str) -> None:
        self.prepare()
        os.makedirs(self.path(folder), exist_ok=True)
        leave_sign(self.path(folder, self.homes.plugins.sign_of(path)))

    def has_room(self, size: int = 0) -> bool:
        with contextlib.suppress(OSError):  # a call has deleted the store, which is made anew
            return shutil.disk_usage(self.path()).free - size > LEAST_FREE_BYTES
        return False

    def set_room_aside(self) -> None:
        if self._reserve() < RESERVE_BYTES and self.has_room():
            write_whole(self.path(RESERVE), os.urandom(RESERVE_BYTES))  # which no disk can compress

    def make_room_if_full(self) -> None:
        with contextlib.suppress(OSError):
            if shutil.disk_usage(self.path()).free < PORTION_BYTES // 2:
                self._give_up_a_portion()

    def _reserve(self) -> int:
        with contextlib.suppress(OSError):
            return os.path.getsize(self.path(RESERVE))
        return 0

    def _give_up_a_portion(self) -> bool:
        if size := self._reserve():
            os.truncate(self.path(RESERVE), max(0, size - PORTION_BYTES))
        return bool(size)

    def with_room(self, write: Callable[[], Value]) -> Value:
        """For a record, which may use up the reserve."""
        while True:
            try:
                return write()
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT) or not self._give_up_a_portion():
                    raise

    def put(self, content: bytes) -> str:
        reference = f"{COPIES}/{hashlib.sha256(content).hexdigest()}"
        if not os.path.exists(self.path(reference)):
            packed = _packed(content)
            self.with_room(lambda: write_whole(self.path(reference), packed))
            self.bytes_put += len(packed)
            self._remember(reference, packed)
        return reference

    def get(self, reference: str) -> bytes:
        """A copy that has gone or is damaged is written anew, if it is remembered."""
        try:
            with open(self.find(reference), "rb") as file:
                return _unpacked(file.read(), reference)
        except GuardError:
            if (packed := self._remembered.get(reference)) is None:
                raise
        with contextlib.suppress(OSError):
            self.prepare()
            write_whole(self.path(reference), packed)
        return _unpacked(packed, reference)

    def remember(self, references: Sequence[str]) -> None:
        """The first of these, in place of all others, as far as there is room."""
        earlier, wanted, left = self._remembered, {}, REMEMBERED_BYTES
        for reference in dict.fromkeys(references):
            with contextlib.suppress(OSError):
                if reference in earlier or os.path.getsize(self.path(reference)) <= min(left, LARGEST_REMEMBERED):
                    packed = earlier[reference] if reference in earlier else Path(self.path(reference)).read_bytes()
                    wanted[reference], left = packed, left - len(packed)
        self._remembered, self._memory_left = wanted, left + REMEMBERED_BYTES // 4  # for the copies to come

    def _remember(self, reference: str, packed: bytes) -> None:
        if len(packed) <= min(self._memory_left, LARGEST_REMEMBERED):
            self._remembered[reference], self._memory_left = packed, self._memory_left - len(packed)

    def link(self, path: str, facts: os.stat_result, holder: str = "") -> str:
        """It never opens the file. A link must be on the file's own disk, so the spare folder is the second choice."""
        reference = f"{LINKS}/{holder}{facts.st_dev}-{facts.st_ino}"
        if not (holder or self.homes.plugins.may_link(path)):
            self.drop(reference)
            return ""
        for folder in (self.path(), self.homes.spare):
            with contextlib.suppress(OSError):
                if os.path.lexists(target := os.path.join(folder, reference)) and not _is_the_file(target, facts):
                    os.unlink(target)  # a call has put another file there
                if not os.path.lexists(target):
                    os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
                    _keep_out_of_git(folder)
                    os.link(path, target)
                return reference
        return ""

    def holds_as_a_key(self, facts: os.stat_result) -> bool:
        """Under whatever name a call has given it."""
        if facts.st_nlink < 2:
            return False
        holders = {OF_A_KEY, *(f"{each}-" for each in (identity.own(), *names_in(self.path(CALLS))))}
        links = (place for each in holders for place in self.places(f"{LINKS}/{each}{facts.st_dev}-{facts.st_ino}"))
        return any(map(os.path.lexists, links)) or bool(self.homes.name_in_a_home(facts))

    def links(self) -> set[str]:
        return {f"{LINKS}/{name}" for folder in self.places(LINKS) for name in names_in(folder)}

    def pin(self, reference: str) -> str:
        """Gives a link that is held only while calls run a name that lasts."""
        source, name = self.find(reference), OF_A_KEY + file_of(reference)
        with contextlib.suppress(FileExistsError):
            os.link(source, os.path.join(os.path.dirname(source), name))
        return f"{LINKS}/{name}"

    def places(self, name: str) -> tuple[str, str]:
        return os.path.join(self.homes.spare, name), self.path(name)

    def find(self, reference: str) -> str:
        """A link may have been given up, and made again under another holder's name."""
        places: Sequence[str] = self.places(reference)[::-1] if REFERENCE.fullmatch(reference) else ()
        if places and reference.startswith(LINKS) and not any(map(os.path.lexists, places)):
            places = [place for each in self._other_names(reference) for place in self.places(each)[::-1]]
        if not (found := next(filter(os.path.lexists, places), None)):
            raise GuardError("no copy of it was kept")
        return found

    def _other_names(self, link: str) -> list[str]:
        """Only a key's may begin with a process. Thousands of others may be missing, so those list no folder."""
        if link == f"{LINKS}/{(file := file_of(link))}":
            return [f"{LINKS}/{holder}{file}" for holder in (OF_A_KEY, PARTING)]
        return [each for each in self.links() if file_of(each) == file]

    def drop(self, name: str) -> None:
        for place in self.places(name):
            remove(place)

    def keep_spare(self, name: str) -> None:
        """A second link inside the home, so that a record outlives the store, as the store outlives the home."""
        _duplicate(*self.places(name)[::-1])
        _keep_out_of_git(self.homes.spare)

    def repair(self) -> int:
        """Returns how many events had gone."""
        spare, main = self.places(EVENTS)
        if lost := set(names_in(spare)) - set(names_in(main)):
            self.prepare()
            for folder in (COPIES, EVENTS):
                for name in names_in(self.places(folder)[0]):
                    _duplicate(*self.places(f"{folder}/{name}"))
        return len(lost)


def _keep_out_of_git(folder: str) -> None:
    """A repository of dotfiles would take in the keys under names that it does not ignore, and later replace links."""
    with contextlib.suppress(OSError):
        if not os.path.exists(rules := os.path.join(folder, ".gitignore")):
            write_whole(rules, b"*\n")


def file_of(link: str) -> str:
    """Its device and inode, without its holder."""
    return "-".join(os.path.basename(link).split("-")[-2:])


def _is_the_file(link: str, facts: os.stat_result) -> bool:
    return os.lstat(link).st_ino == facts.st_ino


def _duplicate(source: str, target: str) -> None:
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
        if not os.path.exists(target):
            try:
                os.link(source, target)
            except OSError:  # on another disk
                shutil.copy(source, target)


def _packed(content: bytes) -> bytes:
    """So that a search of the user's folder for some text, or for duplicates, does not reach the copy as well."""
    if content.startswith(DATABASE_HEADER):  # which SQLite must open where it is
        return content
    return gzip.compress(content, int(b"\0" not in content[:8_000]), mtime=0)


def _unpacked(stored: bytes, reference: str) -> bytes:
    """An earlier guard packed nothing."""
    if reference.endswith(hashlib.sha256(stored).hexdigest()):
        return stored
    with contextlib.suppress(OSError, EOFError, zlib.error):
        if reference.endswith(hashlib.sha256(content := gzip.decompress(stored)).hexdigest()):
            return content
    raise GuardError("its saved copy is damaged")
