"""The programs that Hermes's terminal needs on Windows. The sandbox hides the folders in which Hermes looks."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

SYSTEM_FOLDERS = ("System32", "", "System32/WindowsPowerShell/v1.0")
BASH_PLACES = ("bin/bash.exe", "usr/bin/bash.exe")


def windows_variables(outside: Mapping[str, str], hermes_root: Path, first: list[Path]) -> dict[str, str]:
    """`outside` is the user's environment, and `first` are the folders that lead the PATH."""
    bash = next((path for path in _bashes(outside, hermes_root) if path.is_file()), None)
    system = [Path(outside.get("SYSTEMROOT", "C:/Windows"), name) for name in SYSTEM_FOLDERS]
    # Bash's folder precedes System32, whose own bash.exe only starts WSL.
    folders = [*first, *([bash.parent] if bash else []), *system]
    path = ";".join(dict.fromkeys(map(str, folders)))
    return {"PATH": path} | ({"HERMES_GIT_BASH_PATH": str(bash)} if bash else {})


def _bashes(outside: Mapping[str, str], hermes_root: Path) -> Iterator[Path]:
    if chosen := outside.get("HERMES_GIT_BASH_PATH"):
        yield Path(chosen)
    for root in _git_installs(outside, hermes_root):
        yield from (root / place for place in BASH_PLACES)


def _git_installs(outside: Mapping[str, str], hermes_root: Path) -> Iterator[Path]:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        facts = json.loads((hermes_root / "tools/facts.json").read_bytes())
        yield hermes_root / "tools" / facts["packages"]["git"]["entry"]
    yield hermes_root / "git"
    for name, place in (("PROGRAMFILES", "Git"), ("PROGRAMFILES(X86)", "Git"), ("LOCALAPPDATA", "Programs/Git")):
        if name in outside:
            yield Path(outside[name], place)
    on_the_path = map(Path, outside.get("PATH", "").split(";"))
    yield from (folder.parent for folder in on_the_path if (folder / "git.exe").exists())
