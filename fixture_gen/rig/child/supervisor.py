"""Imports Hermes once, then runs each case in a copy of itself that is thrown away afterwards.

The harness puts a job in a file, writes a mode to standard input and reads back an exit status. The modes:
`fork`; `fresh`, for a new interpreter; and `warm`, a fork after which whatever it imported is preloaded.
"""

import contextlib
import gc
import importlib
import json
import os
import re
import select
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

from .confinement import confine
from .descendants import adopt_orphans, end_descendants
from .programs import command_for
from .script_error import MISSCRIPTED, ScriptError
from .terms import JOB, LACKING, OUTCOME
from .watcher import watch, with_plugin_toolsets

DRIVERS = Path(__file__).with_name("drivers")
# They copy settings into the environment at import, which would carry one case's config into the next.
NEVER_PRELOADED = ("cli", "hermes_cli.main", "gateway.run")
CAN_FORK = sys.platform == "linux"  # on macOS a fork without exec may crash in system libraries


def main(arguments: list[str]) -> None:
    source, folder, *single = arguments
    confine(source)
    if single:
        _run_job(Path(folder))
    _serve(source, Path(folder))


def _serve(source: str, folder: Path) -> None:
    commands, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    adopt_orphans()
    _trust_one_root(folder)
    vars(re)["_MAXCACHE"] = 20_000  # Hermes compiles more patterns than Python's cache holds
    while mode := commands.readline().strip():
        forking = mode != "fresh" and CAN_FORK
        if forking:
            watch()
            importlib.import_module("run_agent")
            status = _wait(_fork(folder), commands.fileno())
        else:
            status = _run_fresh(source, folder, commands.fileno())
        end_descendants(os.getpid())
        if forking and mode == "warm" and status == 0:
            _preload(json.loads((folder / OUTCOME).read_text(encoding="utf-8")))
        answers.write(f"{status}\n")
    os._exit(0)


def _fork(folder: Path) -> int:
    gc.freeze()  # or the collector touches, and so copies, every page of the parent
    if (pid := os.fork()) == 0:
        _run_job(folder)
    return pid


def _run_fresh(source: str, folder: Path, commands: int) -> int:
    process = subprocess.Popen(command_for("supervisor", source, str(folder), "once"))
    return process.wait() if os.name == "nt" else _wait(process.pid, commands)


def _wait(pid: int, commands: int) -> int:
    while True:
        ended, status = os.waitpid(-1, os.WNOHANG)  # adopted orphans are reaped here too
        if ended == pid:
            return os.waitstatus_to_exitcode(status)
        if not ended and select.select([commands], [], [], 0.01)[0]:
            end_descendants(os.getpid())  # nothing is sent during a case, so the harness has gone
            os._exit(1)


def _run_job(folder: Path) -> NoReturn:
    status = 1
    try:
        job = json.loads((folder / JOB).read_text(encoding="utf-8"))
        watch()
        job["toolsets"] = with_plugin_toolsets(job["toolsets"])
        driver = importlib.import_module(f"{__package__}.drivers.{_module_of(job['driver'])}")
        outcome = {"result": driver.run(job), "modules": list(sys.modules), "patterns": _compiled_patterns()}
        (folder / OUTCOME).write_text(json.dumps(outcome), encoding="utf-8")
        status = 0
    except ScriptError as error:
        print(f"\n{error}", file=sys.stderr)
        status = MISSCRIPTED
    except (ImportError, AttributeError) as error:
        traceback.print_exc()
        status = LACKING if _raised_by_a_driver(error) else 1
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def _module_of(driver: str) -> str:
    """A case names only the file, so that moving a driver between folders changes no case."""
    return next((f"{path.parent.name}.{driver}" for path in DRIVERS.glob(f"*/{driver}.py")), driver)


def _raised_by_a_driver(error: Exception) -> bool:
    """Some drivers reach past Hermes's public API, for things that another build may have moved."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "importlib" not in frame.filename]
    return DRIVERS in Path(frames[-1].filename).parents


def _compiled_patterns() -> list[tuple[str, int]]:
    cached = list(getattr(re, "_cache", ()))
    return [(pattern, flags) for kind, pattern, flags in cached if kind is str]


def _preload(outcome: dict[str, Any]) -> None:
    """Import and compile what a smoke turn did. Only smoke turns do this, so no case shapes another."""
    for name in outcome["modules"]:
        if name not in sys.modules and name not in NEVER_PRELOADED and not name.startswith("hermes_plugins"):
            with contextlib.suppress(Exception):  # made at run time, and not importable by name
                importlib.import_module(name)
    for pattern, flags in outcome["patterns"]:
        re.compile(pattern, flags)


def _trust_one_root(folder: Path) -> None:
    """Each HTTP client loads every root certificate, which takes longer than a scripted turn."""
    with contextlib.suppress(ImportError, OSError):
        roots = Path(importlib.import_module("certifi").where()).read_text(encoding="utf-8")
        first, end, _ = roots.partition("-----END CERTIFICATE-----")
        (folder / "root.pem").write_text(f"{first}{end}\n", encoding="utf-8")
        os.environ["SSL_CERT_FILE"] = str(folder / "root.pem")
