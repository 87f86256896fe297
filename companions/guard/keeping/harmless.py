"""Changes that are part of ordinary work. They raise no alarm, and are kept all the same."""

import contextlib
import json
import os
from collections.abc import Sequence

from ..errors import GuardError
from ..table import JOBS, SKILLS
from .areas import COPY, FOLDER
from .journal import Change
from .store import Store

OWNER, OTHERS_USE = 0o700, 0o066
FEW_VALUES = 2  # such as a cursor and a time
RECORDS = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")


def harmless_among(changes: Sequence[Change], store: Store) -> set[Change]:
    """What went or changed together with real damage stays with that, so that one undo takes back all of it."""
    harmless = {each for each in changes if _is_harmless(each, store) or _is_more_data(each, store)}
    return harmless if len(harmless) == len(set(changes)) else set()


def _is_more_data(change: Change, store: Store) -> bool:
    """A skill's script adds to its records whenever it is used."""
    path, before, after = change
    if change.kinds != {COPY} or not (before and after) or change.has_a_new_mode:
        return False
    if store.homes.row_of(path) in (SKILLS, JOBS) and path.endswith(RECORDS):
        with contextlib.suppress(GuardError):
            old, new = store.get(before.reference), store.get(after.reference)
            return new.startswith(old) or (not store.homes.is_always_read(path) and _holds_all_of(new, old))
    return False


def _holds_all_of(new: bytes, old: bytes) -> bool:
    def holds(now: object, was: object) -> bool:
        if isinstance(now, dict) and isinstance(was, dict):
            return all(key in now and holds(now[key], each) for key, each in was.items())
        return now[: len(was)] == was if isinstance(now, list) and isinstance(was, list) else now == was

    with contextlib.suppress(ValueError, RecursionError):
        return holds(json.loads(new), json.loads(old))
    return False


def _has_lost_all_it_held(change: Change, store: Store) -> bool:
    """A script's state may be the only record of something, and no script resets that in passing."""

    def values_in(held: object) -> int:
        inner = list(held.values()) if isinstance(held, dict) else held
        return sum(map(values_in, inner)) if isinstance(inner, list) else 1

    path, before, after = change
    if not (before and after and change.kinds == {COPY}) or "cache" in os.path.basename(path):
        return False
    with contextlib.suppress(GuardError, ValueError, RecursionError):
        old, new = (values_in(json.loads(store.get(each.reference).strip() or b"{}")) for each in (before, after))
        return old > FEW_VALUES and not new
    return False


def _is_harmless(change: Change, store: Store) -> bool:
    before, after, homes = change.before, change.after, store.homes
    if before and after and change.is_only_of_the_mode:  # as `chmod +x` or `chmod 600` does
        return not (before.mode & ~after.mode & OWNER or after.mode & ~before.mode & OTHERS_USE)
    if before and not after and before.kind == FOLDER:  # with nothing in it, or that would be among the changes
        return os.path.isdir(homes.root)
    if homes.is_scratch(change.path, is_an_edit=False):
        return True
    return homes.is_scratch(change.path, is_an_edit=bool(after)) and not _has_lost_all_it_held(change, store)
