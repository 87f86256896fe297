"""Chooses the files and settings of a user's that shape the prompt. Nothing else is copied, and so no credential."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ...base.errors import OffcutsError
from ...base.values import value_at
from ...detectors.parsing.rules_files import MEMORIES, NAMES, SOUL
from ...host.config import plain_settings

CAPS_OF_RESULTS = ("tool_output.max_bytes", "web.extract_char_limit")
SETTINGS = (
    "context_file_max_chars", "model.context_length", "model.max_tokens", "compression.enabled",
    "compression.threshold", *CAPS_OF_RESULTS,
    "memory.memory_enabled", "memory.user_profile_enabled", "memory.memory_char_limit", "memory.user_char_limit",
)  # fmt: skip
FOUND_IN_A_PARENT = (".hermes.md", "HERMES.md")
IN_A_SUBFOLDER = ("AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules")
NOT_THE_PROJECTS = {"node_modules", "venv", "site-packages", "vendor", "target", "dist", "build", "__pycache__"}
SKILL_NAME = re.compile(rb"""(?m)^name:[ \t]*["']?([^\r\n"']{1,200})""")
MOST_FOLDERS, MOST_SUBFOLDERS, MOST_SKILLS = 5_000, 20, 2_000


class Raw(NamedTuple):
    """A file just as it was saved, in whatever encoding."""

    saved: bytes

    def content(self) -> bytes:
        return self.saved


class Copies:
    """Each maps a file's place in the sandbox to the user's own."""

    MOST_BYTES = 2_000_000

    def __init__(self, folder: Path, home: Path | None, window: int | None = None) -> None:
        nested = list(islice(_in_subfolders(folder), MOST_SUBFOLDERS))
        own = [*(folder / name for name in NAMES), *sorted(folder.glob(".cursor/rules/*.mdc")), *nested]
        self.project = _inherited(folder) | {
            path.relative_to(folder).as_posix(): path for path in own if path.is_file()
        }
        self.subfolders = sorted({path.parent.relative_to(folder).as_posix() for path in nested})
        self.profile: dict[str, Path] = {}
        self.skills: dict[str, Path] = {}  # the user's own, by name
        self.settings: dict[str, Any] = {"model.context_length": window} if window else {}
        self.config_file = (home or folder) / "config.yaml"
        if home:
            self._add_profile(home)

    def contents(self, files: Mapping[str, Path]) -> dict[str, Raw]:
        return {name: Raw(_read(path)) for name, path in files.items()}

    def _add_profile(self, home: Path) -> None:
        manifest = home / "skills/.bundled_manifest"
        bundled = {line.partition(b":")[0] for line in _read(manifest).split()} if manifest.is_file() else set()
        for path in islice(filter(Path.is_file, home.glob("skills/**/SKILL.md")), MOST_SKILLS):
            name = found[1].strip() if (found := SKILL_NAME.search(_read(path))) else os.fsencode(path.parent.name)
            if name not in bundled:
                self.skills[name.decode(errors="replace")] = path
        paths = [home / SOUL, *(home / "memories" / name for name in MEMORIES), *self.skills.values()]
        self.profile = {path.relative_to(home).as_posix(): path for path in paths if path.is_file()}
        values = {key: value_at(plain_settings(home), key) for key in SETTINGS}
        self.settings = {key: value for key, value in values.items() if isinstance(value, int | float)} | self.settings


def _inherited(folder: Path) -> dict[str, Path]:
    """Hermes looks for these up to the root of the repository."""
    upwards = [folder.resolve(), *folder.resolve().parents]
    root = next((at for at, each in enumerate(upwards) if (each / ".git").exists()), 0)
    found = (each / name for each in upwards[: root + 1] for name in FOUND_IN_A_PARENT if (each / name).is_file())
    return {path.name: path for path in islice(found, 1)}


def _in_subfolders(folder: Path) -> Iterator[Path]:
    for place, folders, names in islice(os.walk(folder), MOST_FOLDERS):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in NOT_THE_PROJECTS)
        if Path(place) != folder:
            yield from islice((Path(place, name) for name in IN_A_SUBFOLDER if name in names), 1)


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > Copies.MOST_BYTES:
            raise OffcutsError(f"{path} is over {Copies.MOST_BYTES // 1_000_000} MB, far more than any prompt takes")
        return path.read_bytes()
    except OSError as error:
        raise OffcutsError(f"cannot read {path} ({error.strerror})") from error
