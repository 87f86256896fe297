"""The answers that the commands and the panes share, as plain data."""

import contextlib
import difflib
import itertools
import json
import os
import re
import sqlite3
from pathlib import Path
from typing import Any

from .errors import GuardError
from .homes import is_within
from .keeping import allowance, standalone
from .keeping.areas import COPY, DATA, FOLDER, Entry
from .keeping.conversations.backup import newest_backup
from .keeping.conversations.sqlite import connected, value_of
from .keeping.enabling import names_the_guard
from .keeping.journal import UNDONE, Change, Event, Journal
from .keeping.sentences import of_a_database
from .keeping.store import Store
from .keeping.undo import undo
from .keeping.upkeep import sizes_in, why_there_is_no_room
from .table import DATABASE

VERDICTS = Path(__file__).with_name("verdicts.json")
MOST_PATHS, MOST_DIFFS, LARGEST_DIFF = 200, 20, 200_000
WITH_ONE_SET_OF_PLUGINS = ("0.17.", "0.18.", "0.19.")  # for all the profiles that a gateway serves
SERVES_SEVERAL = re.compile(rb"(?mi)^[^#\n]*multiplex_profiles: *[\"']?(?:true|yes|on)")


def status(store: Store, version: str, profile: str = "") -> dict[str, Any]:
    homes = store.homes
    profiles = [each for each in homes.all() if each != homes.profile("default")]  # where a gateway keeps its pairings
    names = {each: os.path.basename(homes.short(each)) for each in profiles} | {homes.root: "default"}
    unguarded = {home: name for home, name in names.items() if not _is_guarded(home, store)}
    return {
        "allowed_minutes": allowance.minutes_left(store, profile),
        "homes": profiles,
        "store": store.path(),
        "store_bytes": sum(sizes_in(store).values()),
        "cap_bytes": store.cap if version else None,  # which only Hermes knows
        "store_is_inside_the_home": is_within(store.path(), homes.root),
        "links_are_inside_the_home": _is_on_another_disk(store),
        "never_linked": list(filter(os.path.lexists, homes.plugins.never_linked)),
        "has_room": not os.path.isdir(store.path()) or store.has_room(),
        "unguarded": list(unguarded.values()),
        "unguarded_gateways": [
            name
            for home, name in unguarded.items()
            if version.startswith(WITH_ONE_SET_OF_PLUGINS) and SERVES_SEVERAL.search(_settings_of(home))
        ],
        "always_approved": allowance.approved_for_good(store, b"\n".join(map(_settings_of, homes.all()))),
        "standalone_undo": store.path(standalone.FILE),
        "messages_not_backed_up": sum(
            _lag(store, os.path.realpath(os.path.join(home, DATABASE))) for home in homes.all()
        ),
        "why_not_backed_up": _why_not_backed_up(store),
        "version": version,
        "protections": _proved_on(version),
        "newest": next(iter(log(store, 1)["events"]), None),
    }


def _is_on_another_disk(store: Store) -> bool:
    with contextlib.suppress(OSError):
        return os.stat(store.path()).st_dev != os.stat(store.homes.root).st_dev
    return False


def _why_not_backed_up(store: Store) -> str:
    with contextlib.suppress(OSError):
        return why_there_is_no_room(store) if store.has_room() else ""  # `has_room` tells of the disk
    return ""


def _is_guarded(home: str, store: Store) -> bool:
    return names_the_guard(_settings_of(home)) and not store.homes.lacks_the_guard(home)


def _settings_of(home: str) -> bytes:
    with contextlib.suppress(OSError):
        return Path(home, "config.yaml").read_bytes()
    return b""


def _lag(store: Store, live: str) -> int:
    last = 0
    with contextlib.suppress(sqlite3.Error), connected(newest_backup(store, live), "ro") as database:
        last = value_of(database, "SELECT max(id) FROM messages")
    with contextlib.suppress(sqlite3.Error), connected(live, "ro") as database:
        return value_of(database, "SELECT count(*) FROM messages WHERE id > ?", last)
    return 0


def _proved_on(version: str) -> dict[str, str]:
    """Each claim's verdict on the certified build with this version number. Empty if there is none."""
    builds = json.loads(VERDICTS.read_bytes())["builds"] if VERDICTS.is_file() else []
    release = version.partition(".post")[0]
    return next((dict(each["claims"]) for each in builds if each["version"].partition(".post")[0] == release), {})


def summary_of(event: Event, *, is_undone: bool = False) -> dict[str, Any]:
    facts = {name: getattr(event, name) for name in ("id", "at", "kind", "tool", "text", "can_undo")}
    return facts | {"paths": event.paths[:MOST_PATHS], "path_count": len(event.paths), "is_undone": is_undone}


def log(store: Store, count: int) -> dict[str, Any]:
    return {
        "events": [
            summary_of(event, is_undone=is_undone)
            for event, is_undone in itertools.islice(Journal(store).history(), count)
        ]
    }


def snapshots(store: Store, count: int) -> dict[str, Any]:
    found = (summary_of(event, is_undone=is_undone) for event, is_undone in Journal(store).history() if event.can_undo)
    return {"snapshots": list(itertools.islice(found, count))}


def undone(store: Store, number: int | None, *, force: bool = False) -> dict[str, Any]:
    outcome = undo(store, number, force=force)
    return {
        **summary_of(outcome.event),
        "left": outcome.left,
        "remarks": outcome.remarks,
        "can_force": outcome.can_force,
    }


def diff(store: Store, number: int) -> dict[str, Any]:
    event = Journal(store).get(number)
    changes = [each for each in event.changes if (each.before or each.after or Entry(FOLDER)).kind != FOLDER]
    files = [{"path": store.homes.short(each.path), "diff": _diff_of(each, store)} for each in changes[:MOST_DIFFS]]
    short, is_an_undo = store.homes.short, event.kind == UNDONE
    moves = [{"path": short(origin), "diff": f"It was moved to {short(place)}."} for origin, place in event.moves]
    told = dict.fromkeys(
        (short(each.database), "The undo changed its rows." if is_an_undo else " ".join(of_a_database(each, store)))
        for each in Journal(store).rows_of(event)
    )
    rows = [{"path": path, "diff": text} for path, text in told]
    return {"files": moves[:MOST_DIFFS] + files + rows, "more": len(changes) - len(files)}


def _diff_of(change: Change, store: Store) -> str:
    sides = (change.before, change.after)
    if change.before and change.after and change.is_only_of_the_mode:
        return f"Its mode went from {change.before.mode:03o} to {change.after.mode:03o}."
    if any(each and each.kind == DATA for each in sides):
        return "This is a database, and its rows are not shown."
    if any(each and each.kind != COPY for each in sides):
        return "The guard does not open this file."
    try:
        contents = [store.get(each.reference) if each else b"" for each in sides]
    except GuardError as error:
        return f"This cannot be shown: {error}."
    if any(len(each) > LARGEST_DIFF or b"\0" in each for each in contents):
        return "This file is too large to show, or is not text."
    before, after = (each.decode(errors="replace").splitlines() for each in contents)
    otherwise = (
        "Its text is the same." if contents[0] == contents[1] else "Only the ends of its lines, or odd bytes, differ."
    )
    return "\n".join(list(difflib.unified_diff(before, after, lineterm=""))[2:]) or otherwise
