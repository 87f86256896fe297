"""Installs a pinned build."""

from pathlib import Path

from ...host.builds import Build, fingerprint, interpreter_in
from .environments import cache_folder, create_environment
from .git_builds import fetch
from .pins import Pin
from .pypi_builds import installed_source


def install_folder(pin: Pin) -> Path:
    return cache_folder() / f"{pin.version}-{pin.digest}"


def install(pin: Pin) -> Build:
    folder = install_folder(pin)
    frozen = ("--no-deps", "--exclude-newer", pin.frozen_at)
    create_environment(folder, pin.version, pin.python, pin.requirements(), *frozen)
    if pin.commit:
        source, _ = fetch(pin.distribution, pin.commit)
    else:
        source = installed_source(folder, pin.python, pin.distribution)
    return Build(pin.version, pin.kind, interpreter_in(folder), source, fingerprint(source))
