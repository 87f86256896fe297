"""Installs a pinned build."""

import os
from pathlib import Path

from .builds import Build, fingerprint, interpreter_in
from .environments import cache_folder, create_environment
from .git_builds import fetch
from .pins import Pin


def install_folder(pin: Pin) -> Path:
    return cache_folder() / f"{pin.version}-{pin.digest}"


def install(pin: Pin) -> Build:
    folder = install_folder(pin)
    frozen = ("--no-deps", "--exclude-newer", pin.frozen_at)
    create_environment(folder, pin.version, pin.python, pin.requirements(), *frozen)
    if pin.kind == "git":
        source, _ = fetch(pin.distribution, pin.commit)
    else:
        source = folder / ("Lib" if os.name == "nt" else f"lib/python{pin.python}") / "site-packages"
    return Build(pin.version, pin.kind, interpreter_in(folder), source, fingerprint(source))
