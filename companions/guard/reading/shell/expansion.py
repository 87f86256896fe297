"""Turns a word into arguments, as bash does. None stands for a value that only running something would show."""

import fnmatch
import glob
import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...homes import names_in
from ..acts import MOST_CHARS, Overrun, Reading, native
from .syntax import Literal, Node, Parameter, Substitution, Word

Value = str | None
MOST_FIELDS, LONGEST_TRIMMED = 20_000, 1_000
BRACE_SIGN, WILD = re.compile("([{},])"), re.compile(r"[*?\[]")
RANGE = re.compile(r"([0-9]{1,4})\.\.([0-9]{1,4})")
OPEN, COMMA, CLOSE = (Literal(sign, False) for sign in "{,}")


@dataclass
class Scope:
    cwd: str | None
    variables: dict[str, Sequence[Value]]  # `@` holds the arguments
    exported: set[str] = field(default_factory=set)
    functions: dict[str, Node] = field(default_factory=dict)
    options: set[str] = field(default_factory=set)
    knows_all: bool = True  # until a file has been sourced unread, a variable that is not here is empty

    def copy(self) -> "Scope":
        sets = {name: getattr(self, name).copy() for name in ("variables", "exported", "functions", "options")}
        return replace(self, **sets)

    def values(self, name: str) -> Sequence[Value]:
        name, _, index = name.rstrip("]").partition("[")
        if name.isdecimal() and name != "0":
            name, index = "@", str(int(name[:6]) - 1)
        if name == "#":
            return [None if None in (arguments := self.values("@")) else str(len(arguments))]
        if name == "PWD":
            return [self.cwd]
        is_known = self.knows_all and name.isidentifier() and not name.startswith(("BASH", "RANDOM", "OLDPWD"))
        values = self.variables.get("@" if name == "*" else name, [] if is_known else [None])
        if index in ("@", "*") or (name in "@*" and not index):
            return values
        return values[int(index[:6] or 0) :][:1] if not index or index.isdecimal() else [None]

    def value(self, name: str) -> Value:
        return next(iter(self.values(name)), "")


def matches(text: str, pattern: str) -> bool:
    return fnmatch.fnmatchcase(text, pattern.replace("[^", "[!"))


class Expander:
    def __init__(self, reading: Reading, scope: Scope, output_of: Callable[[Node], Value]) -> None:
        self._reading, self._scope, self._output_of = reading, scope, output_of

    def fields(self, words: Sequence[Word]) -> list[Value]:
        found: list[Value] = []
        for word in itertools.chain.from_iterable(map(self._braces, words)):
            split = self._split(word)
            found += [None] if split is None else [each for pair in split for each in self._globbed(*pair)]
            if len(found) > MOST_FIELDS:
                raise Overrun
        return found

    def text(self, word: Word, *, as_pattern: bool = False) -> Value:
        """Without splitting or globs, as in an assignment."""
        pieces = [(self._values(part), part.is_quoted) for part in self._with_home(word)]
        if any(None in values for values, _ in pieces):
            return None
        texts = ((" ".join(map(str, values)), is_quoted) for values, is_quoted in pieces)
        text = "".join(glob.escape(each) if as_pattern and is_quoted else each for each, is_quoted in texts)
        return text if len(text) <= MOST_CHARS else None

    def _braces(self, word: Word) -> Iterator[Word]:
        self._reading.tick()
        opened: list[list[int]] = []
        for at, part in enumerate(word):
            if part == OPEN:
                opened.append([at])
            elif opened and isinstance(part, Literal) and not part.is_quoted and part.text != "," and "," in part.text:
                pieces = (Literal(each, False) for each in BRACE_SIGN.split(part.text) if each)
                yield from self._braces((*word[:at], *pieces, *word[at + 1 :]))
                return
            elif opened and part == COMMA:
                opened[-1].append(at)
            elif opened and part == CLOSE and (choices := _choices(word, edges := [*opened.pop(), at])):
                for choice in choices:
                    yield from self._braces((*word[: edges[0]], *choice, *word[at + 1 :]))
                return
        yield word

    def _with_home(self, word: Word) -> Word:
        if not word or not isinstance(first := word[0], Literal) or first.is_quoted:
            return word
        found = re.match(r"((?:\w+=)?)~([\w-]*)(?=/|$)", first.text)
        if not found:
            return word
        home = Literal(os.path.expanduser(f"~{found[2]}"), True) if found[2] else Parameter("HOME", True)
        return (Literal(found[1], False), home, Literal(first.text[found.end() :], False), *word[1:])

    def _split(self, word: Word) -> list[tuple[str, str]] | None:
        """Each field with its pattern, in which whatever was quoted is escaped."""
        fields: list[list[tuple[str, bool]]] = [[]]
        parts = [(part, self._values(part)) for part in self._with_home(word)]
        if any(None in values for _, values in parts):
            return None
        for part, values in parts:
            texts = list(map(str, values))
            if not part.is_quoted and not isinstance(part, Literal):
                texts = re.split(r"\n+" if self._scope.value("IFS") == "\n" else r"[ \t\n]+", " ".join(texts))
            elif not texts and not (isinstance(part, Parameter) and "@" in part.name):
                texts = [""]
            for number, text in enumerate(texts):
                fields += [[]] * bool(number)
                fields[-1] = fields[-1] + [(text, part.is_quoted)] * bool(text or part.is_quoted)
        return [
            ("".join(text for text, _ in each), "".join(glob.escape(text) if quoted else text for text, quoted in each))
            for each in fields
            if each
        ]

    def _values(self, part: object) -> Sequence[Value]:
        self._reading.tick()
        if isinstance(part, Literal):
            return [part.text]
        if isinstance(part, Substitution):
            output = self._output_of(part.script)
            return [None if output is None or part.is_a_file else output.rstrip("\n")]
        if not isinstance(part, Parameter):
            return [None]
        values, sign = self._scope.values(part.name), part.operator
        if not sign or None in values:
            return values
        is_set = any(values) if sign[0] == ":" else bool(values)
        if sign[-1] in "-=?":
            return values if is_set else [None if sign[-1] == "?" else self.text(part.operand)]
        if sign[-1] == "+":
            return [self.text(part.operand)] if is_set else []
        return [_edited(str(value), sign, self.text(part.operand, as_pattern=sign[0] != "/")) for value in values]

    def _globbed(self, text: str, pattern: str) -> Sequence[Value]:
        if not WILD.search(re.sub(r"\[[*?\[]\]", "", pattern)) or "noglob" in self._scope.options:
            return [text]
        if not (os.path.isabs(pattern := native(pattern)) or self._scope.cwd):
            return [None]
        found = paths_like(pattern, self._scope.cwd or "", self._reading, self._scope.options)
        return found or [text] * ("nullglob" not in self._scope.options)


def paths_like(pattern: str, cwd: str, reading: Reading, options: set[str]) -> list[str]:
    paths, parts = [""], pattern.split("/")
    for number, part in enumerate(parts):
        slash, found = "/" * (number < len(parts) - 1), []
        for path in paths:
            reading.tick()
            folder = os.path.join(cwd, path)
            if part == "**" and "globstar" in options:
                below = (os.path.relpath(each, folder) for each in reading.walk(folder))
                found += [path] * bool(slash) + [path + each + slash for each in below if "/." not in f"/{each}"]
            elif WILD.search(part):
                names = (name for name in names_in(folder) if name[0] != "." or part[0] == "." or "dotglob" in options)
                found += [path + name + slash for name in names if matches(name, part)]
            else:
                found.append(path + part + slash)
        paths = [path for path in found if os.path.lexists(os.path.join(cwd, path))]
    return paths


def _choices(word: Word, edges: Sequence[int]) -> list[Word]:
    choices = [word[start + 1 : end] for start, end in itertools.pairwise(edges)]
    if len(choices) > 1:
        return choices
    only = choices[0][0] if len(choices[0]) == 1 else None
    found = RANGE.fullmatch(only.text) if isinstance(only, Literal) else None
    return [(Literal(str(each), False),) for each in range(int(found[1]), int(found[2]) + 1)] if found else []


def _edited(value: str, sign: str, operand: Value) -> Value:
    if operand is None or len(value) > LONGEST_TRIMMED or sign[0] not in "#%/":
        return None
    if sign[0] == "/":
        old, _, new = operand.partition("/")
        return None if WILD.search(old) or not old else value.replace(old, new, -1 if sign == "//" else 1)
    sizes = range(len(value) + 1)
    for size in reversed(sizes) if len(sign) == 2 else sizes:
        cut = size if sign[0] == "#" else len(value) - size
        kept, gone = (value[cut:], value[:cut]) if sign[0] == "#" else (value[:cut], value[cut:])
        if matches(gone, operand):
            return kept
    return value
