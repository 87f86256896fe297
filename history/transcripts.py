"""Reads a JSON or JSON Lines transcript, or a `hermes sessions export` file."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from ..detectors.errors import OffcutsError
from ..detectors.values import mapping, string, text_in
from .lineages import Record, is_selected, lineages, session_of
from .shapes import chat_messages, is_message
from .stored import UNREADABLE, Reading, Selection, StoredSession

MOST_DOCUMENT_CHARS = 500_000_000  # for one JSON value, which has to be held whole
EXPECTED = "expected a state.db, or chat messages as JSON or JSON Lines"

_decode = json.JSONDecoder(strict=False).raw_decode


def read_transcript(path: Path, selection: Selection, reading: Reading) -> Iterator[StoredSession]:
    linked: list[Record] = []  # an export lists the sessions of a lineage in any order
    try:
        with path.open(encoding=_encoding_of(path), errors="replace") as file:
            for holds_session, values in itertools.groupby(_values(file, path, reading), _holds_session):
                for record in map(_record, values) if holds_session else [{"messages": values}]:
                    if record.get("id") and (
                        record.get("parent_session_id") or record.get("end_reason") == "compression"
                    ):
                        linked.append(record)
                    else:
                        yield from _selected([record], selection, reading)
    except OSError as error:
        raise OffcutsError(f"cannot read {path} ({error.strerror}); check the path and its permissions") from error
    for lineage in lineages(linked):
        yield from _selected(lineage, selection, reading)
    if not reading.rows and not selection.session:
        raise OffcutsError(f"{path} holds no message; {EXPECTED}")


def _selected(lineage: list[Record], selection: Selection, reading: Reading) -> Iterator[StoredSession]:
    if is_selected(lineage, selection):
        parts = (chat_messages(_messages_of(record), reading) for record in lineage)
        yield session_of(lineage, parts, selection.since)


def _encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(4)
    return json.detect_encoding(start)


def _values(file: TextIO, path: Path, reading: Reading) -> Iterator[Any]:
    """The file's top-level values, with a list's items in its place."""
    lines = (line for line in iter(lambda: file.readline(MOST_DOCUMENT_CHARS), "") if line.strip())
    opening = list(itertools.islice(lines, 2))
    if not opening:
        raise OffcutsError(f"{path} is empty; {EXPECTED}")
    # Two lines are tried, so that one bad row at the top does not hide that the rest is JSON Lines.
    if opening[0].strip() not in ("[", "{") and any(_is_record(_parse(line)) for line in opening):
        values: Iterator[Any] = map(_parse, itertools.chain(opening, lines))
    else:
        values = _documents("".join(opening) + file.read(MOST_DOCUMENT_CHARS), path, reading)
    for value in values:
        yield from value if isinstance(value, list) else [value]


def _parse(line: str) -> Any:
    try:
        return json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return None


def _is_record(value: Any) -> bool:
    return is_message(value) or _holds_session(value) or (isinstance(value, list) and bool(value))


def _documents(text: str, path: Path, reading: Reading) -> Iterator[Any]:
    """JSON values one after another, however they are indented."""
    at = 0
    while (at := _past_spaces(text, at)) < len(text):
        try:
            value, at = _decode(text, at)
        except (ValueError, RecursionError) as error:
            if reading.rows:
                reading.skipped[UNREADABLE] += 1
                return
            cause = "is nested too deeply" if isinstance(error, RecursionError) else f"is not JSON ({error})"
            raise OffcutsError(f"{path} {cause}; {EXPECTED}") from error
        yield value


def _past_spaces(text: str, at: int) -> int:
    while at < len(text) and text[at].isspace():
        at += 1
    return at


def _messages_of(value: Any) -> Any:
    return mapping(value).get("messages", mapping(value).get("input"))


def _holds_session(value: Any) -> bool:
    return not is_message(value) and isinstance(_messages_of(value), list)


def _record(value: dict[str, Any]) -> Record:
    prompt = text_in(value.get("system_prompt") or value.get("system") or value.get("instructions"))
    session_id = string(value.get("session_id") or value.get("id"))
    return value | {"id": session_id, "system_prompt_bytes": len(prompt.encode(errors="replace"))}
