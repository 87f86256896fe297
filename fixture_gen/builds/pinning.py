"""Freezes a new build as a pin."""

import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime

from packaging.version import InvalidVersion, Version

from ...base.errors import OffcutsError
from ...host.builds import version_of
from ..locate import REQUIREMENT
from .environments import run_uv
from .git_builds import EXTRAS, fetch, python_for, requirements_of, split_name
from .pins import Pin
from .pypi_builds import RELEASE_PYTHON, find_release
from .upstream import DISTRIBUTION, THIRD_PARTY, kind_of_distribution, kind_of_repository


def make_pin(name: str, pins: Sequence[Pin]) -> Pin:
    """`name` is a version of upstream's on PyPI, a requirement, or `git:URL@REF`."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    pin = _git_pin(name, pins, now) if name.startswith("git:") else _release_pin(name, now)
    for other in pins:
        if other.version == pin.version and other.distribution != pin.distribution and not pin.commit:
            raise OffcutsError(f"version {pin.version} is pinned from {other.distribution}; remove that pin first")
        if other.version == pin.version or (pin.commit and other.commit == pin.commit):
            raise OffcutsError(f"{name} is pinned already; to record it again, use regen-fixtures with --force")
    return pin


def render_pin(pin: Pin) -> str:
    fields = {key: value for key, value in asdict(pin).items() if value and key != "dependencies"}
    lines = [f"{key} = {json.dumps(value)}" for key, value in fields.items()]
    dependencies = [f"    {json.dumps(each)}," for each in pin.dependencies]
    return "\n".join(["", "[[build]]", *lines, "dependencies = [", *dependencies, "]", ""])


def _version(name: str) -> str:
    try:
        return str(Version(name))
    except InvalidVersion as error:
        raise OffcutsError(f"{name!r} is no version; give a version on PyPI, NAME==VERSION or git:URL@REF") from error


def _release_pin(name: str, now: str) -> Pin:
    release = find_release(name if REQUIREMENT.fullmatch(name) else f"{DISTRIBUTION}=={_version(name)}")
    distribution, wheel = release.distribution, release.wheel
    frozen = _freeze(wheel, release.requirements, RELEASE_PYTHON, now)
    lock = run_uv(wheel, "pip", "compile", "-", "--no-deps", "--format", "pylock.toml", given=wheel)
    (package,) = tomllib.loads(lock)["packages"]
    if not package.get("wheels"):
        raise OffcutsError(f"PyPI has no wheel of {wheel}; pin its tag instead, as git:URL@REF")
    dependencies = [line for line in frozen if not line.startswith(f"{distribution}==")]
    kind, extras = kind_of_distribution(distribution), [*release.extras, "Pillow"]
    sha256 = package["wheels"][0]["hashes"]["sha256"]
    return Pin(package["version"], kind, distribution, RELEASE_PYTHON, extras, now, dependencies, sha256=sha256)


def _git_pin(name: str, pins: Sequence[Pin], now: str) -> Pin:
    url, ref = split_name(name)
    source, commit = fetch(url, ref)
    # A version tag is the version. A date tag, a branch or a commit says nothing of it.
    version = _version(ref if re.fullmatch(r"v[0-9]{1,3}(\.[0-9]+)+", ref) else version_of(source))
    kind = kind_of_repository(url, ref)
    if kind == THIRD_PARTY or any(pin.version == version for pin in pins):  # a fork must not take a release's name
        version = f"{Version(version).public}+g{commit[:7]}"
    python = python_for(source)
    dependencies = _freeze(version, requirements_of(source), python, now)
    return Pin(version, kind, url, python, [*EXTRAS, "Pillow"], now, dependencies, commit=commit)


def _freeze(version: str, requirements: list[str], python: str, now: str) -> list[str]:
    options = ("--universal", "--no-header", "--no-annotate", "--python-version", python, "--exclude-newer", now)
    return run_uv(version, "pip", "compile", "-", *options, given="\n".join(requirements)).splitlines()
