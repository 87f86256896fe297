"""The little that a detector may learn from outside the hooks: a setting, or a file that a call named."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from .values import mapping


class Machine:
    """Knows nothing. Relative paths are taken from the working folder."""

    def config(self) -> Mapping[str, Any]:
        return {}

    def home(self) -> str:
        """The Hermes home, or nothing."""
        return ""

    def open(self, path: str) -> BinaryIO | None:
        return None

    def setting(self, key: str) -> Any:
        value: Any = self.config()
        for part in key.split("."):
            value = mapping(value).get(part)
        return value

    def read(self, path: str, most: int) -> str | None:
        """Up to `most` bytes of a file, as text."""
        file = self.open(path)
        if file is None:
            return None
        with file:
            try:
                return file.read(most).decode(errors="replace")
            except OSError:
                return None


class Disk(Machine):
    def __init__(self, *folders: Path) -> None:
        self._folders = folders

    def start_from(self, *folders: Path) -> None:
        self._folders = folders

    def folders(self) -> tuple[Path, ...]:
        """Where a relative path may start from, likeliest first."""
        return self._folders

    def open(self, path: str) -> BinaryIO | None:
        for folder in self.folders():
            try:
                candidate = folder / Path(path).expanduser()
                if stat.S_ISREG(candidate.stat().st_mode):
                    # Not blocking, in case a named pipe has taken the file's place since.
                    flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
                    return os.fdopen(os.open(candidate, flags), "rb")
            except (OSError, ValueError, RuntimeError):
                continue
        return None
