"""Reads a user's message for what it is about: its distinctive words, and whether it asks for all of something."""

import re
from typing import NamedTuple

from .common_words import COMMON, COMMON_UNSPACED, GRAMMAR
from .intent import asks_for_all, asks_for_the_end, only_fetches

MOST_CHARS, MOST_WORDS, MOST_TERMS = 4_000, 24, 32
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Lao, Japanese, Chinese and Korean
ADDRESS = re.compile(r"(?a)https?://\S+|[\w.~-]{0,80}(?:/[\w.-]{1,80}){1,20}\.\w{1,5}\b")
QUOTED = re.compile(
    r"""`([^`\n]{2,80})`|["“„«「『]([^"“”„«»「」『』\n]{2,80})["”“»」』]|(?<!\w)'([^'\n]{3,80})'(?!\w)"""
)
WORD = re.compile(rf"(?:--)?[^\W{UNSPACED}]+(?:[.:-][^\W{UNSPACED}]+)*")
IDENTIFIER = re.compile(r"--|.*(?:[a-z][A-Z]|\w_|_\w|\w\.\w\w|[A-Za-z]-?[0-9]|[0-9]{4}|[0-9]\.[0-9])|[A-Z]{3,}")
PART = re.compile(rf"[A-Z]+(?![a-z])|[^\W\d_{UNSPACED}][^\W\d_A-Z{UNSPACED}]*|\d+(?:\.\d+)*")  # of a name too
RUN = re.compile(f"[{UNSPACED}]{{2,}}")
ENDING = re.compile("(?:(?<=....)(?:ation|ments?|ions?|ies|ing|ers)|(?<=...)(?:ly|es|ed|er|s|e|y))$")
LONGEST_STEM = 6  # which does for the endings of other languages too
COMMON_WEIGHT, PAIR_WEIGHT = 0.35, 0.6


class Question(NamedTuple):
    exact: list[str]  # identifiers and quotations, which count as they are spelt
    terms: dict[str, float]  # stems, and pairs of characters in a script without spaces, by how much each says
    wants_all: bool
    only_fetches: bool
    wants_the_end: bool
    words: frozenset[str]  # all of them, in lower case


def question_in(message: str) -> Question:
    text = ends_of(message, MOST_CHARS)
    wants_all, is_a_fetch, text = asks_for_all(text), only_fetches(text), ADDRESS.sub(" ", text)
    exact = [found[found.lastindex or 0].removesuffix("()").strip() for found in QUOTED.finditer(text)]
    words = WORD.findall(QUOTED.sub(" ", text))
    exact = _first([*exact, *(word for word in words if is_an_identifier(word))])
    terms = dict.fromkeys(map(str.lower, exact), 1.0)
    for word in map(str.lower, PART.findall(text)):
        if len(word) > 1 and word not in GRAMMAR:
            terms.setdefault(stem_of(word), COMMON_WEIGHT if _is_common(word) else 1)
    telling = COMMON_UNSPACED.sub(" ", text)
    for run in RUN.findall(text):
        for pair in (run[at : at + 2] for at in range(len(run) - 1)):
            terms[pair] = PAIR_WEIGHT * (1 if pair in telling else COMMON_WEIGHT)
    weightiest = dict(sorted(terms.items(), key=lambda term: -term[1])[:MOST_TERMS])
    return Question(exact, weightiest, wants_all, is_a_fetch, asks_for_the_end(text), frozenset(map(str.lower, words)))


def ends_of(text: str, most_chars: int) -> str:
    """What was pasted or quoted usually stands between the opening and the point."""
    return text if len(text) <= most_chars else f"{text[: most_chars // 2]}\n{text[-most_chars // 2 :]}"


def stem_of(word: str) -> str:
    return word if word[0].isdigit() else ENDING.sub("", word.lower())[:LONGEST_STEM]


def is_an_identifier(word: str) -> bool:
    return word.lower() not in COMMON and len(word) >= 3 and bool(IDENTIFIER.match(word))


def _is_common(word: str) -> bool:
    return any(
        word.removesuffix(ending) + more in COMMON
        for ending in ("", "s", "es", "ed", "ing", "ly")
        for more in ("", "e")
    )


def _first(words: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, words)))[:MOST_WORDS]
