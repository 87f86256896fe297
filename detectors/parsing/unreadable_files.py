"""Finds the files that are missing from a system prompt because of a byte that is not UTF-8."""

from collections.abc import Iterator
from typing import NamedTuple

from ...host.machine import Machine
from .rules_files import MEMORIES, MOST_BYTES, NAMES, SOUL, memory_path, path_of, read_rules

SWITCHES = dict(zip(MEMORIES, ("memory.memory_enabled", "memory.user_profile_enabled"), strict=True))
SHORTEST_LINE, MOST_LINES = 8, 50  # by which a file is known to be in the prompt


class BadByte(NamedTuple):
    path: str
    byte: int
    line: int


def unreadable_files(prompt: str, machine: Machine) -> Iterator[tuple[str, int, str, int, int]]:
    """The path and the size of each, and where the bad byte is. On some builds one memory takes the other with it."""
    memories = {memory_path(name, machine): switch for name, switch in SWITCHES.items()}
    rules = [name for name in NAMES if machine.read(name, 1)][:1]
    faults = {
        path: fault for path in (*rules, path_of(SOUL, machine), *memories) if (fault := _bad_byte(path, machine))
    }
    if not faults:
        return
    in_use = [path for path, switch in memories.items() if machine.setting(switch) is not False]
    faults = {path: fault for path, fault in faults.items() if path in in_use or path not in memories}
    neighbour = next((faults[path] for path in in_use if path in faults), None)
    for path, fault in (dict.fromkeys(in_use, neighbour) | faults).items():
        text = read_rules(machine, path)
        lines = [line for line in map(str.strip, text.split("\n")) if len(line) >= SHORTEST_LINE][:MOST_LINES]
        if fault and text and not any(line in prompt for line in lines or [text]):
            yield path, len(text), fault.path, fault.byte, fault.line


def _bad_byte(path: str, machine: Machine) -> BadByte | None:
    if not (file := machine.open(path)):
        return None
    with file:
        content = file.read(MOST_BYTES)
    try:
        content.decode()
    except UnicodeDecodeError as error:
        if error.end < MOST_BYTES:  # or our own limit split a character
            return BadByte(path, content[error.start], content.count(b"\n", 0, error.start) + 1)
    return None
