"""What the rules may know of the machine while they read stored history."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from ..host.config import plain_settings
from ..host.machine import Disk


class StoredDisk(Disk):
    def __init__(self, home: Path | None) -> None:
        super().__init__()
        self._home = str(home.resolve()) if home else ""
        self._config = plain_settings(home) if home else {}
        self.as_of = math.inf  # a file that has changed since says nothing about the session

    def config(self) -> Mapping[str, Any]:
        return self._config

    def home(self) -> str:
        return self._home

    def entries(self, folder: str) -> Mapping[str, bool]:
        """What a folder holds today is no evidence of what a search skipped."""
        return {}

    def open(self, path: str) -> BinaryIO | None:
        return super().open(path) if self.as_of == math.inf or self.changed_at(path) <= self.as_of else None
