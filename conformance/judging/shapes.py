"""What a format looks like on a build, taken from what the model received and not from any detector."""

import functools
import os
import re
from collections import Counter

from ...detectors.parsing.messages import unwrapped
from ...fixture_gen.inputs.dye import TOKEN, token
from ...fixture_gen.scenario import Format, Role
from ...fixture_gen.storage.recordings import Recording, received_in, truths_in

NUMBER = re.compile(r"(?:(?<=\\n)|\b)[0-9]+(,[0-9]{3})*(?:\.[0-9]+)?\b")
PADDING = re.compile(r"\.{5,}")
SEPARATOR = re.compile(r" |\n|\\n")
WORDS = re.compile(r"(?<!\\)[A-Za-z]")
TEXT = "<text>"
SAME_ON_MANY_BUILDS = 1_024  # texts worth remembering


def example_of(form: Format, recording: Recording) -> str:
    """The largest hit as it arrived, with each run of dye shortened to its ends. Empty if nothing was lost."""
    return shortened(excerpt_of(form, recording))


@functools.lru_cache(maxsize=SAME_ON_MANY_BUILDS)
def shortened(text: str) -> str:
    """With each run of dye shortened to its ends."""
    return "".join(part if isinstance(part, str) else _ends(part) for part in _runs(text))


def skeleton_of(form: Format, recording: Recording) -> str:
    return skeleton(excerpt_of(form, recording))


@functools.lru_cache(maxsize=SAME_ON_MANY_BUILDS)
def skeleton(text: str) -> str:
    """A hit without its dye and its numbers, so that it changes only when the format does."""
    parts = _runs(text)
    for at, run in enumerate(parts):
        if isinstance(run, list):
            parts[at - 1] = _without_token_end(str(parts[at - 1]), run[0])
            parts[at + 1] = _without_token_start(str(parts[at + 1]), run[-1])
    return "".join(NUMBER.sub(_masked, part) if isinstance(part, str) else TEXT for part in parts)


def excerpt_of(form: Format, recording: Recording) -> str:
    for key, case in sorted(form.cases.items(), key=lambda item: item[1].role is not Role.FAR_OVER):
        if (recorded := recording.cases.get(key)) is None:
            continue
        for measure, truth in zip(case.measures, truths_in(recorded), strict=True):
            if truth.lost:
                return unwrapped(measure.excerpt(received_in(recorded)))
    return ""


def _runs(text: str) -> list[str | list[str]]:
    """Text and runs of tokens in turn, beginning and ending with text."""
    pieces = TOKEN.split(text)
    between = [PADDING.sub("", glue) for glue in pieces[0::3]]
    tokens = [(colour, int(number)) for colour, number in zip(pieces[1::3], pieces[2::3], strict=True)]
    forms = [re.sub(r" *[0-9]+", "0", glue) for glue in between]
    frequency = Counter(forms)
    parts: list[str | list[str]] = []
    for at, (colour, number) in enumerate(tokens):
        follows = at and tokens[at - 1] == (colour, number - 1)
        if follows and (frequency[forms[at]] >= 3 or not WORDS.search(between[at])) and isinstance(parts[-1], list):
            parts[-1].append(token(colour, number))
        else:
            parts += [between[at], [token(colour, number)]]
    return [*parts, between[-1]]


def _ends(run: list[str]) -> str:
    return run[0] if len(run) == 1 else f"{run[0]} ⋯ {run[-1]}"


def _masked(number: re.Match[str]) -> str:
    return "N,N" if number[1] else "N"


def _without_token_start(text: str, last: str) -> str:
    """A cut falls anywhere, so part of the next token may follow a run."""
    separator = SEPARATOR.match(text)
    if not separator:
        return text
    rest = text[separator.end() :]
    stub = os.path.commonprefix([rest, token(last[:3], int(last[3:]) + 1)])  # noqa: RUF071
    return rest[len(stub) :] if stub or separator[0] == " " else text


def _without_token_end(text: str, first: str) -> str:
    previous = token(first[:3], int(first[3:]) - 1)
    for separator in (" ", "\n", "\\n"):
        if text.endswith(separator) and int(first[3:]):
            rest = text.removesuffix(separator)
            stub = os.path.commonprefix([rest[::-1], previous[::-1]])  # noqa: RUF071
            return rest[: len(rest) - len(stub)] if stub else text
    return text if int(first[3:]) else text.rstrip(".")
