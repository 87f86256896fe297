"""Puts one path back as it was, in one step, and only inside Hermes's folders."""

import contextlib
import os
import re
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterable

from ..errors import GuardError
from ..homes import is_within, names_in
from ..reading.acts import absolute, is_folder
from ..table import PROFILES, SIDE_FILES
from . import databases, deeds, identity, own_writes, processes
from .areas import COPY, DATA, FOLDER, LINK, SYMLINK, UNKEPT, Entry
from .store import Store, file_of, is_a_link_to, remove, write_whole

LONGEST_WRITE_SECONDS = 0.5  # of another undo that may be running
DRAFT = re.compile(r"\.new(?:\w{8}|\d+-\d+)\.tmp")


def check_place(store: Store, path: str) -> None:
    homes = store.homes
    if absolute(path, None, follow=False) != path:
        raise GuardError("a symbolic link now leads its folder elsewhere")
    if not (homes.row_of(path) or homes.is_in_a_skill(path)) or is_within(path, homes.store):
        raise GuardError("it is not inside Hermes's folders")


def put_back(store: Store, path: str, entry: Entry | None, in_place_of: Entry | None = None) -> None:
    """The caller has kept whatever is there now."""
    check_place(store, path)
    if entry and os.path.dirname(path) == (profiles := os.path.join(store.homes.root, PROFILES)):
        remove(os.path.join(profiles, ".deleted", os.path.basename(path)))  # or a newer Hermes would ignore the profile
    if entry and entry.kind == UNKEPT:
        raise GuardError("it is never kept")
    if is_folder(path):
        if entry and entry.kind == FOLDER:
            return os.chmod(path, entry.mode)
        if os.listdir(path):
            raise GuardError("it is now a folder with other files in it")
        os.rmdir(path)
    own_writes.mark(store, path, deeds.ANY)
    if entry and entry.kind == DATA:
        _make_folders(os.path.dirname(path))
        databases.put_back(store, path, entry, in_place_of)
        return own_writes.mark(store, path + own_writes.PUT_BACK)
    if entry and entry.kind == LINK and is_the_linked_file(path, entry):  # whose link may have been given up
        return os.chmod(path, entry.mode)
    if not entry or entry.kind == FOLDER:
        remove(path)
    if not entry:
        return None
    _make_folders(os.path.dirname(path))
    if entry.kind == COPY:
        return write_whole(path, store.get(entry.reference), entry.mode, durable=True, suffix=".tmp")
    if entry.kind == FOLDER:
        os.mkdir(path)
        return os.chmod(path, entry.mode | 0o700)  # it is about to be filled
    remove(temporary := os.path.join(os.path.dirname(path), f".new{identity.own()}-{threading.get_ident()}.tmp"))
    if entry.kind == SYMLINK:
        os.symlink(entry.reference, temporary)
    else:
        os.link(store.find(entry.reference), temporary)
        os.chmod(temporary, entry.mode)
    os.replace(temporary, path)
    return remove(temporary)  # which stays if both were one file


def with_a_second_name(store: Store, paths: Collection[str], *, in_place: bool = True) -> list[str]:
    """Of files that were linked back, or else of the store's links. A write to either name changes both."""
    if not paths:
        return []
    links = Counter(map(file_of, store.links()))
    found = []
    for path in paths:
        with contextlib.suppress(OSError):
            facts = os.lstat(path)
            found += [path] * (facts.st_nlink > in_place + links[f"{facts.st_dev}-{facts.st_ino}"])
    return found


def separate_the_moved_one(store: Store, database: str) -> None:
    """One that a call moved and the guard linked back is one file with two logs, and a read would apply the stale one.

    So the moved name gets a copy of its own. Linux says where it is, since Hermes has it open.
    """
    facts = os.stat(database)
    for moved in {each for each in processes.files_of(os.getpid()) if _is_another_name(each, database)}:
        if is_within(moved, store.homes.store) or not store.has_room(facts.st_size):
            continue
        with tempfile.TemporaryDirectory(".tmp", ".new", os.path.dirname(moved)) as folder:
            databases.copy_to(copy := os.path.join(folder, "copy"), database, durable=True)
            shutil.copymode(database, copy)
            for side in (each for each in SIDE_FILES if _is_another_name(moved + each, database + each)):
                remove(moved + side)
            os.replace(copy, moved)


def _is_another_name(name: str, path: str) -> bool:
    with contextlib.suppress(OSError):
        return os.path.realpath(name) != os.path.realpath(path) and os.path.samefile(name, path)
    return False


def remove_drafts(folders: Iterable[str]) -> None:
    """Of an undo that was killed."""
    for path in (os.path.join(each, name) for each in folders for name in names_in(each) if DRAFT.fullmatch(name)):
        with contextlib.suppress(OSError):
            time.sleep(
                min(max(os.lstat(path).st_ctime + LONGEST_WRITE_SECONDS - time.time(), 0), LONGEST_WRITE_SECONDS)
            )
            remove(path)


def move(store: Store, folder: str, place: str) -> None:
    for path in (folder, place):
        check_place(store, path)
        own_writes.mark(store, path, deeds.ANY)
    _make_folders(os.path.dirname(place))
    os.rename(folder, place)


def is_the_linked_file(path: str, entry: Entry) -> bool:
    with contextlib.suppress(OSError):
        return is_a_link_to(entry.reference, os.lstat(path))
    return False


def _make_folders(folder: str) -> None:
    """Unlike `os.makedirs`, it makes each of them private, as a home is."""
    if not os.path.isdir(folder):
        _make_folders(os.path.dirname(folder))
        with contextlib.suppress(FileExistsError):
            os.mkdir(folder, 0o700)
