"""Tells Hermes's own writes from an agent's. Each process that has the guard leaves a dated mark before it writes."""

import contextlib
import functools
import hashlib
import os
import re
import stat
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any
from urllib.parse import unquote

from ..homes import is_within, names_in
from ..table import CHECKPOINTS, CONVERSATIONS, CREDENTIALS, DATABASE, DATABASE_ENDINGS, PLUGIN_DATA
from . import deeds, processes
from .conversations import residents
from .store import CALLS, OWN, Store, leave_sign

# For each audit event of Python's, how many of its first arguments are paths.
PATHS_IN = {"open": 1, "os.remove": 1, "os.rmdir": 1, "shutil.rmtree": 1, "os.rename": 2}
DELETES = ("os.remove", "shutil.rmtree")
HERMES = ("agent", "cli", "cron", "gateway", "hermes_", "plugins", "run_agent", "tools", "tui_gateway", "utils")
CORE = re.compile(r"(?:agent|cli|cron|gateway|hermes_cli|hermes_state\w*|run_agent|tools|tui_gateway)\b")
OTHER_SQLITE = re.compile(r"apsw|pysqlite|(?:py)?sqlcipher|sqlean|libsql|turso|chromadb|adbc|duckdb")
FOR_THE_AGENT = ("tools.file_", "tools.patch_", "tools.environments", "hermes_plugins")
# Hermes keeps its checkpoints through git, whose writes no audit hook sees. These marks say that it ran.
GIT_RAN, GIT_TIDIED = "\0ran", "\0tidied"
OPENED = "\0opened"  # a database, to which SQLite then writes unseen
STARTED = "\0started"  # of the home: a Hermes that has the guard, and so leaves marks of its own
SAVED = "\0saved"  # a file that Hermes always reads; these deeds name copies of its versions
LARGEST_SAVE = 1_000_000  # that Hermes waits for a copy of
REPAIRED = "\0repaired"  # a database, by an undo
DELETING = "\0deleting"  # conversations, at the user's word in the dashboard
SCHEDULER, DASHBOARD = "cron.scheduler", "hermes_cli.web_"
TIDYING = {"gc", "prune", "repack", "reflog", "-d"}
_stores: dict[str, Store] = {}
_after_git: dict[str, Callable[[], object]] = {}
before_a_job: list[Callable[[list[str], Any], object]] = []  # told the words and the process, before it starts
before_a_plugin_deletes: dict[str, Callable[[str], object]] = {}  # by home
before_a_process: dict[str, Callable[[], object]] = {}
before_an_opening: dict[str, Callable[[str], object]] = {}  # of a protected database
before_a_new_database: dict[str, Callable[[str], object]] = {}  # of conversations
opened_here: set[str] = set()  # the protected databases that this process has opened through Python's own SQLite
opened_by_plugins: set[str] = set()  # the conversations' databases that a plugin's tool may write to in this process
_last_git: dict[str, Any] = {}  # each home's process, until `after_git` has run


def mark(store: Store, path: str, how: str = "", source: str = "") -> None:
    with contextlib.suppress(OSError):
        leave_sign(place := _mark_of(store, path))
        if how:
            with contextlib.suppress(OSError):  # only this needs room
                deeds.add(place, deeds.Deed(time.time_ns(), how, deeds.signature_of(path), deeds.signature_of(source)))
        os.utime(place, ns=(now := time.time_ns(), now))


def note_save(store: Store, path: str, old: str = deeds.UNKNOWN, new: str = deeds.UNKNOWN) -> None:
    with contextlib.suppress(OSError):
        leave_sign(place := _mark_of(store, path + SAVED))
        deeds.add(place, deeds.Deed(time.time_ns(), deeds.REPLACED, old, new))


def saves_of(store: Store, path: str, since_ns: int) -> list[deeds.Deed]:
    return [each for each in deeds.read(_mark_of(store, path + SAVED)) if each.at_ns >= since_ns]


def _keep_both_versions(store: Store, path: str, draft: str) -> None:
    """While a call runs, so that an undo of its damage can keep just what Hermes has changed."""
    if store.homes.is_always_read(path) and names_in(store.path(CALLS)):
        is_copied = draft and store.homes.row_of(path) is not CREDENTIALS
        note_save(store, path, *(_copy_of(each, store) for each in (path, draft) if is_copied))


def _copy_of(path: str, store: Store) -> str:
    with contextlib.suppress(OSError):
        if not os.path.lexists(path):
            return store.put(b"")
        facts = os.lstat(path)
        if stat.S_ISREG(facts.st_mode) and facts.st_size <= LARGEST_SAVE and not store.holds_as_a_key(facts):
            return store.put(Path(path).read_bytes()) if store.has_room() else deeds.UNKNOWN
    return deeds.UNKNOWN


def explains(store: Store, path: str, since_ns: int) -> bool:
    """Whether Hermes alone has changed the file."""
    return is_marked(store, os.path.dirname(path), since_ns) or deeds.explain(
        _mark_of(store, path), path, since_ns, is_a_log=store.homes.row_of(path) is CONVERSATIONS
    )


def is_marked(store: Store, path: str, since_ns: int, *, alone: bool = False) -> bool:
    """The path itself, or a folder above it that was moved or removed as a whole."""
    while True:
        with contextlib.suppress(OSError):
            if os.stat(_mark_of(store, path)).st_mtime_ns >= since_ns:
                return True
        if alone or path == (path := os.path.dirname(path)):
            return False


def has_started(store: Store, since_ns: int) -> bool:
    return is_marked(store, store.homes.root + STARTED, since_ns, alone=True)


def place_of_starts(store: Store) -> str:
    """It is made if it has been tidied away, so that the kernel can tell of the next."""
    if not os.path.exists(place := _mark_of(store, store.homes.root + STARTED)):
        with contextlib.suppress(OSError):
            leave_sign(place)
            os.utime(place, (1, 1))
    return place


def _mark_of(store: Store, path: str) -> str:
    return store.path(OWN, hashlib.sha256(os.fsencode(path)).hexdigest()[:24])


def listen(store: Store, after_git: Callable[[], object] | None = None) -> None:
    """Hermes takes a checkpoint inside a call. `after_git` runs between that and the start of the call's command."""
    _add_hook()
    if store.homes.root not in _stores:
        mark(store, store.homes.root + STARTED)
    _stores[store.homes.root] = store
    residents.move_in(store)
    if after_git:
        _after_git[store.homes.root] = after_git


@functools.cache
def _add_hook() -> None:
    """An audit hook only listens, and cannot be taken back, so there is one for all homes."""
    sys.addaudithook(_on_audit)
    note_earlier_databases()


def note_earlier_databases() -> None:
    """Those that plugins opened before the guard was loaded. Only Python's SQLite can have, if no other is there."""
    if not any(map(OTHER_SQLITE.match, list(sys.modules))):
        opened_here.update(each for each in processes.files_of(os.getpid()) if each.endswith(DATABASE_ENDINGS))


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "subprocess.Popen":
        with contextlib.suppress(Exception):
            process = sys._getframe(1).f_locals.get("self")
            _on_process(arguments[1], (arguments[3] or {}).get("GIT_DIR"), process)
            if _module_of(sys._getframe(1)).startswith(SCHEDULER):
                before_a_job[-1](arguments[1], process)
        for listener in list(before_a_process.values()):
            with contextlib.suppress(Exception):
                listener()
    if event == "sqlite3.connect":
        with contextlib.suppress(Exception):
            _on_a_database(os.fsdecode(arguments[0]), sys._getframe(1))
    if event not in PATHS_IN:
        return
    with contextlib.suppress(Exception):  # an error here would fail the write itself
        if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            return
        for at, given in enumerate(arguments[: PATHS_IN[event]]):
            folder, name = os.path.split(os.path.abspath(os.fsdecode(given)))
            path = os.path.join(os.path.realpath(folder), name)
            for store in list(_stores.values()):
                row = None if path.startswith(store.homes.store) else store.homes.row_of(path)
                if not row or (event == "open" and (row is PLUGIN_DATA or name.startswith(DATABASE))):
                    continue
                is_a_save = (at or (event == "open" and os.path.lexists(path))) and not name.startswith(DATABASE)
                if is_a_save and _is_hermes(sys._getframe(1)):
                    _keep_both_versions(store, path, os.fsdecode(arguments[0]) if at else "")
                # Hermes makes some files anew as soon as they are gone, and that must not excuse their going.
                if not os.path.lexists(path):
                    continue
                if row is PLUGIN_DATA:
                    mark(store, path)
                elif _is_hermes(sys._getframe(1)):
                    how = deeds.OPENED if event == "open" else deeds.REPLACED if at else deeds.ANY
                    mark(store, os.path.realpath(path) if event == "open" else path, how, arguments[0] if at else "")
                elif event in DELETES and _is_another_plugin(sys._getframe(1)):
                    before_a_plugin_deletes[store.homes.root](path)


def _on_a_database(address: str, caller: FrameType) -> None:
    name, _, options = unquote(address).removeprefix("file:").partition("?")
    if str(caller.f_globals.get("__name__")).startswith(__package__ or "") or "mode=ro" in options:
        return
    path = os.path.realpath(name)
    if os.path.basename(name) == DATABASE:
        residents.note_writer(caller)
        opened_by_plugins.update([path] * _is_another_plugin(caller))
    for store in list(_stores.values()):
        if name.endswith(DATABASE_ENDINGS) and not CORE.match(_module_of(caller)) and store.homes.may_adopt(path):
            store.adopt(path)
        elif not store.homes.row_of(path):
            continue
        if (
            os.path.basename(name) == DATABASE
            and not os.path.lexists(path)
            and store.homes.root in before_a_new_database
        ):
            before_a_new_database[store.homes.root](path)
        opened_here.add(path)
        if listener := before_an_opening.get(store.homes.root):
            listener(path)
        mark(store, path + OPENED)
        if os.path.basename(name) == DATABASE and _is_a_delete_in_the_dashboard(caller):
            mark(store, path + DELETING)


def _on_process(words: list[str], repository: str | None, process: Any) -> None:
    for store in list(_stores.values()) if repository else ():
        for top, row in store.homes.areas.items():
            if row is CHECKPOINTS and is_within(os.path.realpath(repository or ""), top):
                mark(store, top + (GIT_RAN if TIDYING.isdisjoint(words) else GIT_TIDIED))
                _last_git[store.homes.root] = process
                return
    # Newer builds start the command on another thread than git. But another chat's may come while git still runs.
    for root, git in list(_last_git.items()):
        if git.returncode is not None and _last_git.pop(root, None):
            _after_git[root]()


def _is_a_delete_in_the_dashboard(frame: FrameType | None) -> bool:
    """Its route is among the callers, or has handed one of them its work as `fn`."""
    while frame:
        if str(frame.f_globals.get("__name__")).startswith(DASHBOARD):
            names = f"{frame.f_code.co_qualname} {getattr(frame.f_locals.get('fn'), '__qualname__', '')}"
            if "delete" in names or "prune" in names:
                return True
        frame = frame.f_back
    return False


def _module_of(frame: FrameType | None) -> str:
    """The nearest caller outside the standard library."""
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in sys.stdlib_module_names:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")) if frame else ""


def _is_another_plugin(frame: FrameType | None) -> bool:
    return (module := _module_of(frame)).startswith("hermes_plugins") and not module.startswith(__package__ or "")


def _is_hermes(frame: FrameType | None) -> bool:
    return (module := _module_of(frame)).startswith(HERMES) and not module.startswith(FOR_THE_AGENT)
