"""Freezes a new build as a pin."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime

from packaging.version import InvalidVersion, Version

from ..detectors.errors import OffcutsError
from .builds import version_of
from .environments import run_uv
from .git_builds import EXTRAS, fetch, python_for, requirements_of, split_name
from .pins import Pin

DISTRIBUTION = "hermes-agent"
RELEASE_PYTHON = "3.11"


def make_pin(name: str, pins: Sequence[Pin]) -> Pin:
    """`name` is a version on PyPI, or `git:URL@REF`."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    pin = _git_pin(name, pins, now) if name.startswith("git:") else _release_pin(_version(name), now)
    if any(other.version == pin.version or (pin.commit and other.commit == pin.commit) for other in pins):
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
        raise OffcutsError(f"{name!r} is no version; give a version on PyPI, or git:URL@REF") from error


def _release_pin(version: str, now: str) -> Pin:
    wheel = f"{DISTRIBUTION}=={version}"
    frozen = _freeze(version, [f"{DISTRIBUTION}[{','.join(EXTRAS)}]=={version}", "Pillow"], RELEASE_PYTHON, now)
    lock = run_uv(version, "pip", "compile", "-", "--no-deps", "--format", "pylock.toml", given=wheel)
    found = re.search(r'\.whl"[^\n]*?sha256 = "([0-9a-f]{64})"', lock)
    if not found:
        raise OffcutsError(f"PyPI has no wheel of {wheel}; pin its tag instead, as git:URL@REF")
    dependencies = [line for line in frozen if line != wheel]
    return Pin(
        version, "release", DISTRIBUTION, RELEASE_PYTHON, [*EXTRAS, "Pillow"], now, dependencies, sha256=found[1]
    )


def _git_pin(name: str, pins: Sequence[Pin], now: str) -> Pin:
    url, ref = split_name(name)
    source, commit = fetch(url, ref)
    # A version tag is the version. A date tag, a branch or a commit says nothing of it.
    version = _version(ref if re.fullmatch(r"v[0-9]{1,3}(\.[0-9]+)+", ref) else version_of(source))
    if any(pin.version == version for pin in pins):
        version += f"+g{commit[:7]}"
    python = python_for(source)
    dependencies = _freeze(version, requirements_of(source), python, now)
    return Pin(version, "git", url, python, [*EXTRAS, "Pillow"], now, dependencies, commit=commit)


def _freeze(version: str, requirements: list[str], python: str, now: str) -> list[str]:
    options = ("--universal", "--no-header", "--no-annotate", "--python-version", python, "--exclude-newer", now)
    return run_uv(version, "pip", "compile", "-", *options, given="\n".join(requirements)).splitlines()
