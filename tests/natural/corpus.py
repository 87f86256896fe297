"""Real text from this machine, by kind. Only files that came with Python, Hermes or the system are read.

Files, and places in them, are drawn by lot, each with a ticket of its own. So a seed's text stays the same when files
come or go or a log grows, unless that very text came or went.
"""

import functools
import hashlib
import itertools
import random
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

KINDS = ("source", "prose", "log", "table", "json", "cjk", "long lines", "colour", "crlf")
ENDINGS = {
    "source": (".py", ".js", ".sh", ".pl", ".h"),
    "prose": (".md", ".txt", ".rst", "METADATA", "copyright"),
    "log": (".log",),
    "table": (".csv", ".tab", ".tsv", "RECORD"),
    "json": (".json",),
}
CJK_NAME = re.compile(r"(?:^|[/_.-])(?:zh|ja|ko)(?:[/_.-])|cjkencodings/.*utf8")
SYSTEM = ("/usr/share/doc", "/usr/share/zoneinfo", "/var/log/dpkg.log", "/var/log/apt", "/var/log/alternatives.log")
SMALLEST, LARGEST = 1_000, 2_000_000
LONG_LINE = 600
BETWEEN_STARTS = 200
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff]")
COLOURED = (re.compile(r"\b\d+\b"), re.compile(r"\b[A-Za-z]{7,}\b"), re.compile(r"(?m)^.+$"))


class Corpus:
    def __init__(self, hermes: Path, *, whole_machine: bool = True) -> None:
        """A pinned Hermes's own files are the same on every machine."""
        others = [Path(sysconfig.get_path("stdlib")), *map(Path, SYSTEM)] if whole_machine else []
        # Named without the place, which differs from one machine to the next.
        self._files = {
            path: str(path.relative_to(place.parent)) for place in [*others, hermes] for path in _files_in(place)
        }

    @functools.cache  # noqa: B019
    def _of_kind(self, kind: str) -> list[Path]:
        if kind == "cjk":
            return [path for path in self._files if CJK_NAME.search(self._files[path])]
        endings = (".json", ".js", ".css", ".html", ".svg", ".md") if kind == "long lines" else ENDINGS[kind]
        return [path for path in self._files if path.name.endswith(endings)]

    def text(self, kind: str, chars: int, seed: str) -> str:
        """About so many characters: a stretch of one file, or of several in a row."""
        if kind in ("colour", "crlf"):
            chance = random.Random(seed)
            plain = self.text(chance.choice(("log", "source", "table")), chars, seed)
            return _coloured(plain, chance) if kind == "colour" else plain.replace("\n", "\r\n")
        text = ""
        # A machine without files of this kind gets source code in their place.
        for piece in itertools.chain(self._pieces(kind, seed), self._pieces("source", seed)):
            starts = range(0, max(len(piece) - chars, 1), BETWEEN_STARTS)
            start = piece.rfind("\n", 0, min(starts, key=functools.partial(_ticket, seed))) + 1
            text += piece[start : start + chars]
            if len(text) >= chars:
                break
        end = text.rfind("\n", chars // 2, chars) + 1
        return text[: end or chars]

    def _pieces(self, kind: str, seed: str) -> Iterator[str]:
        for path in sorted(self._of_kind(kind), key=lambda path: _ticket(seed, self._files[path])):
            try:
                text = path.read_text(encoding="utf-8")
            except (OSError, UnicodeError):
                continue
            fits = kind != "long lines" or max(map(len, text.split("\n"))) > LONG_LINE
            if fits and not CONTROL.search(text) and (kind != "cjk" or not text.isascii()):
                yield text


def _ticket(seed: str, entrant: object) -> bytes:
    return hashlib.blake2b(f"{seed} {entrant!r}".encode(), digest_size=8).digest()


def _files_in(place: Path) -> Iterator[Path]:
    for path in place.rglob("*") if place.is_dir() else [place]:
        if path.suffix != ".pyc" and path.is_file() and SMALLEST <= path.stat().st_size <= LARGEST:
            yield path


def _coloured(text: str, chance: random.Random) -> str:
    """As a compiler or `grep --color` would: numbers, words or lines, in all of the text or in one part."""
    lines = text.splitlines(keepends=True)
    first, last = chance.choice([(0, len(lines)), (0, len(lines) // 2), (len(lines) // 2, len(lines)), (0, 1)])
    painted = chance.choice(COLOURED).sub(
        f"\x1b[01;{chance.randrange(31, 37)}m\\g<0>\x1b[0m", "".join(lines[first:last])
    )
    return "".join([*lines[:first], painted, *lines[last:]])
