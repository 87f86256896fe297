"""Looks for words in the files that a search leaves out, after it has found none elsewhere."""

import fnmatch
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from ....host.machine import Machine

MOST_FOLDERS, MOST_FILES, MOST_BYTES = 300, 300, 300_000
MOST_PATTERNS = 200
# Not the user's own work, or not ours to read.
LEFT_ALONE = re.compile(
    r"\.(?:git|hg|svn|hermes|cache|tox|nox|ssh|aws|gnupg|kube|docker|config|netrc|npmrc|pypirc|pgpass|\w+_cache)"
    r"|node_modules|site-packages|__pycache__|\.env.*|id_\w+|auth\.json|\.?venv"
    r"|.*(?:\.(?:pem|key|p12|pfx|env)|secret.*|credential.*|token.*|password.*|_history)",
    re.IGNORECASE,
)


def matches_in_skipped_files(machine: Machine, root: str, words: Sequence[str], glob: str) -> tuple[int, str]:
    """How many lines match, and the hidden or ignored folder or file that has the first of them."""
    count, first = 0, ""
    is_the_home = os.path.normpath(root) in ("~", "/", os.path.expanduser("~"))  # noqa: PTH111
    if is_the_home or ".hermes" in machine.entries(root) or not machine.runs_tools_here():
        return count, first
    for path, place in islice(_skipped(machine, root, glob or "*"), MOST_FILES):
        text = machine.read(path, MOST_BYTES) or ""
        if any(word in text for word in words) and "\0" not in text:
            count += sum(any(word in line for word in words) for line in text.split("\n"))
            first = first or place
    return count, first


def _skipped(machine: Machine, root: str, glob: str) -> Iterator[tuple[str, str]]:
    """Each file with the name for which it is skipped. A file taken for ignored by mistake has no match anyway."""
    waiting = deque([(root.rstrip("/") or root, "", _ignored_in(machine, "."))])
    for _ in range(MOST_FOLDERS):
        if not waiting:
            return
        folder, place, ignored = waiting.popleft()
        entries = machine.entries(folder)
        ignored = [*ignored, *_ignored_in(machine, folder)] if ".gitignore" in entries and not place else ignored
        for name, is_folder in sorted(entries.items()):
            if LEFT_ALONE.fullmatch(name) or name == ".gitignore":
                continue
            is_skipped = name.startswith(".") or any(fnmatch.fnmatchcase(name, pattern) for pattern in ignored)
            path, its_place = f"{folder}/{name}", place or name * is_skipped
            if is_folder:
                waiting.append((path, its_place, [] if its_place else ignored))
            elif its_place and fnmatch.fnmatchcase(name, glob):
                yield path, its_place


def _ignored_in(machine: Machine, folder: str) -> list[str]:
    lines = map(str.strip, (machine.read(f"{folder}/.gitignore", MOST_BYTES) or "").split("\n"))
    patterns = (line.removesuffix("/**").removesuffix("/*").rstrip("/") for line in lines if line[:1] not in "#!")
    return [pattern.rpartition("/")[2] for pattern in islice(patterns, MOST_PATTERNS)]
