"""Reads values out of payloads that may hold anything."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

NUMBER = r"[0-9][0-9,]{0,14}"  # as Hermes prints one, with or without commas
NUMERIC = (int, float, str)

# What `raw_decode` calls. Every result and every call passes here, and the wrapper costs as much as a small value.
scan_json = json.JSONDecoder(strict=False).scan_once  # type: ignore[attr-defined]


def number(printed: str) -> int:
    return int(printed.replace(",", ""))


def whole_number(value: Any) -> int | None:
    """Models send `"50"` and `50.0` as often as `50`, and Hermes accepts them all."""
    if type(value) not in NUMERIC:
        return None
    try:
        found = int(value)
    except (ValueError, OverflowError):
        return None
    return found if abs(found) < 10**15 else None


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def field_of(value: Any, name: str) -> Any:
    """Of an object, or of the mapping that it was recorded as."""
    return value.get(name) if isinstance(value, dict) else getattr(value, name, None)


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def leading_object(text: str) -> Mapping[str, Any]:
    """The JSON object that `text` starts with. Hermes appends hints, warnings and rules files after it."""
    try:
        found: Mapping[str, Any] = scan_json(text, 0)[0] if text[:1] == "{" else {}
    except (ValueError, StopIteration, RecursionError):
        return {}
    return found


def text_in(content: Any) -> str:
    """The text of a message's content, which is a string or a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(text for part in items(content) if (text := string(part) or string(mapping(part).get("text"))))


def strings_in(value: Any) -> Iterator[str]:
    """At any depth, in order."""
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), str):
            yield value
        elif isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)


def rounded_up(size: int) -> int:
    """A setting's value with a little room above `size`."""
    return (size + 500) // 1000 * 1000 + 1000


def value_at(settings: Mapping[str, Any], key: str) -> Any:
    """`key` has dots between its parts."""
    value: Any = settings
    for part in key.split("."):
        value = mapping(value).get(part)
    return value
