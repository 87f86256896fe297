"""Stores each large value of a set of recordings once, under its hash.

In packed form, `"#hash"` refers to a stored value, `{"$dye": pieces}` is folded text, `{"$list": chunks}` is a long
list, `{"$with": part, ...}` is an object that shares `part` with others, and `{"$items": pairs}` is an object whose
own keys start with `$`.
"""

import hashlib
import json
import re
from typing import Any

from .folding import fold, unfold

REFERENCE = re.compile(r"#[0-9a-f]{8}")
WORTH_SHARING = 72  # characters of JSON
CHUNK = 6  # successive requests repeat a conversation's start, and so share its chunks


compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


def reference_to(packed: Any) -> str:
    return "#" + hashlib.sha256(compact(packed).encode(errors="surrogatepass")).hexdigest()[:8]


class Packer:
    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self._strings: dict[str, Any] = {}
        self._objects: dict[str, Any] = {}

    def pack(self, value: Any) -> Any:
        if isinstance(value, str):
            if value not in self._strings:
                self._strings[value] = self._pack_text(value)
            return self._strings[value]
        if isinstance(value, list | tuple):
            if len(value) <= 2 * CHUNK:
                return self._share([self.pack(item) for item in value])
            size = CHUNK if len(value) <= 2 * CHUNK**2 else CHUNK**2
            return self._share({"$list": [self.pack(value[at : at + size]) for at in range(0, len(value), size)]})
        if isinstance(value, dict):
            key = compact(value) if "hooks" in value else ""  # most cases of a build have the same frame
            if not key or key not in self._objects:
                self._objects[key] = self._share(self._pack_object(value))
            return self._objects[key]
        return value

    def _pack_text(self, text: str) -> Any:
        if REFERENCE.fullmatch(text):
            return self._store(text)
        pieces = fold(text) if len(text) > WORTH_SHARING else ()
        if all(isinstance(piece, str) for piece in pieces):
            return self._share(text)
        return self._share({"$dye": [self._pack_piece(piece) for piece in pieces]})

    def _pack_piece(self, piece: Any) -> Any:
        if isinstance(piece, list):
            return [piece[0], self._pack_piece(piece[1])]
        return self._store(piece) if REFERENCE.fullmatch(piece) else self._share(piece)

    def _pack_object(self, value: dict[str, Any]) -> dict[str, Any]:
        packed = {key: self.pack(item) for key, item in value.items()}
        if any(key.startswith("$") for key in packed):
            return {"$items": [list(pair) for pair in sorted(packed.items())]}
        plain = {key: item for key, item in packed.items() if _is_plain(item)}
        if len(plain) == len(packed) or len(compact(plain)) <= WORTH_SHARING:
            return packed
        return {"$with": self._store(plain)} | {key: item for key, item in packed.items() if key not in plain}

    def _share(self, packed: Any) -> Any:
        return self._store(packed) if len(compact(packed)) > WORTH_SHARING else packed

    def _store(self, packed: Any) -> str:
        reference = reference_to(packed)
        if self.values.setdefault(reference, packed) != packed:
            raise ValueError(f"two values hash to {reference}")
        return reference


def _is_plain(packed: Any) -> bool:
    """Short words, such as a model's name, which stay the same from one hook to the next."""
    return isinstance(packed, str) and not packed.startswith(("#", "@", "call_"))


class Unpacker:
    """Equal values come back as one object, so nothing unpacked may be changed."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values
        self._unpacked: dict[str, Any] = {}

    def unpack(self, packed: Any) -> Any:
        if isinstance(packed, str):
            return self._follow(packed) if REFERENCE.fullmatch(packed) else packed
        if isinstance(packed, list):
            return [self.unpack(item) for item in packed]
        if not isinstance(packed, dict):
            return packed
        if "$dye" in packed:
            return unfold(self.unpack(packed["$dye"]))
        if "$list" in packed:
            return [item for chunk in self.unpack(packed["$list"]) for item in chunk]
        if "$items" in packed:
            return {key: self.unpack(item) for key, item in packed["$items"]}
        own = {key: self.unpack(item) for key, item in packed.items()}
        return dict(sorted((own.pop("$with", {}) | own).items()))

    def _follow(self, reference: str) -> Any:
        if reference not in self._unpacked:
            value = self._values[reference]
            self._unpacked[reference] = value if isinstance(value, str) else self.unpack(value)
        return self._unpacked[reference]
