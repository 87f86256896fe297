"""Finds the Hermes that BUILD names, or the user's own. It never runs the `hermes` command."""

import contextlib
import hashlib
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..base.errors import OffcutsError
from ..host.builds import Build, fingerprint, interpreter_in, version_of
from ..host.homes import default_root

VERSION = re.compile(r"v?[0-9]+(\.\w+)+")
REQUIREMENT = re.compile(r"[\w.-]+ *(?:\[[\w., -]*\])? *(?:[=<>]|[!~]=)[^/\\]*")
PATH_START = r"(?:[A-Za-z]:)?[/\\]"
PATH_IN_A_LAUNCHER = re.compile(rf"""(?<=["']){PATH_START}[^"'\n]{{2,400}}|{PATH_START}[^\s"'`$;]{{2,400}}""")
# `find_spec` runs none of Hermes's code.
ASK_FOR_SOURCE = "import importlib.util as u; s = u.find_spec('hermes_cli'); print(s.origin if s else '')"
HOW_TO_NAME_ONE = "name a checkout, an environment or an interpreter with --hermes PATH, or as the BUILD of show"


def resolve_build(name: str | None, python: Path | None = None) -> Build:
    """`python` is the interpreter for a checkout that does not say where its environment is."""
    if python:
        if not name or not is_checkout(Path(name)) or not python.is_file():
            raise OffcutsError("--python needs an interpreter, and --hermes with the path of a checkout")
        return _build(python.absolute(), Path(name).resolve())
    if not name:
        return _own_build()
    is_on_pypi = (VERSION.fullmatch(name) or REQUIREMENT.fullmatch(name)) and not os.path.lexists(name)
    if is_on_pypi or name.startswith("git:"):
        return _installed_build(name)
    path = Path(name).expanduser().absolute()  # not resolved: a venv's python is a link out of the venv
    if not path.exists():
        raise OffcutsError(f"{name} does not exist; give a pinned version, NAME==VERSION, git:URL@REF or a path")
    if build := _build_at(path):
        return build
    if is_checkout(path):
        return _installed_build(str(path))
    raise OffcutsError(f"no Hermes was found at {name}; {HOW_TO_NAME_ONE}")


def _installed_build(name: str) -> Build:
    """The builds that must be installed first. They alone need more than the standard library."""
    try:
        from .builds.git_builds import install_checkout, install_git
        from .builds.installs import install
        from .builds.pins import find_pin, load_pins
        from .builds.pypi_builds import find_release, install_release
    except ImportError as error:
        raise OffcutsError(f"installing {name} needs uv and packaging: pip install uv packaging") from error
    if name.startswith("git:"):
        return install_git(name)
    if VERSION.fullmatch(name):
        return install(find_pin(load_pins(), name.removeprefix("v")))
    if not REQUIREMENT.fullmatch(name):
        return install_checkout(Path(name))
    release = find_release(name)
    for pin in load_pins():
        if (pin.distribution, pin.version) == release[:2] and set(release.extras) <= set(pin.extras):
            return install(pin)
    return install_release(release)


def _own_build() -> Build:
    if build := _running_build():
        return build
    for path in _places_to_look():
        if path.exists() and (build := _build_at(path)):
            return build
    raise OffcutsError(f"no Hermes was found on the PATH or in the usual folders; {HOW_TO_NAME_ONE}")


def _places_to_look() -> Iterator[Path]:
    if launcher := shutil.which("hermes"):
        yield Path(launcher)
    for root in (Path(os.environ.get("HERMES_HOME") or default_root()), default_root(), Path("/usr/local/lib")):
        yield root / "hermes-agent"
    shared = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    for tools in (shared / "uv/tools", shared / "pipx/venvs", Path.home() / ".local/pipx/venvs"):
        yield tools / "hermes-agent"


def _running_build() -> Build | None:
    """A package-less store Python gets its packages from a venv that the checkout names."""
    spec = importlib.util.find_spec("hermes_cli")
    if not spec or not spec.origin:
        return None
    source = Path(spec.origin).resolve().parents[1]
    in_a_venv = sys.prefix != sys.base_prefix
    return (None if in_a_venv else _build_at(source)) or _build(Path(sys.executable), source)


def _build_at(path: Path) -> Build | None:
    if path.is_file():
        return _build_of_interpreter(path) if path.name.lower().startswith("python") else _build_of_launcher(path)
    if is_checkout(path):
        python = next((each for each in map(interpreter_in, _environments_of(path.resolve())) if each.exists()), None)
        return _build(python, path.resolve()) if python else None
    if interpreter_in(path).exists():
        return _build_of_interpreter(interpreter_in(path))
    return _build_at(path / "hermes-agent") if (path / "hermes-agent").is_dir() else None


def is_checkout(path: Path) -> bool:
    with contextlib.suppress(OSError):  # what a launcher seems to name may be no path at all
        return (path / "run_agent.py").is_file() and (path / "hermes_cli").is_dir()
    return False


def _environments_of(checkout: Path) -> Iterator[Path]:
    key = hashlib.sha256(str(checkout).encode()).hexdigest()[:16]
    for root in (checkout.parent, Path(os.environ.get("HERMES_HOME") or default_root()), default_root()):
        if venv := _read_json(root / "installs" / key / "facts.json", "packages", "venv", "environment"):
            yield root / "installs" / key / venv
    if venv := _read_json(checkout.parent / "manifest.json", "venv"):
        yield checkout.parent / venv
    yield from (checkout / "venv", checkout / ".venv")
    if checkout.name == "site-packages":
        yield from checkout.parents[1:3]


def _read_json(path: Path, *keys: str) -> str:
    try:
        value: Any = json.loads(path.read_bytes())
        for key in keys:
            value = value[key]
    except (OSError, ValueError, LookupError, TypeError):
        return ""
    return value if isinstance(value, str) else ""


def _build_of_launcher(launcher: Path) -> Build | None:
    """A launcher lies inside its install, or names it."""
    launcher = launcher.resolve()
    with launcher.open("rb") as file:
        named = [Path(path) for path in PATH_IN_A_LAUNCHER.findall(file.read(8_000).decode(errors="replace"))]
    for path in (launcher, *named):
        checkout = next(filter(is_checkout, (path, *path.parents)), None)
        if checkout and (build := _build_at(checkout)):
            return build
    pythons = [path for path in named if path.name.startswith("python")]
    pythons += [interpreter_in(path.parent.parent) for path in (launcher, *named) if path.stem == "hermes"]
    return next(filter(None, (_build_of_interpreter(python) for python in pythons if python.is_file())), None)


def _build_of_interpreter(python: Path) -> Build | None:
    kept = {name: os.environ[name] for name in ("HOME", "PATH", "SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ}
    try:
        command = [str(python), "-B", "-P", "-c", ASK_FOR_SOURCE]
        asked = subprocess.run(
            command, env=kept, cwd=tempfile.gettempdir(), capture_output=True, timeout=30, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    origin = os.fsdecode(asked.stdout).strip()
    return _build(python, Path(origin).resolve().parents[1]) if origin else None


def _build(python: Path, source: Path) -> Build:
    return Build(version_of(source), "local", python, source, fingerprint(source))
