"""Makes other people's text safe to show in a terminal or a chat."""

import itertools
import re
from urllib.parse import urlsplit

from .paths import file_name

LONGEST_LABEL, MOST_PARTS = 48, 3
# What a terminal, Markdown, HTML or a chat's mentions would act on.
MARKUP = re.compile(r"[\[\]<>`*|~\\@&$]|__")
OUTSIDE_CODE = re.compile(r"[`<>@]")  # what ends a code span, or rings somebody even inside one
SETTING_UP = re.compile(r"^(?:cd \S+ (?:&&|;) |\w+=\S* )+")
PLAIN_WORD = re.compile(r"(?!-p.)[\w./:+,-]{1,60}")
ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]{0,32}[ -/]{0,4}[@-~]|\][^\x07\x1b]{0,512}\x07?)?")


def printable(text: str, longest: int = 200) -> str:
    """One line, with no control, invisible or direction-changing character."""
    text = text[: 4 * longest]
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in ESCAPE_SEQUENCE.sub("", text))
    text = " ".join(text.split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


def printable_lines(text: str) -> str:
    """With its line breaks and its indentation."""
    kept = (each if each.isprintable() or each in "\n\t" else " " for each in ESCAPE_SEQUENCE.sub("", text))
    return "".join(kept)


def name_of(subject: str) -> str:
    """A URL's site or a file's own name, without the rest of the address or path."""
    if "://" not in subject[:16]:
        return file_name(subject)
    try:
        return urlsplit(subject).hostname or ""
    except ValueError:
        return ""


def label_of(subject: str) -> str:
    return plain(name_of(subject), LONGEST_LABEL)


def source_label(subject: str) -> str:
    """A site, or as much of a path's end as fits. A folder's name tells one `__init__.py` from another."""
    if "://" in subject[:16]:
        return label_of(subject)
    parts = [part for part in printable(subject, 4_096).replace("\\", "/").split("/") if part not in ("", ".")]
    is_absolute = subject.startswith(("/", "\\", "~")) or subject[1:2] == ":"
    parts = parts[-MOST_PARTS:] if is_absolute else parts
    while len(parts) > 1 and len("/".join(parts)) > LONGEST_LABEL:
        del parts[0]
    return in_code(path) if "__" in (path := "/".join(parts)) else plain(path, LONGEST_LABEL)


def in_code(text: str) -> str:
    """As a code span, in which Markdown leaves underscores alone."""
    return f"`{printable(OUTSIDE_CODE.sub('_', printable(text)), LONGEST_LABEL)}`"


def plain(text: str, longest: int) -> str:
    return printable(MARKUP.sub("_", printable(text, max(longest, 200))), longest)


def command_label(command: str) -> str:
    """A command's first plain words. It stops before a quotation or an assignment, which is where a secret stands."""
    words = SETTING_UP.sub("", printable(command, 400)).split()
    plain = list(itertools.takewhile(PLAIN_WORD.fullmatch, words))
    label = " ".join(plain) + (" …" if plain and len(plain) < len(words) else "")
    return printable(MARKUP.sub("_", label), LONGEST_LABEL)
