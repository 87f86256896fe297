"""Overhears what this process is about to write, open or start, through Python's audit hook, and marks it."""

import contextlib
import functools
import os
import re
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..homes import is_within
from ..table import CHECKPOINTS, CORE, DATABASE, DATABASE_ENDINGS, PLUGIN_DATA
from . import deeds, link_checks, markers, own_writes, processes, versions
from .conversations import residents
from .own_writes import mark
from .store import Store

# For each audit event of Python's, how many of its first arguments are paths.
PATHS_IN = {"open": 1, "os.remove": 1, "os.rmdir": 1, "shutil.rmtree": 1, "os.rename": 2}
DELETES = ("os.remove", "shutil.rmtree")
HERMES = ("agent", "cli", "cron", "gateway", "hermes_", "plugins", "run_agent", "tools", "tui_gateway", "utils")
OTHER_SQLITE = re.compile(r"apsw|pysqlite|(?:py)?sqlcipher|sqlean|libsql|turso|chromadb|adbc|duckdb")
FOR_THE_AGENT = ("tools.file_", "tools.patch_", "tools.environments", "hermes_plugins")
PUTTING_BACK_SECONDS = 2.0  # that another Hermes gets for it
SCHEDULER, DASHBOARD = "cron.scheduler", "hermes_cli.web_"
TIDYING = {"gc", "prune", "repack", "reflog", "-d"}


class Listener(NamedTuple):
    """Of one home, in a process whose agent is watched."""

    after_git: Callable[[], object]  # between a checkpoint that Hermes takes inside a call, and the call's command
    before_a_process: Callable[[], object]
    before_an_opening: Callable[[str], object]  # of a protected database
    before_a_new_database: Callable[[str], object]  # of conversations
    before_a_plugin_deletes: Callable[[str], object]
    before_the_gateway_ends: Callable[[], object]  # which from 0.22 skips what Python does at an exit


_stores: dict[str, Store] = {}
listeners: dict[str, Listener] = {}  # by home
before_a_job: list[Callable[[list[str], Any], object]] = []  # told the words and the process, before it starts
_last_git: dict[str, Any] = {}  # each home's process, until `after_git` has run


def listen(store: Store) -> None:
    _add_hook()
    if store.homes.root not in _stores:
        mark(store, store.homes.root + own_writes.STARTED)
        for path in filter(store.homes.may_adopt, _open_databases()):  # of plugins that were loaded before the guard
            with contextlib.suppress(OSError):
                store.adopt(path)
    _stores[store.homes.root] = store
    residents.move_in(store)


@functools.cache
def _add_hook() -> None:
    """An audit hook only listens, and cannot be taken back, so there is one for all homes."""
    sys.addaudithook(_on_audit)
    note_earlier_databases()


def note_earlier_databases() -> None:
    """Those that plugins opened before the guard was loaded. Only Python's SQLite can have, if no other is there."""
    if not any(map(OTHER_SQLITE.match, list(sys.modules))):
        own_writes.opened_here.update(_open_databases())


def _open_databases() -> list[str]:
    return [each for each in processes.files_of(os.getpid()) if each.endswith(DATABASE_ENDINGS)]


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "subprocess.Popen":
        with contextlib.suppress(Exception):
            process = sys._getframe(1).f_locals.get("self")
            _on_process(arguments[1], (arguments[3] or {}).get("GIT_DIR"), process)
            if _module_of(sys._getframe(1)).startswith(SCHEDULER):
                before_a_job[-1](arguments[1], process)
        for listener in list(listeners.values()):
            with contextlib.suppress(Exception):
                listener.before_a_process()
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
            for listener in list(listeners.values()) if (event, name) == ("os.remove", "gateway.pid") else ():
                listener.before_the_gateway_ends()
            for store in list(_stores.values()):
                row = None if path.startswith(store.homes.store) else store.homes.row_of(path)
                if not row or (event == "open" and (row is PLUGIN_DATA or name.startswith(DATABASE))):
                    continue
                is_a_save = (at or (event == "open" and os.path.lexists(path))) and not name.startswith(DATABASE)
                if is_a_save and _is_hermes(sys._getframe(1)):
                    versions.keep_both_versions(store, path, os.fsdecode(arguments[0]) if at else "")
                # Hermes makes some files anew as soon as they are gone, and that must not excuse their going.
                if not os.path.lexists(path):
                    continue
                if row is PLUGIN_DATA:
                    mark(store, path)
                elif event == "open" and _is_hermes(sys._getframe(1)):
                    own_writes.mark_a_write_in_place(store, os.path.realpath(path))
                elif _is_hermes(sys._getframe(1)):
                    mark(store, path, deeds.REPLACED if at else deeds.ANY, arguments[0] if at else "")
                elif event in DELETES and _is_another_plugin(sys._getframe(1)):
                    listeners[store.homes.root].before_a_plugin_deletes(path)


def _on_a_database(address: str, caller: FrameType) -> None:
    name, _, options = unquote(address).removeprefix("file:").partition("?")
    if str(caller.f_globals.get("__name__")).startswith(__package__ or "") or "mode=ro" in options:
        return
    path = os.path.realpath(name)
    if os.path.basename(name) == DATABASE:
        residents.note_writer(caller)
        own_writes.opened_by_plugins.update([path] * _is_another_plugin(caller))
    for store in list(_stores.values()):
        is_a_plugins = name.endswith(DATABASE_ENDINGS) and not CORE.match(module := _module_of(caller))
        row = store.homes.row_of(path)
        if not (row or (is_a_plugins and store.homes.may_adopt(path))):
            continue
        if is_a_plugins and row in (None, PLUGIN_DATA):
            link_checks.note_an_opening(store, path, module)
        if not row:
            store.adopt(path)
        if os.path.basename(name) == DATABASE and not os.path.lexists(path):
            _have_it_put_back(store, path)
        own_writes.opened_here.add(path)
        if listener := listeners.get(store.homes.root):
            listener.before_an_opening(path)
        mark(store, path + own_writes.OPENED)
        if os.path.basename(name) == DATABASE and _is_a_delete_in_the_dashboard(caller):
            mark(store, path + own_writes.DELETING)


def _have_it_put_back(store: Store, database: str) -> None:
    """If a call has just deleted it, here or in another Hermes, SQLite would begin an empty one."""
    if listener := listeners.get(store.homes.root):
        listener.before_a_new_database(database)
    if not os.path.lexists(database) and any(e.calls and e.entry_before(database) for e in markers.elsewhere(store)):
        mark(store, database + own_writes.WANTED)
        deadline = time.monotonic() + PUTTING_BACK_SECONDS
        while not os.path.lexists(database) and time.monotonic() < deadline:
            time.sleep(0.01)


def _on_process(words: list[str], repository: str | None, process: Any) -> None:
    for store in list(_stores.values()) if repository else ():
        for top, row in store.homes.areas.items():
            if row is CHECKPOINTS and is_within(os.path.realpath(repository or ""), top):
                mark(store, top + (own_writes.GIT_RAN if TIDYING.isdisjoint(words) else own_writes.GIT_TIDIED))
                _last_git[store.homes.root] = process
                return
    # Newer builds start the command on another thread than git. But another chat's may come while git still runs.
    for root, git in list(_last_git.items()):
        if git.returncode is not None and _last_git.pop(root, None):
            listeners[root].after_git()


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
