"""Finds the project's rules files where Hermes puts them: in the system prompt, or after a tool's result."""

import re

from ...host.machine import Machine
from ..events import Row

# In the order in which Hermes looks for them.
NAMES = (
    ".hermes.md",
    "HERMES.md",
    "AGENTS.override.md",
    "AGENTS.md",
    "agents.md",
    "CLAUDE.md",
    "claude.md",
    ".cursorrules",
)
BETWEEN_ENTRIES = "\n§\n"  # of a memory file
SOUL = "SOUL.md"  # it opens the prompt, under no heading
MEMORIES = ("MEMORY.md", "USER.md")
MOST_BYTES = 2_000_000
TRIMMED = 100_000  # room for the white space and carriage returns that reading drops
FRONT_MATTER = re.compile(r"---.*?\n---", re.DOTALL)
SUBFOLDER = re.compile(r"\n\n\[Subdirectory context discovered: ([^\n]{1,1000})\]\n")


def memory_path(name: str, machine: Machine) -> str:
    return f"{machine.home()}/memories/{name}"


def appended_rules(row: Row) -> list[tuple[str, str]] | None:
    """The path and the text of each rules file of a subfolder that Hermes has put after the result."""
    # JSON has no real line break, so in most results the search ends at once.
    if (start := row.text.find("\n")) < 0 or not SUBFOLDER.search(row.text, start):
        return None
    # What the tool itself returned can only quote one. Inside JSON it cannot.
    if not (isinstance(row.result.raw, str) if row.hooked else row.result.data):
        return None
    parts = SUBFOLDER.split(row.text.partition(row.result.raw)[2] if row.intact and row.result.raw else row.text)
    quoted = set(SUBFOLDER.findall(row.result.raw)) if row.hooked and not row.intact else set()  # as in a preview
    return [(path, text) for path, text in zip(parts[1::2], parts[2::2], strict=True) if path not in quoted]


def read_rules(machine: Machine, path: str) -> str:
    return tidied(machine.read(path, MOST_BYTES) or "")


def tidied(text: str) -> str:
    return text.replace("\r\n", "\n").removeprefix("\ufeff").strip()


def body_of(rules: str) -> str:
    """Without the front matter, which Hermes leaves out."""
    front = FRONT_MATTER.match(rules)
    return rules[front.end() :].strip() if front else rules


def size_of(rules: str) -> int | None:
    """Not known of a file that could not be read, or only in part."""
    return len(rules) if 0 < len(rules.encode()) < MOST_BYTES - TRIMMED else None


def path_of(name: str, machine: Machine) -> str:
    return f"{machine.home()}/{name}" if name == SOUL and machine.home() else name
