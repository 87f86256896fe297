"""Builds from PyPI, named by a requirement such as `hermes-agent==0.19.0`."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from ...base.errors import OffcutsError
from ...host.builds import Build, fingerprint, interpreter_in
from .environments import cache_folder, create_environment, run_uv
from .git_builds import EXTRAS
from .upstream import kind_of_distribution

RELEASE_PYTHON = "3.11"


class Release(NamedTuple):
    distribution: str
    version: str
    extras: list[str]

    @property
    def wheel(self) -> str:
        return f"{self.distribution}=={self.version}"

    @property
    def requirements(self) -> list[str]:
        return [f"{self.distribution}[{','.join(self.extras)}]=={self.version}", "Pillow"]


def find_release(text: str) -> Release:
    """The newest release that the requirement allows, with the extras that the scenarios need."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    # A bare name is refused: a mistyped folder must not install a stranger's package.
    if not requirement or not requirement.specifier or requirement.marker:
        raise OffcutsError(f"{text!r} is no requirement with a version; write it as hermes-agent==0.19.0")
    name, first, *more = canonicalize_name(requirement.name), *requirement.specifier
    if first.operator == "==" and not more and "*" not in first.version:
        version = first.version
    else:
        command = ("pip", "compile", "-", "--no-deps", "--no-header", "--no-annotate", "--only-binary", name)
        version = run_uv(text, *command, "--python-version", RELEASE_PYTHON, given=text).strip().rpartition("==")[2]
    return Release(name, str(Version(version)), sorted({*EXTRAS, *requirement.extras}))


def install_release(release: Release) -> Build:
    requirements = "\n".join(release.requirements)
    folder = cache_folder() / f"{release.version}-{hashlib.sha256(requirements.encode()).hexdigest()[:10]}"
    create_environment(folder, release.wheel, RELEASE_PYTHON, requirements, "--only-binary", release.distribution)
    source = installed_source(folder, RELEASE_PYTHON, release.wheel)
    kind = kind_of_distribution(release.distribution)
    return Build(release.version, kind, interpreter_in(folder), source, fingerprint(source))


def installed_source(environment: Path, python: str, name: str) -> Path:
    source = environment / ("Lib" if os.name == "nt" else f"lib/python{python}") / "site-packages"
    if not (source / "run_agent.py").is_file():
        raise OffcutsError(f"{name} is not a build of Hermes, as it has no run_agent.py; check the name")
    return source
