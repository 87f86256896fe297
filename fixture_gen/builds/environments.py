"""Makes Python environments with uv, once each, in a cache that an interruption cannot spoil."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import uv

from ...base.errors import OffcutsError
from ...base.scratch import scratch_folder
from ...host.builds import interpreter_in
from ..rig.processes import end_tree

UV_SECONDS = 900
sysconfig.get_config_vars()  # before any thread looks for uv, since Python 3.11 fills these without a lock


def cache_folder() -> Path:
    if chosen := os.environ.get("OFFCUTS_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "offcuts"


def create_environment(folder: Path, name: str, python: str, requirements: str, *options: str) -> None:
    if interpreter_in(folder).exists():
        return
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Built aside and then renamed, so a folder with the final name is always whole.
        with scratch_folder(folder.parent, "partial-") as scratch:
            environment = Path(scratch, "environment")
            run_uv(name, "venv", "--relocatable", "--no-project", "--python", python, str(environment))
            target = ("--python", str(interpreter_in(environment)))
            run_uv(name, "pip", "install", *target, "--compile-bytecode", *options, "-r", "-", given=requirements)
            if folder.exists() and not interpreter_in(folder).exists():
                shutil.rmtree(folder, ignore_errors=True)  # left over from a Python that has since gone
            move_into_place(environment, folder)
    except OSError as error:
        raise OffcutsError(f"could not install Hermes {name} ({error}); check OFFCUTS_CACHE") from error


def move_into_place(made: Path, folder: Path) -> None:
    try:
        made.rename(folder)
    except OSError:
        if not folder.is_dir():  # or else another run finished first
            raise


def run_uv(name: str, *arguments: str, given: str = "") -> str:
    return uv_output(f"could not install Hermes {name}: {{}}; check the network and the pin", *arguments, given=given)


def uv_output(complaint: str, *arguments: str, given: str = "") -> str:
    """`complaint` has a `{}` for what uv said."""
    command = [uv.find_uv_bin(), "--quiet", "--color", "never", *arguments]
    pipes = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipes, stdout=pipes, stderr=pipes, text=True) as process:
        try:
            output, errors = process.communicate(given, timeout=UV_SECONDS)
        except subprocess.TimeoutExpired:
            output, errors = "", f"uv did not finish in {UV_SECONDS} s"
        finally:
            end_tree(process)
    if process.returncode:
        raise OffcutsError(complaint.replace("{}", " ".join(errors.split())[:600]))
    return output
