"""Logs what the plugins under test register, and what becomes of each callback. Hermes itself swallows their errors."""

import contextlib
import functools
import importlib
import inspect
import json
import logging
import os
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .terms import PLUGIN_TOOLSETS, VARIABLE

# By method of `ctx`: what it registers, and which argument is the callback.
REGISTRARS = {
    "register_hook": ("hook", "callback"),
    "register_middleware": ("middleware", "callback"),
    "register_tool": ("tool", "handler"),
    "register_command": ("command", "handler"),
    "register_cli_command": ("shell command", "handler_fn"),
}
SETTINGS: Mapping[str, Any] = json.loads(os.environ.get(VARIABLE, "{}"))  # `log`, `roots` by plugin, and `seconds`

registered: list[dict[str, Any]] = []
_running: dict[object, tuple[float, int, dict[str, Any]]] = {}
_lock = threading.Lock()


def log(event: str, **facts: Any) -> None:
    with _lock, Path(SETTINGS["log"]).open("a", encoding="utf-8") as file:
        file.write(json.dumps({"event": event, **facts}, default=str) + "\n")


@functools.cache
def watch() -> None:
    if not SETTINGS:
        return
    plugins = importlib.import_module("hermes_cli.plugins")
    for method in dir(plugins.PluginContext):
        if method.startswith("register_"):
            setattr(plugins.PluginContext, method, _noting(getattr(plugins.PluginContext, method), method))
    plugins.PluginManager.discover_and_load = _listing(plugins.PluginManager.discover_and_load)
    logging.getLogger(plugins.__name__).addFilter(_note_complaint)
    if SETTINGS["seconds"]:
        threading.Thread(target=_end_an_overrun, daemon=True).start()


def with_plugin_toolsets(toolsets: Sequence[str]) -> list[str]:
    if PLUGIN_TOOLSETS not in toolsets:
        return list(toolsets)
    importlib.import_module("hermes_cli.plugins").discover_plugins()
    own = [each["toolset"] for each in registered if each["kind"] == "tool"]
    return [name for name in dict.fromkeys([*toolsets, *own]) if name != PLUGIN_TOOLSETS]


def failure(error: BaseException) -> dict[str, str]:
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    places += [(error.filename or "", error.lineno)] if isinstance(error, SyntaxError) else []
    return {"error": f"{type(error).__name__}: {error}"[:600], "where": _innermost(places)}


class Watched:
    """Equal to its callback and with its attributes, so that neither Hermes nor a plugin can tell them apart."""

    def __init__(self, callback: Callable[..., Any], identity: dict[str, Any]) -> None:
        self.__wrapped__, self._identity = callback, identity
        self.__module__ = getattr(callback, "__module__", "")

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __eq__(self, other: object) -> bool:
        return bool(self.__wrapped__ == (other.__wrapped__ if isinstance(other, Watched) else other))

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __call__(self, /, *arguments: Any, **payload: Any) -> Any:
        facts = self._identity | {"arguments": sorted(payload), "tool": payload.get("tool_name") or ""}
        with _timed(facts):
            answer = self.__wrapped__(*arguments, **payload)
            facts["event"] = "deferred" if inspect.iscoroutine(answer) else "ran"
        return _awaited(answer, facts | {"event": "ran"}) if inspect.iscoroutine(answer) else answer


async def _awaited(answer: Awaitable[Any], facts: dict[str, Any]) -> Any:
    with _timed(facts):
        return await answer


@contextlib.contextmanager
def _timed(facts: dict[str, Any]) -> Iterator[None]:
    began, key = time.monotonic(), object()
    if facts["kind"] in ("hook", "command"):  # a middleware's time includes the call that it wraps
        _running[key] = began, threading.get_ident(), facts
    try:
        yield
    except (Exception, SystemExit) as error:
        is_passed_on = facts["kind"] == "middleware" and _came_from_hermes(error)
        is_an_exit_status = facts["kind"] == "shell command" and isinstance(error, SystemExit)
        facts |= {} if is_passed_on or is_an_exit_status else failure(error)
        raise
    finally:
        _running.pop(key, None)
        log(**{"event": "ran", **facts, "seconds": time.monotonic() - began})


def _came_from_hermes(error: BaseException) -> bool:
    """Through the `next_call` that a middleware is handed."""
    return any(frame.name == "next_call" for frame in traceback.extract_tb(error.__traceback__))


def _noting(register: Callable[..., Any], method: str) -> Callable[..., Any]:
    kind, parameter = REGISTRARS.get(method, (method.removeprefix("register_").replace("_", " "), ""))

    @functools.wraps(register)
    def noted(ctx: Any, /, *arguments: Any, **options: Any) -> Any:
        if ctx.manifest.name not in SETTINGS["roots"]:
            return register(ctx, *arguments, **options)
        try:
            bound = inspect.signature(register).bind(ctx, *arguments, **options)
        except TypeError:  # which Hermes's own method is to word
            return register(ctx, *arguments, **options)
        given = bound.arguments
        first = [*given.values(), ""][1]
        name = first if isinstance(first, str) else type(first).__name__
        identity = {"plugin": ctx.manifest.name, "kind": kind, "name": name, "where": _place_of(sys._getframe())}
        if parameter and given.get(parameter) is not None:
            given[parameter] = Watched(given[parameter], identity)
        if given.get("check_fn"):
            given["check_fn"] = _noting_refusals(given["check_fn"], identity)
        answer = register(*bound.args, **bound.kwargs)
        known = getattr(sys.modules["hermes_cli.plugins"], "VALID_HOOKS" if kind == "hook" else "VALID_MIDDLEWARE", ())
        exists = kind not in ("hook", "middleware") or name in known
        registered.append(identity | {"exists": exists, "toolset": given.get("toolset")})
        log("registered", **registered[-1])
        return answer

    return noted


def _noting_refusals(check: Callable[[], Any], identity: dict[str, Any]) -> Callable[[], Any]:
    def checked() -> Any:
        try:
            is_available = check()
        except Exception as error:
            log("ran", **identity | failure(error), seconds=0)
            raise
        if not is_available:
            log("unavailable", **identity)
        return is_available

    return checked


def _listing(discover: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(discover)
    def listed(manager: Any, *arguments: Any, **options: Any) -> Any:
        try:
            answer = discover(manager, *arguments, **options)
        except SystemExit as error:
            log("complaint", text="it ended Hermes while it was loading", **failure(error))
            raise
        log("listed", plugins=[each for each in manager.list_plugins() if each["name"] in SETTINGS["roots"]])
        return answer

    return listed


def _note_complaint(record: logging.LogRecord) -> bool:
    """Hermes logs a failed load while it handles the exception, so the traceback is still to be had."""
    if record.levelno >= logging.WARNING:
        error = sys.exc_info()[1]
        log("complaint", text=record.getMessage()[:600], **(failure(error) if error else {}))
    return True


def _end_an_overrun() -> None:
    while True:
        time.sleep(0.2)
        for began, thread, facts in list(_running.values()):
            if time.monotonic() - began > SETTINGS["seconds"]:
                where = _place_of(sys._current_frames().get(thread)) or facts["where"]
                log(**facts | {"event": "overran", "where": where, "seconds": SETTINGS["seconds"]})
                os._exit(1)


def _place_of(frame: Any) -> str:
    frames = reversed(list(traceback.walk_stack(frame))) if frame else ()
    return _innermost([(each.f_code.co_filename, line) for each, line in frames])


def _innermost(places: Sequence[tuple[str, int | None]]) -> str:
    """The last line that is a watched plugin's own."""
    for name, line in reversed(places):
        for root in SETTINGS["roots"].values():
            if not name.startswith("<") and (path := Path(name).resolve()).is_relative_to(root):
                return f"{path.relative_to(root).as_posix()}:{line}"
    return ""
