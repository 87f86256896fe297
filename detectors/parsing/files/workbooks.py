"""Counts what a workbook holds."""

import posixpath

from ....base.values import whole_number
from .office import Package, Unreadable

MOST_SHEETS, MOST_REMEMBERED = 500, 16


class Sheet:
    def __init__(self, hidden: bool) -> None:
        self.hidden = hidden
        self.lines: list[int] = []  # how many lines of text each row makes; 0 if it is empty
        self.columns = 0
        self.whole = True  # False if counting stopped early


_counted: dict[int, list[Sheet]] = {}


def read_sheets(package: Package) -> list[Sheet]:
    """A model reads a long workbook page by page, so the last few are remembered."""
    sheets = _counted.get(package.identity) or _count_sheets(package)
    if len(_counted) >= MOST_REMEMBERED:
        _counted.clear()
    _counted[package.identity] = sheets
    return sheets


def _count_sheets(package: Package) -> list[Sheet]:
    entries = _elements(package, "xl/workbook.xml", "sheet")
    relations = _elements(package, "xl/_rels/workbook.xml.rels", "Relationship")
    targets = {relation.get("Id"): relation.get("Target", "").lstrip("/") for relation in relations}
    if len(entries) > MOST_SHEETS:
        raise Unreadable
    shared = _shared_string_lines(package)
    sheets = []
    for done, entry in enumerate(entries):
        target = targets.get(next((value for key, value in entry.items() if key.endswith(":id")), None), "")
        part = posixpath.normpath(target if target.startswith("xl/") else f"xl/{target}")
        if part in package.names:
            counter = _Counter(Sheet(entry.get("state", "visible") != "visible"), shared)
            share = 1 / (len(entries) - done)
            counter.sheet.whole = package.parse(part, counter.start, counter.end, counter.text, share)
            sheets.append(counter.sheet)
    return sheets


def _elements(package: Package, part: str, wanted: str) -> list[dict[str, str]]:
    found: list[dict[str, str]] = []
    package.parse(part, lambda tag, attributes: found.append(attributes) if tag == wanted else None, share=0.1)
    return found


def _shared_string_lines(package: Package) -> list[int]:
    counter = _Counter(Sheet(hidden=False), [], row_tag="si")
    if "xl/sharedStrings.xml" in package.names:
        package.parse("xl/sharedStrings.xml", counter.start, counter.end, counter.text, share=0.5)
    return counter.sheet.lines


class _Counter:
    def __init__(self, sheet: Sheet, shared: list[int], row_tag: str = "row") -> None:
        self.sheet, self._shared, self._row_tag = sheet, shared, row_tag
        self._lines = self._column = 0
        self._is_shared = self._in_value = False
        self._value = ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "c":
            self._column = _column_number(attributes.get("r", "")) or self._column + 1
            self._is_shared = attributes.get("t") == "s"
        elif tag in ("v", "t"):
            self._in_value, self._value = True, ""

    def text(self, text: str) -> None:
        if self._in_value:
            self._value += text

    def end(self, tag: str) -> None:
        if self._in_value:
            self._in_value = False
            if lines := self._lines_of_value():
                self._lines = max(self._lines, 1) + lines - 1
                self.sheet.columns = max(self.sheet.columns, self._column)
        elif tag == self._row_tag:
            self.sheet.lines.append(self._lines)
            self._lines = self._column = 0

    def _lines_of_value(self) -> int:
        if self._is_shared:
            index = whole_number(self._value)
            return self._shared[index] if index is not None and 0 <= index < len(self._shared) else 1
        return len(f"{self._value}.".splitlines()) if self._value.strip() else 0


def _column_number(reference: str) -> int:
    column = 0
    for letter in reference.rstrip("0123456789")[:3]:
        column = 26 * column + ord(letter) - ord("A") + 1
    return column
