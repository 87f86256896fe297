"""Makes other people's text safe to show in a terminal or a chat."""

import re
from urllib.parse import urlsplit

from .follow_ups import file_name

LONGEST_LABEL = 48
# What a terminal, Markdown, HTML or a chat's mentions would act on.
MARKUP = re.compile(r"[\[\]<>`*|~\\@&$]|__")
ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]{0,32}[ -/]{0,4}[@-~]|\][^\x07\x1b]{0,512}\x07?)?")


def printable(text: str, longest: int = 200) -> str:
    """One line, with no control, invisible or direction-changing character."""
    text = ESCAPE_SEQUENCE.sub("", text[: 4 * longest])
    text = "".join(character if character.isprintable() else " " for character in text)
    text = " ".join(text.split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


def name_of(subject: str) -> str:
    """A URL's site or a file's own name, without the rest of the address or path."""
    if "://" not in subject[:16]:
        return file_name(subject)
    try:
        return urlsplit(subject).hostname or ""
    except ValueError:
        return ""


def label_of(subject: str) -> str:
    return printable(MARKUP.sub("_", printable(name_of(subject))), LONGEST_LABEL)
