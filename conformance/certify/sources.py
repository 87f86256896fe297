"""Finds the plugin that PLUGIN names, once for all builds."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from ...base.errors import OffcutsError
from ...fixture_gen.locate import REQUIREMENT

GIT_URL = re.compile(r"(?:git[+:](?!//))?(?P<url>(?:\w+://|\w+@)?[^#]*?)(?:@(?P<ref>[^@:#]+))?(?:#(?P<folder>.+))?")
IS_REMOTE = re.compile(r"git[+:@]|\w+://")
PYPI_NAME = re.compile(r"[A-Za-z0-9][\w.-]*(?:\[[\w., -]*\])?")
MANIFESTS, PROJECT_FILES = ("plugin.yaml", "plugin.yml"), ("pyproject.toml", "setup.py")
NOT_COPIED = shutil.ignore_patterns(
    ".git", ".venv", "venv", ".nox", ".tox", ".tools", "node_modules", "__pycache__", "*.egg-info", ".*_cache", ".env"
)
NEEDS_UV = "installing a plugin needs uv and packaging: pip install uv packaging"


class Source(NamedTuple):
    """Either a folder that Hermes loads as it is, or something for pip."""

    folder: Path | None = None
    requirement: str = ""
    tree: Path | None = None  # where its own tests are


def manifest_in(folder: Path) -> Path | None:
    return next((folder / name for name in MANIFESTS if (folder / name).is_file()), None)


def find_source(name: str, scratch: Path, *, in_place: bool = False) -> Source:
    """A folder is copied unless `in_place`, since a plugin may write beside its code."""
    path = Path(name).expanduser()
    if os.path.lexists(path):
        return _on_disk(path.resolve(), scratch, in_place=in_place)
    if IS_REMOTE.match(name) and (found := GIT_URL.fullmatch(name)):
        tree = _clone(found["url"], found["ref"] or "HEAD")
        folder = (tree / (found["folder"] or "").removeprefix("subdirectory=")).resolve()
        if not (folder.is_relative_to(tree.resolve()) and folder.is_dir()):
            raise OffcutsError(f"that repository has no folder {found['folder']}")
        return _on_disk(folder, scratch, in_place=False)
    if (PYPI_NAME.fullmatch(name) or REQUIREMENT.fullmatch(name)) and not name.endswith((".whl", ".tar.gz")):
        return Source(requirement=name)
    raise OffcutsError(f"{name} does not exist; give a plugin's folder, a project, a wheel, a git URL or a PyPI name")


def _on_disk(path: Path, scratch: Path, *, in_place: bool) -> Source:
    if path.name.endswith((".whl", ".tar.gz")) and path.is_file():
        return Source(requirement=str(path))
    is_project = any((path / name).is_file() for name in PROJECT_FILES)
    if manifest_in(path) and ((path / "__init__.py").is_file() or not is_project):
        return Source(path if in_place else _copy(path, scratch), tree=path)
    if is_project:
        return Source(requirement=_wheel_of(_copy(path, scratch), scratch), tree=path)
    inside = next((each.parent for depth in ("*", "*/*") for each in path.glob(f"{depth}/plugin.y*ml")), None)
    hint = f"did you mean {inside}?" if inside else "give the plugin's own folder"
    raise OffcutsError(f"{path} has no plugin.yaml with a name, and is no Python project; {hint}")


def _copy(folder: Path, scratch: Path) -> Path:
    try:
        return Path(shutil.copytree(folder, scratch / "source" / folder.name, symlinks=True, ignore=NOT_COPIED))
    except OSError as error:
        raise OffcutsError(f"cannot copy {folder} ({str(error)[:300]})") from error


def _clone(url: str, ref: str) -> Path:
    try:
        from ...fixture_gen.builds.git_builds import fetch
    except ImportError as error:
        raise OffcutsError(NEEDS_UV) from error
    if url.startswith("-") or ref.startswith("-"):
        raise OffcutsError(f"{url!r} is no git URL")
    return fetch(url, ref)[0]


def _wheel_of(project: Path, scratch: Path) -> str:
    uv(f"build {project.name}", "build", "--wheel", "--out-dir", str(scratch / "wheel"), str(project))
    return str(next((scratch / "wheel").glob("*.whl")))


def uv(purpose: str, *arguments: str, given: str = "") -> str:
    try:
        from ...fixture_gen.builds.environments import uv_output
    except ImportError as error:
        raise OffcutsError(NEEDS_UV) from error
    return uv_output(f"could not {purpose}: {{}}", *arguments, given=given)
