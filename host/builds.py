"""A Hermes that can be run, and the fingerprint that identifies it."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.digests import digest_files

PACKAGES = (
    "acp_adapter", "agent", "cron", "gateway", "hermes_cli", "hermes_platform",
    "plugins", "pm", "providers", "tools", "tui_gateway",
)  # fmt: skip
# Named, because in a pip install the root is site-packages and holds other people's modules too.
ROOT_MODULES = ("cli.py", "hermes_*.py", "model_tools.py", "run_agent.py", "toolsets.py", "utils.py")
VERSION_STATEMENTS = (
    ("install-stamp.json", r'"baseVersion":\s*"([\w.+-]+)"'),
    ("hermes_cli/__init__.py", r'^__version__ = "([\w.+-]+)"'),
    ("pyproject.toml", r'^version = "([\w.+-]+)"'),
)


class Build(NamedTuple):
    version: str
    kind: str
    python: Path
    source: Path
    fingerprint: str


def interpreter_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def version_of(source: Path) -> str:
    """What the source says of itself, read without running it."""
    for name, pattern in VERSION_STATEMENTS:
        with contextlib.suppress(OSError, ValueError):
            found = re.search(pattern, (source / name).read_text(encoding="utf-8"), re.MULTILINE)
            if found and found[1] != "0.0.0":
                return found[1]
    wheels = sorted(source.glob("hermes_agent*.dist-info"))
    return wheels[0].stem.rpartition("-")[2] if wheels else "unknown"


def fingerprint(source: Path) -> str:
    """Identify a build by its code: checkouts a thousand commits apart report the same version."""
    return digest_files(source, source_files(source))


def source_files(source: Path) -> Iterator[str]:
    for pattern in ROOT_MODULES:
        yield from (path.name for path in source.glob(pattern))
    for package in PACKAGES:
        top = str(source / package)
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = [name for name in subfolders if name not in ("__pycache__", "node_modules")]
            yield from (f"{package}{folder[len(top) :]}/{name}" for name in names if name.endswith(".py"))
