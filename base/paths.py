"""Compares paths as a model writes them, on any system."""

import re

WORD = re.compile(r"""[^\s'"`|;&<>(),=/\\]+""")  # of a command


def file_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def same_file(one: str, other: str) -> bool:
    """Either may be relative."""
    short, long = sorted(map(_parts, (one, other)), key=len)
    return bool(short) and long[-len(short) :] == short


def is_one_path(one: str, other: str) -> bool:
    """Whether they can name one file from one working folder. `a.csv` and `old/a.csv` cannot."""
    has_a_root = any(path.startswith(("/", "\\", "~")) or path[1:2] == ":" for path in (one, other))
    return same_file(one, other) if has_a_root else _parts(one) == _parts(other)


def _parts(path: str) -> list[str]:
    """An absolute path keeps its empty first part, so that it matches only from the root."""
    first, *rest = path.replace("\\", "/").split("/")
    start = [first] if path and first not in (".", "~") else []
    return start + [part for part in rest if part not in ("", ".")]
