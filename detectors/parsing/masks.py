"""Finds what Hermes puts in the place of a value that looks like a secret."""

import re
from collections import Counter

# Each pattern opens with a literal, which keeps the search quick.
LABELLED = re.compile(r"«redacted:([^\s…»]{1,40})…»")
SHORTENED = re.compile(r"\.\.\.(?<=([\w-]{6})\.\.\.)[\w-]{4}(?![\w-])")
PHONE = re.compile(r"\+(?:[1-9]\*{4}[0-9]{2}|[1-9][0-9]{2}\*{4}[0-9]{4})")  # also a version or a map reference
STARS = re.compile(r"\*\*\*(?<!\*{4})(?![*\w])@?")  # with the sign that ends a URL's credentials
NAMED = re.compile(r"""\b\w{1,60}(?:["']? ?[=:] ?["']?|: [A-Za-z][\w.+-]{0,20} |://)\Z""")
PRIVATE_KEY = "[REDACTED PRIVATE KEY]", "PRIVATE KEY-----"
# Masks that hardly ever stand in a text by chance, unlike three dots or three stars.
TELLING = re.compile(
    r"[«+\[]|(?:sk[-_]|gh[pousr]_|github|eyJ|AKIA|AIza|xox|hf_|pypi-|npm_)[\w-]*\.\.\.|(?:bot)?[0-9]{8,}:|[^@]*\*@"
)
LONGEST_NAME, MOST_STARS, MOST_DOTS = 70, 200, 2_000
CHARS_A_STAR = 500
# The most that a mask is taken to hide, by how it opens: a private key, a JSON web token, a phone number.
MOST_HIDDEN, MOST_OF_OTHERS = {"[": 4_000, "eyJ": 2_000, "+": 8}, 200

Mask = tuple[str, str]  # with a piece of the text that it stands for


def masks_in(text: str) -> Counter[Mask] | None:
    """Every result passes here. A search for one character is many times quicker than one for several."""
    masks: list[Mask] = []
    if "«" in text:
        masks += [(found[0], found[1]) for found in LABELLED.finditer(text)]
    if "Y" in text and text.rfind(PRIVATE_KEY[0]) >= 0:
        masks += [PRIVATE_KEY] * text.count(PRIVATE_KEY[0])
    at, tried, place = len(text), 0, len(masks)
    while (at := text.rfind("...", 0, at)) >= 0 and (tried := tried + 1) <= MOST_DOTS:
        if found := SHORTENED.match(text, at):
            masks.insert(place, (found[1] + found[0], found[1]))
    if "*" in text and (at := _first_stars(text)) >= 0:
        masks += [(found[0], found[0].partition("*")[0]) for found in PHONE.finditer(text, max(at - 4, 0))]
        for stars, _ in zip(STARS.finditer(text, at), range(MOST_STARS), strict=False):
            if name := NAMED.search(text, max(stars.start() - LONGEST_NAME, 0), stars.start()):
                masks.append((name[0] + stars[0], name[0]))
    return Counter(masks) if masks else None


def room_of_masks(text: str) -> tuple[int, int]:
    """How many of its characters are the signs of masks, and the most characters that those stand for."""
    signs = most_hidden = 0
    for (mask, _), count in (masks_in(text) or {}).items():
        signs += count * (len(mask) if mask[0] in "«[" else mask.count("*") or len("..."))
        most_hidden += count * next((n for start, n in MOST_HIDDEN.items() if mask.startswith(start)), MOST_OF_OTHERS)
    return signs, most_hidden


def _first_stars(text: str) -> int:
    """Goes from star to star for as long as they are far apart."""
    at = text.find("*")
    for _ in range(len(text) // CHARS_A_STAR):
        if at < 0 or text[at : at + 3] == "***":
            return at
        at = text.find("*", at + 1)
    return text.find("***", at) if at >= 0 else at
