"""Installs a plugin for one build, into folders of its own. The build's environment is never changed."""

import importlib.metadata
import re
import subprocess
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...base.errors import OffcutsError
from ...base.values import items, mapping, string
from ...fixture_gen.hermes_yaml import read_yaml
from ...host.builds import Build
from .sources import NEEDS_UV, Source, manifest_in, uv

GROUP, HERMES = "hermes_agent.plugins", "hermes-agent"
DEPENDENCY_KEYS = ("python_dependencies", "pip_dependencies")
NAME = re.compile(r"[\w.-]+")


class Unfit(OffcutsError):
    """The plugin's own files keep it from being installed on this build."""


class Installed(NamedTuple):
    label: str
    names: Mapping[str, Path | None]  # to enable, each with its folder unless it is an entry point
    root: Path  # of its code
    entries: Sequence[Path]  # the files that Hermes imports
    paths: Sequence[Path]  # that Python must search before the build's own
    manifest: Mapping[str, Any]


def install(source: Source, build: Build, scratch: Path) -> Installed:
    if source.folder:
        return _folder(source.folder, build, scratch)
    root, python = scratch / "package", ("--python", str(build.python))
    wanted = source.requirement
    uv(f"install {Path(wanted).name}", "pip", "install", *python, "--no-deps", "--target", str(root), wanted)
    (package,) = importlib.metadata.distributions(path=[str(root)])
    points = package.entry_points.select(group=GROUP)
    if not points:
        raise Unfit(f"it has no entry point in the group {GROUP}, so pip's install of it is never loaded")
    bases = [root.joinpath(*point.value.partition(":")[0].strip().split(".")) for point in points]
    entries = [path for base in bases for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()]
    extras = NAME.findall(wanted.partition("[")[2].partition("]")[0])
    paths = [root, *_dependencies(package.requires or (), extras, build, scratch)]
    return Installed(f"{package.name} {package.version}", dict.fromkeys(points.names), root, entries, paths, {})


def _folder(folder: Path, build: Build, scratch: Path) -> Installed:
    path = manifest_in(folder) or folder
    try:
        manifest = mapping(read_yaml(path.read_bytes(), build, path.name))
    except OffcutsError as error:
        raise Unfit(str(error)) from error
    name = str(manifest.get("name") or folder.name)
    if not re.fullmatch(r"\w[\w. -]*", name):
        raise Unfit(f"its name, {name!r}, cannot be that of a folder")
    paths = _dependencies(_declared_in(folder, manifest), (), build, scratch)
    label = f"{name} {manifest.get('version', '')}".strip()
    return Installed(label, {name: folder}, folder, [folder / "__init__.py"], paths, manifest)


def _declared_in(folder: Path, manifest: Mapping[str, Any]) -> list[str]:
    declared = [string(each) for key in DEPENDENCY_KEYS for each in items(manifest.get(key))]
    try:
        if (listed := folder / "requirements.txt").is_file():
            lines = (re.split(r"(?:^|\s)#", line)[0].strip() for line in listed.read_text("utf-8-sig").splitlines())
            declared += [line for line in lines if not line.startswith("-")]
        if (project := folder / "pyproject.toml").is_file():
            declared += tomllib.loads(project.read_text("utf-8-sig")).get("project", {}).get("dependencies", [])
    except ValueError as error:
        raise Unfit(f"its list of dependencies cannot be read ({error})") from error
    return list(filter(None, declared))


def _dependencies(declared: Iterable[str], extras: Sequence[str], build: Build, scratch: Path) -> list[Path]:
    """What pip would add to this build. As with pip, a package that is there stays if it will do."""
    if not (wanted := _without_hermes(list(declared), extras, build)):
        return []
    python, target, purpose = ("--python", str(build.python)), scratch / "dependencies", "install its dependencies"
    present = [line for line in uv(purpose, "pip", "freeze", *python).splitlines() if "==" in line]
    (pins := scratch / "pins.txt").write_text("\n".join(present), encoding="utf-8")
    (excluded := scratch / "excluded.txt").write_text(HERMES, encoding="utf-8")
    plain = ("--no-header", "--no-annotate", "--excludes", str(excluded))
    uv(purpose, "pip", "compile", *python, *plain, "--output-file", str(pins), "-", given="\n".join(wanted))
    if not (new := set(pins.read_text(encoding="utf-8").splitlines()) - set(present)):
        return []
    uv(purpose, "pip", "install", *python, "--no-deps", "--target", str(target), "-r", "-", given="\n".join(new))
    return [target]


def _without_hermes(declared: Sequence[str], extras: Sequence[str], build: Build) -> list[str]:
    if not declared:
        return []
    try:
        from packaging.requirements import InvalidRequirement, Requirement
        from packaging.version import VERSION_PATTERN
    except ImportError as error:
        raise OffcutsError(NEEDS_UV) from error
    wanted, python = [], _python_of(build)
    for text in declared:
        try:
            each = Requirement(text)
        except InvalidRequirement as error:
            raise Unfit(f"its dependency {text!r} is no requirement that pip takes") from error
        if each.marker and not any(each.marker.evaluate(python | {"extra": extra}) for extra in ("", *extras)):
            continue
        each.marker, version = None, build.version.partition(".post")[0]
        if re.sub("[_.]", "-", each.name.lower()) != HERMES:
            wanted.append(str(each))
        elif re.fullmatch(VERSION_PATTERN, version, re.VERBOSE) and not each.specifier.contains(version, True):
            raise Unfit(f"it requires {each}, so pip would replace this Hermes")
    return wanted


def _python_of(build: Build) -> dict[str, str]:
    said = subprocess.run([build.python, "-V"], capture_output=True, text=True, timeout=60, check=False)
    full = said.stdout.split()[-1]
    return {"python_full_version": full, "python_version": full.rpartition(".")[0]}
