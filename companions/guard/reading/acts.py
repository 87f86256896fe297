"""What a call would do to files, and the bounds within which that is worked out."""

import enum
import os
import re
import stat
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..homes import names_in

MOST_CHARS, MOST_SECONDS, MOST_DEPTH = 100_000, 1.0, 12
UNSEEN = "/\uffff"  # stands in a listing for the paths that were not looked at
GIT_BASH_DRIVE = re.compile(r"^/(?:cygdrive/)?([A-Za-z])(?:/|$)")
SCRIPT = re.compile(r"[^.]+|.*\.(?:sh|bash|zsh|py|sql|ps1|bat|cmd|patch|diff)")  # so never a key or a database


class Verb(enum.StrEnum):
    DELETE = "delete"  # with all that is under it
    MOVE = "move"  # away, which is as bad
    WRITE = "rewrite"
    TOUCH = "touch"  # which changes only its time
    HERMES = "hermes"  # the path is a subcommand
    UNINSTALL = "uninstall"
    IMPORT = "import"  # a backup, into the home that the path is
    SWITCH = "switch"  # to the profile that the path names
    LIFT = "switch off"


class Act(NamedTuple):
    verb: Verb
    path: str = ""


class Overrun(Exception):
    """The reading stops here, and the watch on effects takes over."""


def native(path: str, *, on_windows: bool = os.name == "nt") -> str:
    return GIT_BASH_DRIVE.sub(r"\1:/", path) if on_windows else path


def absolute(path: str | None, cwd: str | None, *, follow: bool) -> str | None:
    """As the kernel would find it. A final symbolic link is followed only on request, or before a slash."""
    if not path or "\0" in path or UNSEEN[1] in path or not (os.path.isabs(path := native(path)) or cwd):
        return None
    folder, name = os.path.split(path := os.path.join(cwd or "", path))
    return os.path.realpath(path) if follow or name in ("", ".", "..") else os.path.join(os.path.realpath(folder), name)


class Reading:
    """Shared by the readers of one call, which hand over to each other."""

    def __init__(self, concerns: Callable[[str], bool]) -> None:
        self.concerns = concerns  # whether anything in a folder may be protected, so that no project is walked
        self.is_opaque = False  # it runs a program that might change anything
        self.may_have_made_files = False  # so that a command need not fail on one that is missing now
        self.acts: list[Act] = []
        self.written: dict[str, str | None] = {}  # by this call, with the text where that is known
        self.overwritten: set[str] = set()  # those of them that lose all of their content, or of a table's, in place
        self.new_folders: set[str] = set()  # that it has made, with no other program run since
        self.named: set[str] = set()  # the paths that it changes or enters, with no link resolved
        self.doubt = 0  # above 0 in a branch that may well not be taken
        self.depth = self.in_a_file = 0
        self.programs: set[str] = set()  # the names of all that it starts
        self.lingers = False  # it leaves something running
        self.deadline = time.monotonic() + MOST_SECONDS

    def tick(self) -> None:
        if time.monotonic() > self.deadline or self.depth > MOST_DEPTH:
            raise Overrun

    def note(self, verb: Verb, path: str | None = "") -> None:
        self.tick()
        if path is not None and (not self.doubt or verb is Verb.HERMES):
            self.acts.append(Act(verb, path))

    def find(self, path: str | None, cwd: str | None, *, follow: bool) -> str | None:
        if found := absolute(path, cwd, follow=follow):
            self.named.add(os.path.normpath(os.path.join(cwd or "", path or "")))
        return found

    def delete(self, path: str | None, cwd: str | None, *, recursive: bool = True, verb: Verb = Verb.DELETE) -> None:
        found = self.find(path, cwd, follow=False)
        if found and os.path.lexists(found) and (recursive or not is_folder(found)):
            self.note(verb, found)

    def write(
        self, path: str | None, cwd: str | None, text: str | None = None, *, follow: bool = True, in_part: bool = False
    ) -> None:
        if (found := self.find(path, cwd, follow=follow)) and not is_folder(found):
            self.overwritten.update([found] * (follow and not in_part))
            self.written[found] = text
            self.note(Verb.WRITE, found)

    def copy(self, source: str | None, target: str | None, cwd: str | None, *, clobber: bool = True) -> None:
        """`target` is the copy's own name."""
        origin, place = absolute(source, cwd, follow=True), self.find(target, cwd, follow=True)
        if not place or origin == place or not self.concerns(place):
            return
        inside = (
            [os.path.relpath(each, origin) for each in self.walk(origin)] if origin and is_folder(origin) else ["."]
        )
        for each in (os.path.normpath(os.path.join(place, name)) for name in inside):
            if clobber or not os.path.lexists(each):
                self.write(each, None)

    def move(self, source: str | None, target: str | None, cwd: str | None, *, clobber: bool = True) -> None:
        origin, place = self.find(source, cwd, follow=False), self.find(target, cwd, follow=False)
        if origin != place and (clobber or not os.path.lexists(place or "")):
            self.delete(origin, None, verb=Verb.DELETE if target == "" else Verb.MOVE)
            self.write(place, None, follow=False)

    def is_new_and_empty(self, folder: str) -> bool:
        inside = (each for each in (*self.new_folders, *self.written) if each.startswith(folder + os.sep))
        return folder in self.new_folders and not any(inside)

    def walk(self, top: str) -> Iterator[str]:
        """All that is under a folder, without following links."""
        for name in names_in(top):
            self.tick()
            yield (path := os.path.join(top, name))
            if is_folder(path):
                yield from self.walk(path)

    def script(self, path: str | None, cwd: str | None) -> str | None:
        if not (found := absolute(path, cwd, follow=True)) or found in self.written:
            return self.written.get(found or "")
        if found == os.devnull:
            return ""
        try:
            facts = os.stat(found)
            if (
                stat.S_ISREG(facts.st_mode)
                and facts.st_size <= MOST_CHARS
                and SCRIPT.fullmatch(os.path.basename(found))
            ):
                with open(found, encoding="utf-8-sig", errors="replace") as file:
                    return file.read()
        except OSError:
            pass
        return None


def is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def into(target: str | None, source: str | None, cwd: str | None) -> str | None:
    """Where `cp` or `mv` puts a file, given a target that may be a folder."""
    if not target or not (target.endswith("/") or os.path.isdir(absolute(target, cwd, follow=True) or "")):
        return target
    return os.path.join(target, os.path.basename(source.rstrip("/"))) if source else None
