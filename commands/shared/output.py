"""What a subcommand returns, and the plain-text layout that the commands and /limits share."""

import os
import sys
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

WIDTH = 79
COLOURS = {"green": 32, "red": 31, "yellow": 33, "dim": 2}


class Output(NamedTuple):
    text: str
    data: dict[str, Any]
    status: int = 0


def coloured(text: str, colour: str) -> str:
    wanted = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{COLOURS[colour]}m{text}\x1b[0m" if wanted else text


def wrapped(text: str, first: str = "", rest: str | None = None) -> str:
    indent = " " * len(first) if rest is None else rest
    return textwrap.fill(
        text, WIDTH, initial_indent=first, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def columns(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    """Aligned columns, of which the last is wrapped."""
    widths = [max(len(row[at]) for row in rows) for at in range(len(rows[0]) - 1)] if rows else []
    lines = []
    for row in rows:
        lead = indent + "".join(cell.ljust(width + 2) for cell, width in zip(row, widths, strict=False))
        lines.append(wrapped(row[-1], lead, None if len(lead) < 48 else indent + "    ") or lead.rstrip())
    return "\n".join(lines)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"
