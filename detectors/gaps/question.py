"""Reads a user's message for what it is about: its distinctive words, and whether it asks for all of something."""

import re
from typing import NamedTuple

from .common_words import COMMON, COMMON_UNSPACED, GRAMMAR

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
WHOLE = re.compile(
    r"(?i)\b(?:(?:the|this|that|its) (?:whole|entire|complete|full) "
    r"(?!(?:name|path|url|signature|string|word|value|response|body|text of the error)\b)"
    r"|in (?:full|its entirety)|all of (?:it|this|that|the (?:file|page|doc\w*|output|log))"
    r"|(?:start|top) to (?:end|finish|bottom)|how many \w+ (?:are|does)\b"
    r"|(?:table|list|index|count) of (?:all|every)\b|all the \w+ in (?:it|this|that|the)\b"
    r"|end to end|(?:list|find|count|extract|show|name|check)(?: me)? (?:all|every)\b"
    r"|(?:summari[sz]e|proofread|translate|audit|review) (?:it\b|(?:this|that|the) (?:file|page|doc\w*|article|log"
    r"|module)|\S+[./]\w+)|ganzen?\b|gesamten?\b|tout le\b|todo el\b"
    r"|(?:list|check|show|name) (?:them|it) all\b|anywhere in (?:this|that|the) (?:file|page|module)"
    r"|(?:every|each) (?:single )?(?:function|method|class|section|line|entry|string) (?:in|of) (?:it|this|that|the)\b"
    r"|throughout\b|(?:review|audit|summary|outline|overview) of (?:this|that|the) (?:file|page|doc\w*|module)"
    r"|code review|(?:collect|proofread|gather|pull out) (?:all|every\w*)\b|first line to the last|every \w+ in it\b"
    r"|(?:list|find|show|name)(?: me)? everything\b|turn (?:it|this|that)(?: \w+)? into\b|leave (?:any|no)thing out"
    r"|von anfang bis ende|du début à la fin|de principio a fin|весь файл|целиком)"
    r"|全文|整个|整個|整篇|全部|全体|すべて|全て|전체|전부|끝까지|从头到尾|從頭到尾|最後まで|通读|通讀|ทั้งหมด"
)


class Question(NamedTuple):
    exact: list[str]  # identifiers and quotations, which count as they are spelt
    terms: dict[str, float]  # stems, and pairs of characters in a script without spaces, by how much each says
    wants_all: bool


def question_in(message: str) -> Question:
    # A pasted text usually stands between the opening and the question.
    text = message if len(message) <= MOST_CHARS else f"{message[: MOST_CHARS // 2]}\n{message[-MOST_CHARS // 2 :]}"
    wants_all, text = bool(WHOLE.search(text)), ADDRESS.sub(" ", text)
    exact = [found[found.lastindex or 0].removesuffix("()").strip() for found in QUOTED.finditer(text)]
    words = WORD.findall(QUOTED.sub(" ", text))
    exact = _first([*exact, *(word for word in words if _is_an_identifier(word))])
    terms = dict.fromkeys(map(str.lower, exact), 1.0)
    for word in map(str.lower, PART.findall(text)):
        if len(word) > 1 and word not in GRAMMAR:
            terms.setdefault(stem_of(word), COMMON_WEIGHT if _is_common(word) else 1)
    telling = COMMON_UNSPACED.sub(" ", text)
    for run in RUN.findall(text):
        for pair in (run[at : at + 2] for at in range(len(run) - 1)):
            terms[pair] = PAIR_WEIGHT * (1 if pair in telling else COMMON_WEIGHT)
    return Question(exact, dict(sorted(terms.items(), key=lambda term: -term[1])[:MOST_TERMS]), wants_all)


def stem_of(word: str) -> str:
    return word if word[0].isdigit() else ENDING.sub("", word.lower())[:LONGEST_STEM]


def _is_an_identifier(word: str) -> bool:
    return word.lower() not in COMMON and len(word) >= 3 and bool(IDENTIFIER.match(word))


def _is_common(word: str) -> bool:
    return any(
        word.removesuffix(ending) + more in COMMON
        for ending in ("", "s", "es", "ed", "ing", "ly")
        for more in ("", "e")
    )


def _first(words: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, words)))[:MOST_WORDS]
