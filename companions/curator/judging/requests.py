"""Fits a pair into requests: whole, or else one skill whole and the other in chunks. No text is ever cut short."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..skills.package import Skill

MOST_BYTES, MOST_TOKENS = 160_000, 24_000
LEAST_CHUNK, OVERLAP, LABEL_BYTES = 1_000, 200, 600
TOKEN = re.compile(r"[A-Za-z]{1,4}|\S")
SECTION = re.compile(r"(?m)^(?=#{1,6} )")


class Request(NamedTuple):
    sides: str
    state: dict[str, Any]


def _load(state: object) -> float:
    """Above 1 it does not fit. Bytes catch spaces and escapes, and tokens catch dense code."""
    size = len(text := json.dumps(state))
    return size / MOST_BYTES if size > MOST_BYTES else max(size / MOST_BYTES, len(TOKEN.findall(text)) / MOST_TOKENS)


def requests_for(a: Skill, b: Skill, redact: Callable[[str], str]) -> list[Request]:
    whole = {side: _package(skill, redact) for side, skill in (("a", a), ("b", b))}
    if _load(whole) <= 1:
        return [Request("ab", whole)]
    found = []
    for side, other in ("ab", "ba"):
        room = 1 - _load(whole[other]) - LABEL_BYTES / MOST_TOKENS
        if room * MOST_TOKENS < LEAST_CHUNK:
            continue
        chunks = [(path, text) for path, content in whole[side]["files"].items() for text in _chunks(content, room)]
        for number, (path, text) in enumerate(chunks, 1):
            part = {"name": whole[side]["name"], "chunk": number, "chunks": len(chunks), "files": {path: text}}
            found.append(Request(side, {side: part, other: whole[other]}))
    return found


def _package(skill: Skill, redact: Callable[[str], str]) -> dict[str, Any]:
    def content(path: str, text: str | None) -> str:
        return (
            "(not sent)"
            if text is None or path.rpartition("/")[2].startswith(".") or path.endswith((".pem", ".key"))
            else redact(text)
        )

    return {
        "name": redact(skill.name),
        "files": {redact(path): content(path, file.text) for path, file in skill.files.items()},
    }


def _chunks(text: str, room: float) -> Iterator[str]:
    chunk, used = "", 0.0
    for piece in (piece for section in SECTION.split(text) for piece in _pieces(section, room)):
        if used + (load := _load(piece)) > room and chunk:
            yield chunk
            chunk, used = "", 0.0
        chunk, used = chunk + piece, used + load
    yield chunk


def _pieces(text: str, room: float) -> Iterator[str]:
    if _load(text) <= room:
        yield text
        return
    middle = len(text) // 2
    yield from _pieces(text[: middle + min(OVERLAP, middle // 4)], room)
    yield from _pieces(text[middle:], room)
