"""Reads a user's message for what it is about: its distinctive words, and whether it asks for all of something."""

import re
from typing import NamedTuple

from .common_words import COMMON, COMMON_UNSPACED

MOST_CHARS, MOST_WORDS = 4_000, 24
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Lao, Japanese, Chinese and Korean
ADDRESS = re.compile(r"(?a)https?://\S+|[\w.~-]{0,80}(?:/[\w.-]{1,80}){1,20}\.\w{1,5}\b")
QUOTED = re.compile(
    r"""`([^`\n]{2,80})`|["“„«「『]([^"“”„«»「」『』\n]{2,80})["”“»」』]|(?<!\w)'([^'\n]{3,80})'(?!\w)"""
)
WORD = re.compile(rf"(?:--)?[^\W{UNSPACED}]+(?:[.:-][^\W{UNSPACED}]+)*")
IDENTIFIER = re.compile(r"--|.*(?:[a-z][A-Z]|\w_|_\w|\w\.\w\w|[A-Za-z]-?[0-9]|[0-9]{4}|[0-9]\.[0-9])|[A-Z]{3,}")
# A run of one script. Hiragana is left out, since it mostly spells the grammar.
RUN = re.compile("[\u0e00-\u0eff]{3,}|[\u30a1-\u30fc\u3400-\u9fff]{2,}|[\uac00-\ud7af]{2,}")
PHRASE = re.compile("[\u3040-\u30ff\u3400-\u9fff]{7,}")
WHOLE = re.compile(
    r"(?i)\b(?:(?:the|this|that|its) (?:whole|entire|complete|full) (?!(?:name|path|url|signature|text of the error)\b)"
    r"|in (?:full|its entirety)|all of (?:it|this|that|the (?:file|page|doc\w*|output|log))"
    r"|(?:start|top) to (?:end|finish|bottom)|how many \w+ (?:are|does)\b"
    r"|(?:table|list|index|count) of (?:all|every)\b|all the \w+ in (?:it|this|that|the)\b"
    r"|end to end|(?:list|find|count|extract|show|name|check)(?: me)? (?:all|every)\b"
    r"|(?:summari[sz]e|proofread|translate|audit|review) (?:it\b|(?:this|that|the) (?:file|page|doc\w*|article|log"
    r"|module)|\S+[./]\w+)|ganzen?\b|gesamten?\b|tout le\b|todo el\b)"
    r"|全文|整个|整個|整篇|全部|全体|すべて|全て|전체|전부|ทั้งหมด"
)


class Question(NamedTuple):
    exact: list[str]  # identifiers and quotations, which count as they are spelt
    words: list[str]  # ordinary ones, in lower case
    runs: list[str]  # of a script without spaces, where any long part may be a word
    phrases: list[str]  # the same with their grammar, of which only a long part counts
    wants_all: bool
    text: str  # in lower case, for a heading that it names in ordinary words


def question_in(message: str) -> Question:
    # A pasted text usually stands between the opening and the question.
    text = message if len(message) <= MOST_CHARS else f"{message[: MOST_CHARS // 2]}\n{message[-MOST_CHARS // 2 :]}"
    wants_all, text = bool(WHOLE.search(text)), ADDRESS.sub(" ", text)
    exact = [found[found.lastindex or 0].removesuffix("()").strip() for found in QUOTED.finditer(text)]
    words = []
    for word in WORD.findall(text := QUOTED.sub(" ", text)):
        if word.lower() not in COMMON and len(word) >= 3 and IDENTIFIER.match(word):
            exact.append(word)
        elif len(word) >= 4 and not _is_common(word.lower()):
            words.append(word.lower())
    runs = RUN.findall(COMMON_UNSPACED.sub(" ", text))
    return Question(_first(exact), _first(words), _first(runs), _first(PHRASE.findall(text)), wants_all, text.lower())


def stem_of(word: str) -> str:
    """Enough of an English word to find its other forms. It does no harm to the words of other languages."""
    ending = next((each for each in ("ies", "ing", "es", "ed", "s", "e", "y") if word.endswith(each)), "")
    return word.removesuffix(ending) if len(word) - len(ending) >= 4 else word


def _is_common(word: str) -> bool:
    return any(
        word.removesuffix(ending) + more in COMMON
        for ending in ("", "s", "es", "ed", "ing", "ly")
        for more in ("", "e")
    )


def _first(words: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, words)))[:MOST_WORDS]
