"""Reads the values of a JSON or JSON Lines stream, one after another."""

import io
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ...base.errors import OffcutsError

MOST_DOCUMENT_CHARS = 500_000_000  # for one JSON value, which has to be held whole
EXPECTED = "expected a state.db, or chat messages as JSON or JSON Lines"
EXPORTS_FOR_PEOPLE = {"---": "Markdown", "<!doctype html": "HTML"}
FENCE = re.compile(r"```\w*\s*")  # around what was copied out of a chat or a bug report

_decode = json.JSONDecoder(strict=False).raw_decode


def json_values(stream: io.BufferedReader, name: Path, is_record: Callable[[Any], bool]) -> Iterator[Any]:
    """The top-level values, with a list's items in its place, and None for each that cannot be read."""
    file = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="replace")
    lines = itertools.filterfalse(FENCE.fullmatch, iter(lambda: file.readline(MOST_DOCUMENT_CHARS), ""))
    opening = list(itertools.islice(filter(str.strip, lines), 2))
    if not opening:
        raise OffcutsError(f"{name} is empty; {EXPECTED}")
    # Two lines are tried, so that one bad row at the top does not hide that the rest is JSON Lines.
    records = (is_record(value) or (value and isinstance(value, list)) for value in map(_parse, opening))
    if opening[0].strip() not in ("[", "{") and any(records):
        values: Iterator[Any] = map(_parse, filter(str.strip, itertools.chain(opening, lines)))
    elif opening[0].lstrip().startswith(("[", "{")):
        values = _documents(_joined(itertools.chain(opening, lines), name), name)
    else:
        raise OffcutsError(f"{name} is not JSON; {_advice_for(opening[0])}")
    for value in values:
        yield from value if isinstance(value, list) else [value]


def _advice_for(first_line: str) -> str:
    for start, kind in EXPORTS_FOR_PEOPLE.items():
        if first_line.lower().startswith(start):
            return f"an export as {kind} cannot be checked, so use `hermes sessions export --format jsonl`"
    return EXPECTED


def _parse(line: str) -> Any:
    try:
        return json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return None


def _joined(lines: Iterable[str], name: Path) -> str:
    # Not `read(most)`, which sets aside room for that many characters however few there are.
    kept, size = [], 0
    for line in lines:
        if (size := size + len(line)) > MOST_DOCUMENT_CHARS:
            raise OffcutsError(f"{name} is over {MOST_DOCUMENT_CHARS:,} characters; save it as JSON Lines")
        kept.append(line)
    return "".join(kept)


def _documents(text: str, name: Path) -> Iterator[Any]:
    """JSON values one after another, however they are indented."""
    at, is_first = 0, True
    while (at := _past_spaces(text, at)) < len(text):
        try:
            value, at = _decode(text, at)
        except (ValueError, RecursionError) as error:
            if not is_first:
                yield None
                return
            cause = "is nested too deeply" if isinstance(error, RecursionError) else f"is not JSON ({error})"
            raise OffcutsError(f"{name} {cause}; {EXPECTED}") from error
        is_first = False
        yield value


def _past_spaces(text: str, at: int) -> int:
    while at < len(text) and text[at].isspace():
        at += 1
    return at
