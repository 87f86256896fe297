"""Gives conversations their titles back, although no two can share one."""

import json
import re
import sqlite3
from collections.abc import Mapping
from typing import Any, NamedTuple

from .sqlite import LISTED

NUMBERED, LONGEST_TITLE = re.compile(r"(.*?)(?: #(\d{1,9}))?", re.DOTALL), 100  # as in Hermes


class Title(NamedTuple):
    session: str
    text: str  # which another conversation has
    given: str


def set_titles(database: sqlite3.Connection, wanted: Mapping[int | str, Any]) -> list[Title]:
    """Those that trade theirs give them up first. Returns those that had to be numbered."""
    database.execute(f"UPDATE main.sessions SET title = NULL WHERE id IN {LISTED}", [json.dumps(list(wanted))])
    held = {str(title) for (title,) in database.execute("SELECT title FROM main.sessions WHERE title NOT NULL")}
    taken: list[Title] = []
    for session, title in sorted(((key, each) for key, each in wanted.items() if each is not None), key=str):
        given = _numbered(str(title), held.union(map(str, wanted.values()))) if str(title) in held else title
        database.execute("UPDATE main.sessions SET title = ? WHERE id = ?", [given, session])
        held.add(str(given))
        taken += [Title(str(session), str(title), given)] * (given != title)
    return taken


def _numbered(title: str, others: set[str]) -> str:
    """As Hermes does: `Herons` becomes `Herons #2`, or one more than the highest that there is."""
    (base, _), *rest = (each.groups() for each in map(NUMBERED.fullmatch, [title, *others]) if each)
    number = max([1, *(int(digits) for name, digits in rest if name == base and digits)])
    while (given := f"{base[: LONGEST_TITLE - len(end := f' #{number + 1}')]}{end}") in others:
        number += 1  # only one that had to be shortened can be taken
    return given
