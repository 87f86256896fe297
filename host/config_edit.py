"""Changes one number in the text of a YAML file, and leaves every other byte as it is."""

import re

from ..base.errors import OffcutsError

KEY = r"""^{indent}["']?{name}["']?[ \t]*:(?P<value>[^#\r\n]*?)(?=[ \t]+#|[ \t]*\r?$)"""
EMPTY = ("", "{}", "null", "~")
NEXT_AT_THE_TOP = re.compile(r"^[^\s#]", re.MULTILINE)
INDENT = re.compile(r"^( +)[^\s#]", re.MULTILINE)


def with_setting(text: str, key: str, value: int) -> str:
    """`key` is a name at the top, or a section and a name."""
    mark, text = "\ufeff" * text.startswith("\ufeff"), text.removeprefix("\ufeff")
    section, _, name = key.rpartition(".")
    newline = "\r\n" if "\r\n" in text else "\n"
    ended = text if not text or text.endswith("\n") else text + newline
    if not section:
        found = _last(name, "", text, 0, len(text))
        return mark + (_replaced(text, found, f" {value}") if found else f"{ended}{name}: {value}{newline}")
    if not (heading := _last(section, "", ended, 0, len(ended))):
        return f"{mark}{ended}{section}:{newline}  {name}: {value}{newline}"
    if heading["value"].strip() not in EMPTY:
        raise OffcutsError(f"`{section}` is written on one line or refers to another part, so set {key} by hand")
    start = ended.index("\n", heading.end()) + 1
    end = following.start() if (following := NEXT_AT_THE_TOP.search(ended, start)) else len(ended)
    indent = first[1] if (first := INDENT.search(ended, start, end)) else "  "
    if found := _last(name, indent, ended, start, end):
        return mark + _replaced(ended, found, f" {value}")
    return mark + _replaced(f"{ended[:start]}{indent}{name}: {value}{newline}{ended[start:]}", heading, "")


def _last(name: str, indent: str, text: str, start: int, end: int) -> re.Match[str] | None:
    """Of a key that is there twice, YAML takes the last."""
    pattern = re.compile(KEY.format(indent=indent, name=re.escape(name)), re.MULTILINE)
    return next(reversed(list(pattern.finditer(text, start, end))), None)


def _replaced(text: str, found: re.Match[str], value: str) -> str:
    return text[: found.start("value")] + value + text[found.end("value") :]
