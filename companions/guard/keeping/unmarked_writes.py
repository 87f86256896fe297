"""Knows Hermes's writes by their form where they leave no mark: git's, and those in a profile without the guard."""

import contextlib
import json
import os
import re
import sqlite3
from collections.abc import Sequence
from typing import Any

from ..errors import GuardError
from ..table import DATABASE
from .areas import COPY, KEY_FILE, LINK, Entry
from .conversations.sqlite import connected, value_of
from .journal import Change
from .store import Store

SIGNS_OF_USE = (DATABASE, f"{DATABASE}-wal", "logs/agent.log", "logs/gateway.log", "gateway_state.json")
LATELY_NS = 600 * 10**9
OBJECT = re.compile(r".*/objects/(?:[0-9a-f]{2}/[^/]+|pack/.*\.(?:pack|idx))")
# What git or Hermes can have written to each other file of a repository. The first path that fits decides.
FORMS = {
    r".*/logs/.*": rb"(?:[0-9a-f]{40,64} .*\n)*",
    r".*/info/(?:refs|packs)": rb"(?:[0-9a-f]{40,64}\t.*\n|P .*\n|\n)*",
    r".*/refs/.*": rb"[0-9a-f]{40,64}\n",
    r".*/packed-refs": rb"(?s)# pack-refs .*",
    r".*/index(?:es/[^/]+)?": rb"(?s)DIRC.*",
    r".*/commit-graphs?(?:/.*\.graph)?": rb"(?s)CGPH.*",
    r".*/objects/pack/.*": rb"(?s)(?:BITM|RIDX|MTME|MIDX).*",
    r".*/config": rb"(?s)\[core\].*",
    r".*\.json": rb"(?s)\{.*\}\s*",
    r".*/(?:\.last_prune|HERMES_WORKDIR|info/exclude|commit-graph-chain)": rb"(?s).+",
}


def is_in_use(home: str, since_ns: int) -> bool:
    """Whether a Hermes may be at work in that profile. A reader of the database leaves an empty journal."""
    for name in SIGNS_OF_USE:
        with contextlib.suppress(OSError):
            facts = os.stat(os.path.join(home, name))
            if facts.st_size and facts.st_mtime_ns > since_ns - LATELY_NS:
                return True
    return False


def is_like_git(change: Change, store: Store) -> bool:
    path, before, after = change.path.replace(os.sep, "/"), change.before, change.after
    if not (before and after and {before.kind, after.kind} <= {COPY, LINK}):
        return False
    if OBJECT.fullmatch(path):  # git never changes one, but gives it a new time when it is needed again
        return before.kind == LINK and before.size == after.size
    form = next((form for name, form in FORMS.items() if re.fullmatch(name, path)), None)
    with contextlib.suppress(GuardError, OSError):
        return bool(form and re.fullmatch(form, _content(change.path, after, store)))
    return False


def is_like_tidying(deleted: Sequence[Change]) -> bool:
    """Git leaves a pack of the objects that are still needed, and keeps its own folders."""
    for change in deleted:
        path = change.path.replace(os.sep, "/")
        if os.path.basename(path) in ("objects", "refs", "config", "packed-refs"):
            return False
        if OBJECT.fullmatch(path) and not _has_a_pack(path.rpartition("/objects/")[0] + "/objects/pack"):
            return False
    return True


def _has_a_pack(folder: str) -> bool:
    with contextlib.suppress(OSError):
        return any(name.endswith(".pack") for name in os.listdir(folder))
    return False


def is_logging(change: Change, home: str, store: Store, since_ns: int) -> bool:
    """Hermes adds to a session's log. In a profile that is in use, it may also write one anew, in the same form."""
    before, after = change.before, change.after
    if not (before and after and {before.kind, after.kind} <= {COPY, LINK}) or before.mode & ~after.mode & 0o600:
        return False
    if change.is_only_of_the_mode or os.path.basename(change.path) == DATABASE:
        return False
    if before.kind == LINK:  # it found no room, so only its size is known
        return (after.size >= before.size or not after.seal) and is_in_use(home, since_ns)
    with contextlib.suppress(GuardError, OSError, ValueError, RecursionError):
        old, new = store.get(before.reference), _content(change.path, after, store)
        if not change.path.endswith(".jsonl"):
            return _is_a_newer_log(change.path, json.loads(old), json.loads(new), is_in_use(home, since_ns))
        if new.startswith(old):
            *lines, unfinished = new[old.rfind(b"\n") + 1 :].split(b"\n")
            return _are_records(lines) and unfinished[:1] in (b"", b"{")
        lines = new.splitlines()
        return is_in_use(home, since_ns) and _are_records(lines) and len(lines) >= _stored(change.path, home)
    return False


def _are_records(lines: Sequence[bytes]) -> bool:
    return all(isinstance(json.loads(line), dict) for line in lines)


def _is_a_newer_log(path: str, old: Any, new: Any, is_used: bool) -> bool:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    if os.path.basename(path) == "sessions.json":  # the gateway's index, from which it drops old chats
        return is_used
    earlier, later = old.get("messages"), new.get("messages")
    if not (isinstance(earlier, list) and isinstance(later, list)):
        return is_used and old.keys() <= new.keys()
    # Hermes never replaces a log by a shorter one, and dates each.
    is_dated = old.get("last_updated") != new.get("last_updated")
    return len(later) >= len(earlier) and is_dated and (is_used or later[: len(earlier)] == earlier)


def _stored(log: str, home: str) -> int:
    """Hermes takes a message out of the database before it takes it out of the log."""
    query, session = "SELECT count(*) FROM messages WHERE session_id = ?", os.path.basename(log).removesuffix(".jsonl")
    with contextlib.suppress(sqlite3.Error), connected(os.path.join(home, DATABASE), "ro", 0.2) as database:
        return value_of(database, query, session)
    return 1


def _content(path: str, entry: Entry, store: Store) -> bytes:
    if entry.kind == COPY:
        return store.get(entry.reference)
    if KEY_FILE.fullmatch(os.path.basename(path)):
        raise GuardError("it may hold a key")
    with open(path, "rb") as file:
        return file.read()
