"""One skill, with all of its files."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import CuratorError

MAIN = "SKILL.md"
LARGEST_TEXT, MOST_BYTES, MOST_FILES = 2_000_000, 200_000_000, 5_000
LEFTOVERS = {"__pycache__", ".DS_Store", "Thumbs.db", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n|)---[ \t]*(?:\n|\Z)", re.DOTALL)


class File(NamedTuple):
    digest: str
    text: str | None  # None for a binary, a very large file or a link
    is_executable: bool = False
    is_a_link: bool = False


@dataclass(eq=False)
class Skill:
    name: str
    folder: Path
    files: dict[str, File]
    protected: str = ""  # why it may never be absorbed
    unavailable: str = ""  # why it may never absorb another
    is_the_users: bool = True
    uses: int = 0

    @cached_property
    def digest(self) -> str:
        listing = sorted((path, file.digest, file.is_executable) for path, file in self.files.items())
        return hashlib.sha256(repr(listing).encode()).hexdigest()

    @property
    def text(self) -> str:
        return self.files[MAIN].text or ""

    @property
    def prose(self) -> dict[str, str]:
        return {path: file.text for path, file in self.files.items() if path.lower().endswith(".md") and file.text}


def split_front_matter(text: str) -> tuple[str, str]:
    """The body keeps its line numbers."""
    found = FRONT_MATTER.match(text)
    return (found[1], "\n" * found[0].count("\n") + text[found.end() :]) if found else ("", text)


def field_of(text: str, name: str) -> str:
    found = re.search(rf"(?m)^{name}[ \t]*:(.*(?:\n[ \t-].*)*)", split_front_matter(text)[0])
    return " ".join(re.sub(r"\s#.*", "", found[1]).split()).lstrip(">|-+ ").strip("'\"") if found else ""


def file_of(content: bytes, *, is_executable: bool = False) -> File:
    try:
        text = (
            content.decode("utf-8-sig").replace("\r\n", "\n")
            if len(content) <= LARGEST_TEXT and b"\0" not in content
            else None
        )
    except UnicodeDecodeError:
        text = None
    return File(hashlib.sha256(content).hexdigest(), text, is_executable)


def read_skill(folder: Path) -> Skill:
    files, size = {}, 0
    for path in _paths_in(folder):
        relative = path.relative_to(folder).as_posix()
        if path.is_symlink() and relative != MAIN:
            files[relative] = File(f"link to {path.resolve()}", None, is_a_link=True)
            continue
        if not path.is_file():
            raise CuratorError(f"{relative} is no ordinary file")
        facts = path.stat()
        if (size := size + facts.st_size) > MOST_BYTES or len(files) >= MOST_FILES:
            raise CuratorError(f"it has over {MOST_BYTES // 10**6} MB or {MOST_FILES:,} files")
        files[relative] = file_of(path.read_bytes(), is_executable=bool(facts.st_mode & 0o100))
    if MAIN not in files or (text := files[MAIN].text) is None:
        raise CuratorError(f"its {MAIN} is not UTF-8 text of under {LARGEST_TEXT // 10**6} MB")
    if not FRONT_MATTER.match(text):
        raise CuratorError(f"its {MAIN} does not begin with front matter between two lines of ---")
    return Skill(field_of(text, "name") or folder.name, folder, files)


def _paths_in(folder: Path) -> Iterator[Path]:
    with os.scandir(folder) as listing:
        entries = sorted(
            (each.name, each.is_dir(follow_symlinks=False)) for each in listing if each.name not in LEFTOVERS
        )
    for name, is_folder in entries:
        yield from _paths_in(folder / name) if is_folder else [folder / name]
