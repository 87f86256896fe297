"""Compares the view's ranges with the dye in the last request that the model server received."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...detectors.tracking.view.sources import LINES, Extent, Kind, Source, extent_of
from ...detectors.tracking.view.spans import size_of, without
from ...detectors.tracking.view.view import View
from ...fixture_gen.inputs.dye import CELL
from ...fixture_gen.inputs.images import Png
from ...fixture_gen.inputs.recipes import TextRecipe, text_of
from ...fixture_gen.measures import strings_in, tool_rows
from ...fixture_gen.measures.pictures import sizes_in
from ...fixture_gen.rig.sandbox import HOME, WORK
from ...fixture_gen.scenario import Case
from ...fixture_gen.storage.recordings import received_in
from ...host.wires import PROMPT_ROLES, messages_of, prompt_of
from .comparison import ABSOLUTE, RELATIVE

DYE = re.compile(r"[a-z]{3}[0-9]{6}")
# The calls by which a scenario has one of its files returned as it is.
PRINTS_A_FILE = re.compile(
    r"(?:cat|probe_read) (\S+)|text = open\('(\S+)'\)\.read\(\)\n(?!.*(?:stderr|sleep|wait))", re.DOTALL
)


class Agreement(NamedTuple):
    source: Source
    wrong: str  # empty if the view agrees with the dye


def agreements(view: View, case: Case, recorded: Mapping[str, Any]) -> Iterator[Agreement]:
    """For each source that is one of the case's inputs, and whose ranges the view claims to know."""
    inputs = [(source, recipe) for source in view if (recipe := _input_of(source, case))]
    if not inputs:
        return
    body = received_in(recorded).bodies()[-1]
    # What the model itself wrote, or a summary quotes, is not the source arriving.
    prompt = [prompt_of(body), *(each for each in messages_of(body) if each.get("role") in PROMPT_ROLES)]
    rows = tool_rows(body)
    sent = set(DYE.findall("\n".join(strings_in([prompt, rows]))))
    for source, recipe in inputs:
        extent = extent_of(source)
        if not extent.certain:
            continue
        if isinstance(recipe, Png) and not source.out_of_reach:
            arrived = any(sizes_in(rows.get(part.carrier)) for part in source.parts if part.spans)
            yield Agreement(source, "" if arrived == bool(extent.seen) else f"it says {extent.seen} of 1 images")
        elif isinstance(recipe, str | TextRecipe) and _dye_of(recipe)[2]:
            yield Agreement(source, _disagreement(extent, recipe, sent))


def _input_of(source: Source, case: Case) -> object:
    kind, label, _ = source.name
    files = {f"{WORK}/{name}": each for name, each in case.files.items()}
    files |= {f"{HOME}/{name}": each for name, each in case.home.items()}
    for ask in case.asks:
        files |= ask.options.get("write", {})
    if kind is Kind.PAGE:
        return case.web.pages.get(label)
    if kind is Kind.SKILL:
        label = f"{HOME}/skills/{label}/SKILL.md"
    elif kind not in (Kind.FILE, Kind.IMAGE):
        printed = PRINTS_A_FILE.match(label)
        label = (printed[1] or printed[2]) if printed and (printed[2] or printed.end() == len(label)) else ""
    return files.get(label if label.startswith("/") else f"{WORK}/{label}")


@functools.lru_cache(maxsize=16)
def _dye_of(recipe: str | TextRecipe) -> tuple[str, list[str], set[str]]:
    """Its text, its lines, and the tokens that stand in it once: of any other, the dye cannot tell which arrived."""
    text = text_of(recipe)
    return text, text.split("\n"), {token for token, times in Counter(DYE.findall(text)).items() if times == 1}


def _disagreement(extent: Extent, recipe: str | TextRecipe, sent: set[str]) -> str:
    """A line counts as seen if all of its dye arrived, unless the view says that a cut falls in it.

    Characters are held to the judge's tolerance."""
    text, lines, dye = _dye_of(recipe)
    missing = [(first - 1, last) for first, last in extent.missing]
    seen = without([(0, extent.total or (extent.seen or 0) + size_of(missing))], missing)
    by_line = extent.unit == LINES
    parts = ["\n".join(lines[start:end]) if by_line else text[start:end] for start, end in seen]
    claimed = dye.intersection(DYE.findall("\n".join(parts)))
    unclaimed = (sent & dye) - claimed
    if by_line and unclaimed:
        in_part = (tokens for tokens in map(DYE.findall, lines) if not sent.issuperset(tokens))
        unclaimed.difference_update(*in_part, *(DYE.findall(lines[number - 1]) for number in extent.in_part))
    wrong = sorted((claimed - sent) | unclaimed)
    if len(wrong) <= (0 if by_line else max(RELATIVE * (extent.seen or 0), ABSOLUTE) / CELL):
        return ""
    return (
        f"it says {extent.seen} of {extent.total} {extent.unit}, and is wrong about {len(wrong)} tokens from {wrong[0]}"
    )
