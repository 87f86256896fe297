"""Finds the project's rules files where Hermes puts them: in the system prompt, or after a tool's result."""

import re
from collections.abc import Callable, Iterable, Iterator

from ..events import Hook, Row
from ..findings import Cut
from ..machine import Machine
from ..rule import ROW, Check, on_found
from ..values import items, mapping, text_in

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
LAST_PROMPT = "system prompt"
MOST_BYTES = 2_000_000
TRIMMED = 100_000  # room for the white space and carriage returns that reading drops
MOST_REMEMBERED = 200
SUBFOLDER = re.compile(r"\n\n\[Subdirectory context discovered: ([^\n]{1,1000})\]\n")
PROMPT_GAP = (
    "The system prompt reaches a plugin on the chat wire first, and on the other wires only on newer builds. "
    "Stored history does not hold it."
)


def on_prompt(key: str, detect: Callable[[str, Machine], Iterable[Cut]]) -> list[Check]:
    """Reads a system prompt once, and reports each loss once in a session."""

    def check(prompt: str, hook: Hook) -> Iterator[Cut]:
        reported = hook.memory.setdefault(key, set())
        for cut in detect(prompt, hook.machine):
            if cut.subject not in reported and len(reported) < MOST_REMEMBERED:
                reported.add(cut.subject)
                yield cut

    return on_found(new_prompt, check, "pre_api_request")


def on_subfolder_files(detect: Callable[[str, str, Machine], Iterable[Cut]]) -> list[Check]:
    """Gives `detect` the path and the text of each rules file that Hermes appended to a result."""

    def check(files: list[tuple[str, str]], row: Row) -> Iterator[Cut]:
        for path, text in files:
            yield from detect(path, text, row.result.machine)

    return on_found(_subfolder_files, check, ROW)


def memory_path(name: str, machine: Machine) -> str:
    return f"{machine.home()}/memories/{name}"


def new_prompt(hook: Hook) -> str | None:
    first = mapping(next(iter(items(hook.payload.get("request_messages"))), None))
    content = first.get("content") if first.get("role") in ("system", "developer") else None
    prompt = text_in(hook.payload.get("system_prompt") or content)
    if not prompt or hash(prompt) == hook.memory.get(LAST_PROMPT):
        return None
    hook.memory[LAST_PROMPT] = hash(prompt)
    return prompt


def _subfolder_files(row: Row) -> list[tuple[str, str]] | None:
    # JSON has no real line break, so in most results the search ends at once.
    if (start := row.text.find("\n")) < 0 or not SUBFOLDER.search(row.text, start):
        return None
    # What the tool itself returned can only quote one. Inside JSON it cannot.
    if not (isinstance(row.result.raw, str) if row.hooked else row.result.data):
        return None
    parts = SUBFOLDER.split(row.text.partition(row.result.raw)[2] if row.intact and row.result.raw else row.text)
    return list(zip(parts[1::2], parts[2::2], strict=True))


def read_rules(machine: Machine, path: str) -> str:
    return (machine.read(path, MOST_BYTES) or "").replace("\r\n", "\n").removeprefix("\ufeff").strip()


def size_of(rules: str) -> int | None:
    """Not known of a file that could not be read, or only in part."""
    return len(rules) if 0 < len(rules.encode()) < MOST_BYTES - TRIMMED else None


def path_of(name: str, machine: Machine) -> str:
    return f"{machine.home()}/{name}" if name == SOUL and machine.home() else name
