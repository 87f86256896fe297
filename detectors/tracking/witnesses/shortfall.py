"""Measures how much of a text is in another, by its words, so that a new wrapper, layout or encoding is no loss."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ....base.values import NUMERIC, leading_object, scan_json
from ...parsing.masks import SHORTENED

MOST_CHARS = 1_000_000
SMALLEST_LOSS, SMALLEST_TEXT = 50, 10  # in characters of words; a smaller loss counts if it is half of the text
LONGEST_WORD = 16  # so that a script without spaces, or a blob, is compared piece by piece
WORD = re.compile(rf"\w{{1,{LONGEST_WORD}}}")
WORD_AND_GAP = re.compile(rf"(\w{{1,{LONGEST_WORD}}})(\W*)")
LINE_NUMBER = re.compile(r"^ *[0-9]{1,9}\|", re.MULTILINE)
ESCAPE = re.compile(r'\\(?<!\\\\)\\*+(?:u([0-9a-fA-F]{4})|([nrtbf"]))')
MEANINGS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", '"': '"'}
COLOUR = re.compile(r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\)|[ -/]?[0-~])")
# How many characters each sign of a mask may stand for. Masking is on purpose, and has a rule of its own.
MASKS = {"***": 200, "«redacted": 200, "REDACTED": 4_000}


class Shortfall(NamedTuple):
    seen: int
    total: int
    foreign: int = 0  # characters of words that arrived and are not in the source


class Arrived:
    """A text that several sources may be looked for in."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._counted: tuple[str, Counter[str]] | None = None

    def shortfall_of(self, source: str) -> Shortfall | None:
        """None if nothing to speak of is missing, or if either text is too large to compare."""
        if source in self.text or max(len(source), len(self.text)) > MOST_CHARS:
            return None
        if self._counted is None:
            plain = _plain(self.text)
            self._counted = plain, Counter(WORD.findall(plain))
        (arrived, there), source = self._counted, _plain(source)
        wanted = Counter(WORD.findall(source))
        missing = wanted - there
        lost = _chars_in(missing) - _masked(source, arrived)
        if lost < SMALLEST_LOSS and (lost < SMALLEST_TEXT or 2 * lost < _chars_in(wanted)):
            return None
        return Shortfall(_seen(source, wanted, missing), len(source), _chars_in(there - wanted))


def shortfall(source: str, arrived: str) -> Shortfall | None:
    return Arrived(arrived).shortfall_of(source)


def said_by(result: str) -> str:
    """A tool's result without its envelope: the keys, the counts and flags at its top, and the numbers of its lines."""
    if not (data := leading_object(result)):
        return result
    values = (value for value in data.values() if isinstance(value, str | list | dict))
    appended = result[scan_json(result, 0)[1] :]
    return LINE_NUMBER.sub("", "\n".join(filter(None, [*_leaves_of(list(values)), appended])))


def _leaves_of(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
        elif type(value) in NUMERIC:
            yield str(value)


def _plain(text: str) -> str:
    """Without JSON's escapes, however often it was encoded, and without a terminal's codes."""
    if "\\" in text:
        text = ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else MEANINGS[found[2]], text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins an escaped pair
    return COLOUR.sub("", text) if "\x1b" in text else text


def _chars_in(words: Counter[str]) -> int:
    return sum(len(word) * count for word, count in words.items())


def _masked(source: str, arrived: str) -> int:
    shortened = max(len(SHORTENED.findall(arrived)) - len(SHORTENED.findall(source)), 0)
    others = (size * max(arrived.count(sign) - source.count(sign), 0) for sign, size in MASKS.items())
    return MASKS["***"] * shortened + sum(others)


def _seen(source: str, wanted: Counter[str], missing: Counter[str]) -> int:
    """A missing word takes with it the space and the punctuation that follow it on average."""
    if missing == wanted:
        return 0
    sizes: Counter[str] = Counter()
    for word, gap in WORD_AND_GAP.findall(source):
        sizes[word] += len(word) + len(gap)
    return len(source) - round(sum(sizes[word] * count / wanted[word] for word, count in missing.items()))
