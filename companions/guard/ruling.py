"""Decides what the guard says to a call."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from . import table
from .homes import Homes
from .reading.acts import Act, Verb, is_folder
from .table import CREDENTIALS, GUARD, KEY_FILES, PROGRAM, Row, Stance


class Ruling(NamedTuple):
    stance: Stance
    verb: Verb
    row: Row
    paths: list[str]


def ruling_on(acts: Iterable[Act], homes: Homes, unguarded: Iterable[Row] = ()) -> Ruling | None:
    """The strictest, with each path that it holds for."""
    found = [
        each for act in dict.fromkeys(acts) for each in _of(act, homes) if each.stance and each.row not in unguarded
    ]
    if not found:
        return None
    worst = max(found, key=lambda each: each.stance)
    return worst._replace(paths=[path for each in found if each[:3] == worst[:3] for path in each.paths])


def _of(act: Act, homes: Homes) -> Iterator[Ruling]:
    verb, path = act
    if verb is Verb.LIFT:
        yield Ruling(Stance.NEVER, verb, GUARD, [])
    elif verb is Verb.UNINSTALL:
        yield Ruling(Stance.REFUSE, verb, PROGRAM, [])
    elif verb is Verb.SWITCH:
        if homes.lacks_the_guard(homes.root if path == "default" else homes.profile(path)):
            yield Ruling(Stance.ASK, verb, table.PROFILE, [])
    elif verb is Verb.IMPORT:
        if path in homes.all() and os.path.exists(os.path.join(path, table.DATABASE)):
            yield Ruling(Stance.REFUSE, verb, table.CONVERSATIONS, [])
    elif homes.is_built(path) or (verb is not Verb.HERMES and _is_scratch(act, homes)):
        return
    elif verb in (Verb.DELETE, Verb.MOVE) and (row := homes.row_of(path) or homes.row_under(path)):
        if is_folder(path) and any(os.path.lexists(os.path.join(path, name)) for name in KEY_FILES):
            row = row if row.delete is Stance.NEVER else CREDENTIALS
        if not (row is CREDENTIALS and is_folder(path) and not any(files for *_, files in os.walk(path))):
            yield Ruling(row.delete, verb, row, [path])
    elif verb is Verb.WRITE and (row := homes.row_of(path := homes.under_its_own_name(path))):
        is_closed = row.edit is Stance.NEVER and os.path.basename(path) not in KEY_FILES  # to new files too
        if os.path.lexists(path) or is_closed or homes.is_always_read(path):
            yield Ruling(row.edit, verb, row, [path])


def _is_scratch(act: Act, homes: Homes) -> bool:
    is_plain = homes.row_of(act.path) not in (None, CREDENTIALS)
    return is_plain and homes.is_scratch(act.path, is_an_edit=act.verb is Verb.WRITE)


def only_touched(acts: Sequence[Act]) -> set[str]:
    return {path for verb, path in acts if verb is Verb.TOUCH} - {path for verb, path in acts if verb is Verb.WRITE}


def excused_by(acts: Iterable[Act]) -> set[Row]:
    return {row for verb, command in acts if verb is Verb.HERMES for row in table.SUPPORTED.get(command, ())}
