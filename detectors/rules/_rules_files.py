"""Finds the project's rules files where Hermes puts them: in the system prompt, or after a tool's result."""

import re
from collections.abc import Callable, Iterable, Iterator

from ..events import Hook, Row
from ..findings import Cut
from ..machine import Machine
from ..rule import Check, on_hook
from ..values import items, mapping, text_in

SOUL = "SOUL.md"  # it opens the prompt, under no heading
MOST_BYTES = 2_000_000
MOST_REMEMBERED = 200
SUBFOLDER = re.compile(r"\n\n\[Subdirectory context discovered: ([^\n]{1,1000})\]\n")
PROMPT_GAP = (
    "The system prompt reaches a plugin on the chat wire first, and on the other wires only on newer builds. "
    "Stored history does not hold it."
)


def on_prompt(key: str, detect: Callable[[str, Machine], Iterable[Cut]]) -> Check:
    """Reads a system prompt once, and reports each loss once in a session."""

    def check(hook: Hook) -> Iterator[Cut]:
        prompt = _system_prompt(hook)
        last, reported = hook.memory.get(key, (None, set()))
        if not prompt or hash(prompt) == last:
            return
        hook.memory[key] = hash(prompt), reported
        for cut in detect(prompt, hook.machine):
            if cut.subject not in reported and len(reported) < MOST_REMEMBERED:
                reported.add(cut.subject)
                yield cut

    return on_hook(check, "pre_api_request")


def _system_prompt(hook: Hook) -> str:
    first = mapping(next(iter(items(hook.payload.get("request_messages"))), None))
    content = first.get("content") if first.get("role") in ("system", "developer") else None
    return text_in(hook.payload.get("system_prompt") or content)


def subfolder_files(row: Row) -> Iterator[tuple[str, str]]:
    """The path and the text of each rules file that Hermes appended to this result."""
    if not SUBFOLDER.search(row.text) or (row.hooked and not isinstance(row.result.raw, str)):
        return
    # What the tool itself returned can only quote one. Inside JSON it cannot, for want of real line breaks.
    if not row.hooked and not row.result.data:
        return
    parts = SUBFOLDER.split(row.text.partition(row.result.raw)[2] if row.intact and row.result.raw else row.text)
    yield from zip(parts[1::2], parts[2::2], strict=True)


def read_rules(machine: Machine, path: str) -> str:
    return (machine.read(path, MOST_BYTES) or "").replace("\r\n", "\n").removeprefix("\ufeff").strip()


def path_of(name: str, machine: Machine) -> str:
    return f"{machine.home()}/{name}" if name == SOUL and machine.home() else name
