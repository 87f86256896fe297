"""What Hermes itself wrote into a hit, without anything that the scenario put there."""

import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from ...base.values import leading_object
from ...fixture_gen.measures.compaction import SummarySent
from ...fixture_gen.rig.probe import TOOLS
from ...fixture_gen.rig.sandbox import HOME, TEMP, WORK
from ...fixture_gen.scenario import Format
from ...fixture_gen.script import DONE, Ask, Call
from ...fixture_gen.storage.recordings import Recording
from ..judging.shapes import TEXT, excerpt_of, skeleton

PLACES = {HOME: "$HERMES_HOME", TEMP: "$TMPDIR", f"{WORK}/": "", WORK: "."}
OF_THE_RIG = re.compile(
    rf"{'|'.join(TOOLS[::-1])}|<image \w+>|\((?:preamble|instructions|template)\)|(?<![A-Za-z])call_[0-9]+"
    r"|(?<=[_-])[0-9a-f]{8,}\b|\b[0-9]+x[0-9]+\b|(?m:^ *N\|)"
)
SEVERAL_TEXTS = re.compile(rf"{TEXT}(?:\s*{TEXT})+")
SHORTEST_OWN = 5


def marker_fields(form: Format, recording: Recording) -> dict[str, str]:
    """Each key of a JSON result with its text. Text outside any JSON has the key ``."""
    if any(isinstance(each, SummarySent) for case in form.cases.values() for each in case.measures):
        return {}  # its excerpt only lists roles
    excerpt, found = excerpt_of(form, recording), dict[str, str]()
    inputs = [[*case.script, case.helper, case.subagents, dict(case.files)] for case in form.cases.values()]
    own = sorted({skeleton(each).strip() for each in _strings_of([inputs, Ask(), DONE])}, key=len, reverse=True)
    if data := leading_object(excerpt):
        for path, value in _leaves(data, ""):
            found.setdefault(path, value if isinstance(value, str) else "")
        excerpt = excerpt.partition("}\n\n")[2]
    return {path: _without(own, skeleton(text)) for path, text in (found | {"": excerpt}).items()}


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key if key.isidentifier() else '*'}".lstrip("."))
    elif isinstance(value, list) and value:
        yield from _leaves(value[0], path)
    else:
        yield path, value


def _strings_of(value: Any) -> Iterator[str]:
    """The words of a script. The name of a tool or of an argument is Hermes's."""
    if isinstance(value, str):
        yield from [value] * (len(value) >= SHORTEST_OWN and not value.isidentifier())
    elif isinstance(value, Call):
        yield from _strings_of(value.arguments)
    elif is_dataclass(value):
        yield from _strings_of([getattr(value, each.name) for each in fields(value)])
    elif isinstance(value, dict | list | tuple):
        for each in value.items() if isinstance(value, dict) else value:
            yield from _strings_of(each)


def _without(own: list[str], text: str) -> str:
    for each in filter(None, own):
        text = text.replace(each, TEXT)
    for place, name in PLACES.items():
        text = text.replace(place, name)
    text = " ".join(SEVERAL_TEXTS.sub(TEXT, OF_THE_RIG.sub(TEXT, text)).split())
    return text.removeprefix(TEXT).removesuffix(TEXT).strip()
