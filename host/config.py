"""Reads the plain settings of a home's `config.yaml` where Hermes, and so a YAML library, may not be installed."""

import contextlib
import json
import re
from pathlib import Path
from typing import Any

ENTRY = re.compile(r"""^( *)["']?([\w.-]+)["']? *:(?:[ \t]+(.*?))??(?:[ \t]+#.*)?[ \t]*$""", re.MULTILINE)
WORDS = {"true": True, "false": False, "null": None, "~": None}


def plain_settings(home: Path) -> dict[str, Any]:
    """Nested maps of numbers, switches and short strings. Lists, anchors and texts of several lines are left out."""
    text = _text_in(home)
    with contextlib.suppress(ValueError, TypeError):
        return dict(json.loads(text))
    settings: dict[str, Any] = {}
    open_maps = [(-1, settings)]
    for indent, key, value in ENTRY.findall(text):
        while open_maps[-1][0] >= len(indent):
            open_maps.pop()
        inner: dict[str, Any] = {}
        open_maps[-1][1][key] = _value_of(value) if value else inner
        open_maps.append((len(indent), inner))
    return settings


def has_comments(home: Path) -> bool:
    return bool(re.search(r"(?m)(?:^|[ \t])#", _text_in(home)))


def _text_in(home: Path) -> str:
    try:
        return (home / "config.yaml").read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def _value_of(text: str) -> Any:
    if text.startswith("{"):
        pairs = (pair.partition(":") for pair in text.strip("{}").split(","))
        return {key.strip(" '\""): _value_of(value.strip()) for key, colon, value in pairs if colon}
    if re.fullmatch(r"-?[0-9][0-9_]{0,14}", text):
        return int(text.replace("_", ""))
    if re.fullmatch(r"[0-9]{0,9}\.[0-9]{1,9}", text):
        return float(text)
    return WORDS.get(text.lower(), text.strip("'\""))
