"""Knows a skill that was moved or renamed from one that was deleted."""

import contextlib
import os
import re
from collections.abc import Collection, Iterator, Sequence

from ..errors import GuardError
from ..homes import Homes, is_within
from ..table import PROFILES, SKILL_FILE, SKILLS
from .areas import COPY, Entry, is_same
from .damage import State
from .findings import Findings
from .journal import Change
from .store import Store

ITS_NAME = re.compile(rb"(?m)^name:.*")


def note_moves(found: Findings, before: State, after: State, store: Store) -> None:
    """What the call also edited in such a skill is recorded under its old place, to which an undo first moves it."""
    found.moves = _moves_among(found.changes, before, after, store)
    entries = {path: entry for each in after.values() for path, entry in each.items()} if found.moves else {}
    for origin, place in found.moves:
        for at, (path, was, now) in enumerate(found.changes):
            moved = entries.get(place + path.removeprefix(origin)) if is_within(path, origin) and not now else None
            if moved and moved.kind == COPY and not is_same(moved, was):
                found.changes[at] = Change(path, was, moved)


def with_namesakes(skills: Collection[str], homes: Homes) -> Iterator[tuple[str, str]]:
    """Each with another folder of its name in the same profile, since Hermes then loads neither by that name."""
    for top in (each for each, row in homes.areas.items() if row is SKILLS):
        if by_name := {os.path.basename(each): each for each in skills if is_within(each, top)}:
            for folder, inner, files in os.walk(top):
                inner[:] = [each for each in inner if SKILL_FILE not in files and not each.startswith(".")]
                if SKILL_FILE in files and folder not in skills and (skill := by_name.get(os.path.basename(folder))):
                    yield skill, folder


def _moves_among(changes: Sequence[Change], before: State, after: State, store: Store) -> list[list[str]]:
    """Each skill that went while one with its text, or else with its folder's name, appeared."""
    profiles = os.path.join(store.homes.root, PROFILES)
    whole = tuple(e.path + os.sep for e in changes if not e.after and os.path.dirname(e.path) == profiles)
    gone = [each for each in changes if not each.after and os.path.basename(each.path) == SKILL_FILE]
    gone = [each for each in gone if not each.path.startswith(whole)]  # a renamed profile keeps its skills
    if not gone:
        return []
    deleted, known = {each.path for each in changes if not each.after}, {p for each in before.values() for p in each}
    new = {
        os.path.dirname(path): _without_its_name(entry, store)
        for entries in after.values()
        for path, entry in entries.items()
        if os.path.basename(path) == SKILL_FILE and os.path.dirname(path) not in known
    }
    moves = []
    for origin, was in ((os.path.dirname(e.path), _without_its_name(e.before, store)) for e in gone if new):
        alike = [place for place, text in new.items() if text == was]
        alike += [place for place in new if os.path.basename(place) == os.path.basename(origin)]
        alike = alike or [place for place, text in new.items() if _differ_only_in(was, text, origin, place)]
        if alike and origin in deleted:
            moves.append([origin, place := max(alike, key=alike.count)])
            del new[place]
    return moves


def _differ_only_in(one: object, other: object, *folders: str) -> bool:
    """In the names of those."""
    names = sorted((re.escape(os.fsencode(os.path.basename(each))) for each in folders), key=len, reverse=True)
    texts = [re.sub(b"(?i)" + b"|".join(names), b"", each) for each in (one, other) if isinstance(each, bytes)]
    return len(texts) == 2 and texts[0] == texts[1]


def _without_its_name(entry: Entry | None, store: Store) -> object:
    with contextlib.suppress(GuardError, OSError):
        if entry and entry.kind == COPY:
            return ITS_NAME.sub(b"", store.get(entry.reference), count=1)
    return entry
