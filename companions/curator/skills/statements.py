"""Reduces Markdown to what it says: sentences, rows and blocks of code, each in its context."""

import functools
import re
import textwrap
from typing import NamedTuple

from .package import split_front_matter

FENCE = re.compile(r"( *)(?:(?:[-*+]|[0-9]{1,9}[.)]) +)?(`{3,}(?!.*`)|~{3,}|<!--)")
HEADING = re.compile(r" {0,3}(#{1,6}) +(.*)")
UNDERLINE, RULE = re.compile(r" {0,3}(={3,}|-{3,}) *$"), re.compile(r"(?=.*[-*_].*[-*_].*[-*_])[-*_|: ]+$")
ITEM = re.compile(r"( *)(?:[-*+•]|[0-9]{1,9}[.)]) +")
CODE_SPAN = re.compile(r"(`+[^`]+`+)")
EMPHASIS = re.compile(r"(?<![\w*/.\\])(\*\*|\*|_)(?=[^\W_]|\0)([^*/]{0,400}?[^\s*_/])\1(?![\w*/])")
SENTENCE_END = re.compile(r"(?<=[^\W\d][.!?]) (?=[^a-z])|(?<=[。！？]) ?")
NEGATING = re.compile(
    r"(?i)\b(?:never|not|no|cannot|avoid|without|except|unless|deprecated|obsolete|wrong|forbidden|disable|\w+n['’]t)\b"
)
QUALIFYING = re.compile(rf"{NEGATING.pattern}|\b(?:only|following|these|below|bad|old)\b")


class Statement(NamedTuple):
    context: tuple[str, ...]
    text: str
    line: int
    is_a_heading: bool = False


def plain(text: str) -> str:
    """Without emphasis or spare spaces. What is in backticks stays as it is."""
    parts = CODE_SPAN.split(text.strip())
    prose = " ".join(EMPHASIS.sub(r"\2", EMPHASIS.sub(r"\2", "\0".join(parts[::2]))).split())
    parts[::2] = prose.split("\0")
    return "".join(parts)


@functools.lru_cache(maxsize=512)
def statements_of(text: str, *, has_front_matter: bool = True) -> tuple[Statement, ...]:
    reader = _Reader()
    lines = (split_front_matter(text)[1] if has_front_matter else text).split("\n")
    at = 0
    while at < len(lines):
        at = reader.take(lines, at)
    reader.end_paragraph()
    return tuple(reader.found)


class _Reader:
    def __init__(self) -> None:
        self.found: list[Statement] = []
        self._headings: list[tuple[int, str]] = []
        self._items: list[tuple[int, int, str]] = []  # the open ones: where the marker and the text begin, and the text
        self._lead = self._columns = ""  # what introduces this block, and a table's first row
        self._paragraph: list[str] = []
        self._first_line = 0
        self._opens_an_item = False

    def take(self, lines: list[str], at: int) -> int:
        """Returns the next line to take."""
        line = lines[at].expandtabs(4)
        indent, inside = len(line) - len(line.lstrip()), self._items[-1][1] if self._items else 0
        if self._paragraph and not self._items and (found := UNDERLINE.match(line)):
            title, self._paragraph = " ".join(self._paragraph), []
            self._heading(1 + (found[1][0] == "-"), title, at)
        elif not line.strip() or RULE.match(line):
            self.end_paragraph()
            self._columns *= bool(line.strip())
        elif (fence := FENCE.match(line)) or (indent >= inside + 4 and not self._paragraph and not ITEM.match(line)):
            self._start_block(indent)
            return self._code(lines, at, fence, inside + 4)
        elif found := HEADING.match(line):
            self.end_paragraph()
            self._heading(len(found[1]), re.sub(r" #+$", "", found[2].rstrip()), at + 1)
        elif line.lstrip().startswith("|"):
            self._start_block(indent)
            row = " | ".join(plain(cell) for cell in line.strip().strip("|").split("|"))
            self._add(row, at + 1, self._columns)
            self._columns = self._columns or row
        else:
            if (item := ITEM.match(line)) or not self._paragraph:
                self._start_block(indent, is_an_item=bool(item))
                self._first_line, self._opens_an_item = at + 1, bool(item)
                self._items += [(indent, item.end(), "")] if item else []
            continues_a_quote = self._paragraph and self._paragraph[0].startswith(">")
            self._paragraph.append(
                line[item.end() if item else indent :].removeprefix(">" if continues_a_quote else "").strip()
            )
        return at + 1

    def _start_block(self, indent: int, *, is_an_item: bool = False) -> None:
        self.end_paragraph()
        while self._items and indent <= self._items[-1][0] + is_an_item:
            self._items.pop()

    def _code(self, lines: list[str], at: int, fence: re.Match[str] | None, least_indent: int) -> int:
        def is_last(line: str) -> bool:
            if not fence:
                return bool(line.strip()) and len(line.expandtabs(4)) - len(line.lstrip()) < least_indent
            return (
                "-->" in line if fence[2] == "<!--" else line.strip().startswith(fence[2]) and not line.strip(" \t`~")
            )

        is_fenced = bool(fence) and "<!--" not in lines[at]
        end = next((n for n in range(at + is_fenced, len(lines)) if is_last(lines[n])), len(lines))
        body = lines[at + is_fenced : end + (bool(fence) and not is_fenced)]
        self._add("```\n" + textwrap.dedent("\n".join(line.rstrip() for line in body)).strip("\n"), at + 1)
        return end + bool(fence)

    def _heading(self, level: int, text: str, line: int) -> None:
        self._headings = [each for each in self._headings if each[0] < level]
        self._items, self._lead = [], ""
        self.found.append(Statement(self._context(), plain(text), line, True))
        self._headings.append((level, plain(text)))

    def end_paragraph(self) -> None:
        if not self._paragraph:
            return
        whole, self._paragraph = " ".join(self._paragraph), []
        text = plain(whole)
        sentences = list(filter(None, SENTENCE_END.split(text)))
        for sentence in sentences:
            self._add(sentence, self._first_line, ">" * whole.startswith(">"))
        if self._opens_an_item and self._items:
            self._items[-1] = (*self._items[-1][:2], text)
        elif not self._items and sentences:
            last = sentences[-1]
            is_a_lead = last.endswith((":", "：")) or QUALIFYING.search(last) or last[-1].isalnum()
            self._lead = last if is_a_lead else ""

    def _context(self) -> tuple[str, ...]:
        return tuple(text for _, text in self._headings)

    def _add(self, text: str, line: int, more: str = "") -> None:
        is_prose = not (self._items or more or text.startswith("```"))
        lead = self._lead if not is_prose or self._lead.endswith((":", "：")) else ""
        self.found.append(
            Statement((*self._context(), *filter(None, [lead, *(each[2] for each in self._items), more])), text, line)
        )
