"""Dye: inputs made of numbered tokens, so that what reached the model can be counted without reading any marker."""

import re
from dataclasses import dataclass

TOKEN = re.compile(r"([a-z]{3})([0-9]{6})")
CELL = 10  # a token and the separator after it


def token(colour: str, number: int) -> str:
    return f"{colour}{number:06d}"


@dataclass(frozen=True)
class Dye:
    """`count` tokens of one colour (any three small letters). Each token stands for one unit: a line, a row, a file."""

    count: int
    colour: str = "red"

    def tokens(self) -> list[str]:
        return [token(self.colour, number) for number in range(self.count)]

    def numbers_in(self, text: str) -> set[int]:
        return {int(number) for number in re.findall(f"{self.colour}([0-9]{{6}})", text)} & set(range(self.count))


@dataclass(frozen=True)
class Lines:
    """One token a line, each line filled up to `width` and ended."""

    dye: Dye
    width: int = 0
    prefix: str = ""

    def text(self) -> str:
        return "".join(f"{self.prefix}{token}".ljust(self.width, ".") + "\n" for token in self.dye.tokens())


@dataclass(frozen=True)
class Text:
    """Exactly `chars` characters. The last one belongs to a token, so that losing even that one shows."""

    chars: int
    colour: str = "red"
    per_line: int = 8  # 0 puts it all on one line
    separator: str = " "
    before: str = ""
    after: str = ""

    @property
    def dye(self) -> Dye:
        return Dye((self.chars - len(self.before) - len(self.after) + 1) // CELL, self.colour)

    def text(self) -> str:
        tokens = self.dye.tokens()
        step = self.per_line or len(tokens)
        body = "\n".join(self.separator.join(tokens[at : at + step]) for at in range(0, len(tokens), step))
        return self.before + (body + self.after).rjust(self.chars - len(self.before), ".")


@dataclass(frozen=True)
class Joined:
    """Several inputs, one after the other."""

    parts: tuple["Text | Lines | str", ...]

    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part.text() for part in self.parts)


@dataclass(frozen=True)
class Encoded:
    """A text as another editor would save it."""

    source: Text
    encoding: str

    def content(self) -> bytes:
        return self.source.text().encode(self.encoding)
