"""Folds runs of numbered text, losslessly.

`red000001 red000002 red000003 ` becomes `[3, "red<000001+1> "]`: so many copies of a template, in which each
`<first+step>` counts up. A literal `<` in a template is written twice.
"""

import functools
import re

Piece = str | list[int | str]

NUMBER = re.compile(r"([0-9]{1,15})")
SLOT = re.compile(r"<<|<([0-9]+)\+([0-9]+)>")
LONGEST_PERIOD = 20
FEWEST_COPIES = 3
SHORTEST_RUN = 48


@functools.lru_cache(maxsize=64)
def fold(text: str) -> tuple[Piece, ...]:
    parts = NUMBER.split(text)
    words, numbers = parts[0::2], parts[1::2]
    pieces: list[Piece] = []
    at = literal_from = 0
    while at < len(numbers):
        period, copies = _longest_run(words, numbers, at)
        end = at + period * copies
        if copies < FEWEST_COPIES or (end - at < SHORTEST_RUN and len("".join(parts[2 * at : 2 * end])) < SHORTEST_RUN):
            at += 1
            continue
        template = "".join(_slot(words[i], numbers[i], numbers[i + period]) for i in range(at, at + period))
        pieces += ["".join(parts[2 * literal_from : 2 * at]), [copies, template]]
        at = literal_from = end
    pieces.append("".join(parts[2 * literal_from :]))
    return tuple(piece for piece in pieces if piece)


def unfold(pieces: list[Piece] | tuple[Piece, ...]) -> str:
    return "".join(piece if isinstance(piece, str) else _expand(int(piece[0]), str(piece[1])) for piece in pieces)


def _longest_run(words: list[str], numbers: list[str], at: int) -> tuple[int, int]:
    best_period, best_copies = 1, 0
    for period in range(1, min(LONGEST_PERIOD, (len(numbers) - at) // FEWEST_COPIES) + 1):
        if best_period * best_copies >= LONGEST_PERIOD * FEWEST_COPIES:
            break
        if words[at + period] == words[at]:
            copies = _copies(words, numbers, at, period)
            if copies >= FEWEST_COPIES and period * copies > best_period * best_copies:
                best_period, best_copies = period, copies
    return best_period, best_copies


def _copies(words: list[str], numbers: list[str], at: int, period: int) -> int:
    slots = [
        (words[i], int(numbers[i]), int(numbers[i + period]) - int(numbers[i]), len(numbers[i]))
        for i in range(at, at + period)
    ]
    if any(step < 0 for _, _, step, _ in slots):
        return 0
    for i in range(at + period, len(numbers)):
        copy, slot = divmod(i - at, period)
        word, first, step, width = slots[slot]
        if words[i] != word or numbers[i] != str(first + copy * step).zfill(width):
            return copy
    return (len(numbers) - at) // period


def _slot(word: str, first: str, second: str) -> str:
    step = int(second) - int(first)
    return word.replace("<", "<<") + (f"<{first}+{step}>" if step else first)


@functools.lru_cache(maxsize=512)
def _expand(copies: int, template: str) -> str:
    counters = []

    def field(slot: re.Match[str]) -> str:
        if not slot[1]:
            return "<"
        first, step = int(slot[1]), int(slot[2])
        counters.append(range(first, first + copies * step, step))
        return f"%0{len(slot[1])}d"

    form = SLOT.sub(field, template.replace("%", "%%"))
    return "".join(form % values for values in zip(*counters, strict=True)) if counters else form % () * copies
