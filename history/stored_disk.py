"""What the rules may know of the machine while they read stored history."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from ..host.config import plain_settings
from ..host.machine import Disk
from .stored import StoredSession


class StoredDisk(Disk):
    def __init__(self, home: Path | None) -> None:
        super().__init__()
        self._home = str(home.resolve()) if home else ""
        self._config = plain_settings(home) if home else {}
        self.as_of = math.inf  # a file that has changed since says nothing about the session
        self._working_folder, self._began = "", 0.0
        self._listed: dict[str, Mapping[str, bool]] = {}

    def enter(self, session: StoredSession, folders: Sequence[Path]) -> None:
        self.start_from(*([Path(session.cwd)] if session.cwd else []), *folders)
        self._working_folder, self._began = session.cwd, session.started_at

    def config(self) -> Mapping[str, Any]:
        return self._config

    def home(self) -> str:
        return self._home

    def entries(self, folder: str) -> Mapping[str, bool]:
        """Only what was there before the session began, under the folder that it is known to have worked in."""
        path = os.path.join(self._working_folder, os.path.expanduser(folder))  # noqa: PTH111, PTH118
        if not Path(path).is_absolute():
            return {}
        if path not in self._listed:
            self._listed[path] = super().entries(path)
        return {
            name: is_folder
            for name, is_folder in self._listed[path].items()
            if is_folder or self.changed_at(f"{path}/{name}") <= self._began
        }

    def locate(self, path: str) -> Path | None:
        """Most files that old calls named have gone, and an absolute path need not be tried from each folder."""
        given = Path(path)
        return None if given.is_absolute() and not os.path.isfile(given) else super().locate(path)  # noqa: PTH113

    def open(self, path: str) -> BinaryIO | None:
        return super().open(path) if self.as_of == math.inf or self.changed_at(path) <= self.as_of else None
