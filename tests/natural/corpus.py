"""Real text from this machine, by kind. Only files that came with Python, Hermes or the system are read."""

import functools
import itertools
import random
import re
import sysconfig
from collections.abc import Iterator, Sequence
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
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff]")
COLOURED = (re.compile(r"\b\d+\b"), re.compile(r"\b[A-Za-z]{7,}\b"), re.compile(r"(?m)^.+$"))


class Corpus:
    def __init__(self, hermes: Path, *, whole_machine: bool = True) -> None:
        """A pinned Hermes's own files are the same on every machine."""
        others = [Path(sysconfig.get_path("stdlib")), *map(Path, SYSTEM)] if whole_machine else []
        self._files = sorted(_files_in([*others, hermes]))

    @functools.cache  # noqa: B019
    def _of_kind(self, kind: str) -> list[Path]:
        if kind == "cjk":
            return [path for path in self._files if CJK_NAME.search(path.as_posix())]
        endings = (".json", ".js", ".css", ".html", ".svg", ".md") if kind == "long lines" else ENDINGS[kind]
        return [path for path in self._files if path.name.endswith(endings)]

    def text(self, kind: str, chars: int, chance: random.Random) -> str:
        """About so many characters: a stretch of one file, or of several in a row."""
        if kind in ("colour", "crlf"):
            plain = self.text(chance.choice(("log", "source", "table")), chars, chance)
            return _coloured(plain, chance) if kind == "colour" else plain.replace("\n", "\r\n")
        text = ""
        # A machine without files of this kind gets source code in their place.
        for piece in itertools.chain(self._pieces(kind, chance), self._pieces("source", chance)):
            start = piece.rfind("\n", 0, chance.randrange(max(len(piece) - chars, 1))) + 1
            text += piece[start : start + chars]
            if len(text) >= chars:
                break
        end = text.rfind("\n", chars // 2, chars) + 1
        return text[: end or chars]

    def _pieces(self, kind: str, chance: random.Random) -> Iterator[str]:
        files = self._of_kind(kind)
        for path in chance.choices(files, k=2_000) if files else ():
            try:
                text = path.read_text(encoding="utf-8")
            except (OSError, UnicodeError):
                continue
            fits = kind != "long lines" or max(map(len, text.split("\n"))) > LONG_LINE
            if fits and not CONTROL.search(text) and (kind != "cjk" or not text.isascii()):
                yield text


def _files_in(places: Sequence[Path]) -> Iterator[Path]:
    for place in places:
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
