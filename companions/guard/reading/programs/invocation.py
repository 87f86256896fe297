"""One start of a program, and its options."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..acts import Reading, absolute

Value = str | None


class Options(NamedTuple):
    given: dict[str, list[Value]]
    operands: list[Value]

    def has(self, names: str) -> bool:
        return any(name in self.given for name in names.split())

    def values(self, names: str) -> list[Value]:
        return [value for name in names.split() for value in self.given.get(name, ())]

    def value(self, names: str, default: Value = None) -> Value:
        return [default, *self.values(names)][-1]


@dataclass(frozen=True)
class Invocation:
    name: str
    arguments: Sequence[Value]
    cwd: Value
    stdin: Value
    reading: Reading
    variable: Callable[[str], Value]
    start: Callable[[Sequence[Value], Value, Value], Value]  # another program: its words, folder and input
    shell: Callable[[Value, Sequence[Value], Value], Value]  # a script: its text, arguments and folder
    with_variables: Callable[[Mapping[str, Value]], "Invocation"]  # the same, in a changed environment

    def options(self, valued: str = "", *, stop_at_operand: bool = False) -> Options:
        """`valued` lists the options that take a value."""
        found, takes_value, rest = Options({}, []), valued.split(), iter(self.arguments)
        for word in rest:
            if word is None or word in ("-", "--") or not word.startswith("-"):
                found.operands.extend([word] * (word != "--"))
                found.operands.extend(rest if stop_at_operand or word == "--" else ())
            elif word.startswith("--") or word in takes_value:
                name, sign, value = word.partition("=")
                found.given.setdefault(name, []).append(next(rest, None) if name in takes_value and not sign else value)
            else:
                for at, letter in enumerate(word[1:], 2):
                    if f"-{letter}" in takes_value:
                        found.given.setdefault(f"-{letter}", []).append(word[at:] or next(rest, None))
                        break
                    found.given.setdefault(f"-{letter}", [])
        return found

    def moved_to(self, *folders: Value) -> "Invocation":
        cwd = self.cwd
        for folder in folders:
            cwd = absolute(folder, cwd, follow=True)
        return replace(self, cwd=cwd)


Program = Callable[[Invocation], Value]  # returns its output, where that is known
