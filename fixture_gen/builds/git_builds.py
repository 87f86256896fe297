"""Builds from git: a tag, branch or commit of a repository, or a working tree as it stands."""

import hashlib
import re
import shutil
import subprocess
import tomllib
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ...base.errors import OffcutsError
from ...base.scratch import scratch_folder
from ...host.builds import Build, fingerprint, interpreter_in, version_of
from .environments import cache_folder, create_environment, move_into_place
from .upstream import kind_of_repository

EXTRAS = ("anthropic", "mcp")
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
GIT_SECONDS = 600


def split_name(name: str) -> tuple[str, str]:
    url, _, ref = name.removeprefix("git:").rpartition("@")
    if not url or not ref or ":" in ref or url.startswith("-") or ref.startswith("-"):
        raise OffcutsError(f"{name!r} is not of the form git:URL@REF")
    return url, ref


def install_git(name: str) -> Build:
    url, ref = split_name(name)
    return install_checkout(fetch(url, ref)[0], kind_of_repository(url, ref))


def install_checkout(checkout: Path, kind: str = "local") -> Build:
    """The environment holds only the dependencies. Hermes runs from the tree itself, which is left untouched."""
    source = checkout.resolve()
    python, requirements = python_for(source), "\n".join(requirements_of(source))
    folder = cache_folder() / f"dependencies-{hashlib.sha256(f'{python} {requirements}'.encode()).hexdigest()[:10]}"
    create_environment(folder, source.name, python, requirements)
    return Build(version_of(source), kind, interpreter_in(folder), source, fingerprint(source))


def fetch(url: str, ref: str) -> tuple[Path, str]:
    """A cached checkout of `ref`, and its commit."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    if (cached := cache_folder() / f"git-{ref}").is_dir():
        return cached, ref
    with scratch_folder(cache_folder(), "partial-") as scratch:
        tree = Path(scratch, "tree")
        git("init", "--quiet", str(tree))
        source = str(Path(url).resolve()) if Path(url).exists() else url
        try:
            git("-C", str(tree), "fetch", "--quiet", "--depth", "1", source, ref)
            git("-C", str(tree), "checkout", "--quiet", "FETCH_HEAD")
        except OffcutsError:
            if not re.fullmatch(r"[0-9a-f]{4,40}", ref):
                raise
            git("-C", str(tree), "fetch", "--quiet", "--tags", source, "+refs/heads/*:refs/remotes/all/*")
            git("-C", str(tree), "checkout", "--quiet", ref)  # a server gives no commit by its short name
        commit = git("-C", str(tree), "rev-parse", "HEAD").strip()
        folder = cache_folder() / f"git-{commit}"
        if not folder.is_dir():
            shutil.rmtree(tree / ".git", ignore_errors=True)
            move_into_place(tree, folder)
    return folder, commit


def git(*arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], capture_output=True, text=True, timeout=GIT_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise OffcutsError(f"git did not run ({error}); check that it is installed and can reach the URL") from error
    if done.returncode:
        raise OffcutsError(f"git failed: {' '.join(done.stderr.split())[:300]}; check the URL and the ref")
    return done.stdout


def requirements_of(source: Path) -> list[str]:
    project = _project(source)
    extras = project.get("optional-dependencies", {})
    return [*project.get("dependencies", []), *(each for extra in EXTRAS for each in extras.get(extra, [])), "Pillow"]


def python_for(source: Path) -> str:
    """The Python that the build asks for. Some allow a range, but list their dependencies for one version alone."""
    if (source / ".python-version").is_file() and (
        asked := re.match(r"3\.[0-9]+", (source / ".python-version").read_text())
    ):
        return asked[0]
    try:
        allowed = list(SpecifierSet(_project(source).get("requires-python", "")).filter(PYTHONS))
    except InvalidSpecifier:
        allowed = []
    if not allowed:
        raise OffcutsError(
            f"{source.name} asks for no Python from {PYTHONS[0]} to {PYTHONS[-1]}; see its pyproject.toml"
        )
    markers = [Requirement(text).marker for text in _project(source).get("dependencies", [])]

    def applicable(python: str) -> int:
        environment = {"python_version": python, "python_full_version": f"{python}.0"}
        return sum(marker is None or marker.evaluate(environment) for marker in markers)

    most = max(map(applicable, allowed))
    return next(python for python in allowed if 2 * applicable(python) >= most)


def _project(source: Path) -> dict[str, Any]:
    try:
        return dict(tomllib.loads((source / "pyproject.toml").read_text(encoding="utf-8"))["project"])
    except (OSError, KeyError, ValueError) as error:
        raise OffcutsError(f"{source} has no readable pyproject.toml; is it a checkout of Hermes?") from error
