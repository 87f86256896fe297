"""Installs a pinned build with uv, once, into a cache that an interruption cannot spoil."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import uv

from ..detectors.errors import OffcutsError
from .builds import Build, fingerprint
from .pins import Pin
from .processes import end_tree

INSTALL_SECONDS = 900


def cache_folder() -> Path:
    if chosen := os.environ.get("OFFCUTS_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "offcuts"


def install_folder(pin: Pin) -> Path:
    return cache_folder() / f"{pin.version}-{pin.digest}"


def install(pin: Pin) -> Build:
    folder = install_folder(pin)
    if not _interpreter(folder).exists():
        try:
            _create(pin, folder)
        except OSError as error:
            raise OffcutsError(f"could not install Hermes {pin.version} ({error}); check OFFCUTS_CACHE") from error
    packages = folder / ("Lib" if os.name == "nt" else f"lib/python{pin.python}") / "site-packages"
    return Build(pin.version, pin.kind, _interpreter(folder), packages, fingerprint(packages))


def _interpreter(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _create(pin: Pin, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Built aside and then renamed, so a folder with the final name is always whole.
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix="partial-") as scratch:
        environment, requirements = Path(scratch, "environment"), Path(scratch, "requirements.txt")
        requirements.write_text(pin.requirements(), encoding="utf-8")
        _uv(pin, "venv", "--relocatable", "--no-project", "--python", pin.python, str(environment))
        _uv(
            pin, "pip", "install", "--python", str(_interpreter(environment)), "--no-deps", "--compile-bytecode",
            "--exclude-newer", pin.frozen_at, "--requirements", str(requirements),
        )  # fmt: skip
        if _interpreter(folder).exists():
            return  # another run finished first
        shutil.rmtree(folder, ignore_errors=True)  # left over from a Python that has since gone
        environment.rename(folder)


def _uv(pin: Pin, *arguments: str) -> None:
    command = [uv.find_uv_bin(), "--quiet", "--color", "never", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            output, _ = process.communicate(timeout=INSTALL_SECONDS)
        except subprocess.TimeoutExpired:
            output = f"uv did not finish in {INSTALL_SECONDS} s"
        finally:
            end_tree(process)
    if process.returncode:
        cause = " ".join(output.split())[:600]
        raise OffcutsError(f"could not install Hermes {pin.version}: {cause}. Check the network and pins.toml")
