"""Compares a new system prompt with the files that belong in it."""

from collections.abc import Collection, Iterator

from ....base.paths import file_name
from ....host.machine import Machine
from ...parsing.rules_files import MEMORIES, NAMES, SOUL, body_of, memory_path, path_of, read_rules
from ..view.lacks import Missing
from ..view.pieces import file_named
from .losses import LossWitnessed, Stage
from .shortfall import SMALLEST_LOSS

PIECE = 200  # a long line is looked for piece by piece
MOST_SEARCHES = 500


def losses_in_prompt(
    prompt: str, machine: Machine, explained: Collection[str], *, expects_rules: bool
) -> Iterator[LossWitnessed]:
    """`explained` has the names of the files that a rule has spoken of."""
    lines = set(map(str.strip, prompt.split("\n")))
    headed = [name for name in NAMES if f"## {name}" in lines]
    # The first file that exists is the one that Hermes loads, whatever heading a new build gives it.
    rules = headed or [name for name in NAMES if not explained and machine.read(name, 1)][:1]
    for path in (*rules, path_of(SOUL, machine), *(memory_path(name, machine) for name in MEMORIES)):
        if file_name(path) in explained or not (text := body_of(read_rules(machine, path))):
            continue
        missing = _chars_missing(text, prompt, lines)
        seen = 0 if missing > len(text) - SMALLEST_LOSS else len(text) - missing
        # Of a file that is wholly absent, nothing shows that this agent was meant to have it.
        certain = path in headed or 2 * seen > min(len(text), 1_000)
        if missing >= SMALLEST_LOSS and (certain or (expects_rules and path in rules)):
            lacks = [Missing(file_named(path))]
            yield LossWitnessed(Stage.PROMPT, seen, len(text), "chars", certain, path, lacks=lacks)


def _chars_missing(text: str, prompt: str, lines: set[str]) -> int:
    absent = [line for line in text.splitlines(keepends=True) if line.strip() and line.strip() not in lines]
    pieces = [line[at : at + PIECE] for line in absent for at in range(0, len(line), PIECE)]
    searched, rest = pieces[:MOST_SEARCHES], pieces[MOST_SEARCHES:]
    return sum(len(piece) for piece in searched if piece.strip() not in prompt) + sum(map(len, rest))
