"""Finds the sources that a name means, and says how much of each the model has."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...base.labels import label_of, name_of, printable
from ...base.paths import is_one_path, same_file
from ...detectors.findings import Cut, share
from ...detectors.tracking.view.sources import LINES, Extent, Kind, Source, extent_of
from ...host.machine import Machine
from .output import counted, wrapped

NAMED_KINDS = (Kind.FILE, Kind.PAGE, Kind.SKILL, Kind.IMAGE)
MOST_SHOWN, MOST_RANGES = 5, 6
LONGEST_NAME, LONGEST_SUMMARY = 120, 5_000
FILE_NAME = re.compile(r"\S{1,4096}\.[A-Za-z]\w{0,7}")
MAY_BE_A_SUMMARY = "Before 0.18, Hermes returns a summary of a long page as if it were the page, and this may be one."


def sources_called(wanted: str, sources: Iterable[Source]) -> list[Source]:
    """By a path, a URL, a site or a skill's name. Failing that, by some words of a command or a call."""
    wanted, sources = wanted.casefold(), [source for source in sources if source.name.kind is not Kind.ACTION]
    named = [source for source in sources if source.name.kind in NAMED_KINDS and _is_called(source, wanted)]
    return (named or [source for source in sources if wanted in source.name.label.casefold()])[-MOST_SHOWN:]


def _is_called(source: Source, wanted: str) -> bool:
    label = source.name.label.casefold()
    if source.name.kind is Kind.PAGE:
        return wanted.rstrip("/") in (label.rstrip("/"), label.partition("://")[2].rstrip("/"), name_of(label))
    return is_one_path(label, wanted) or (len(wanted) < len(label) and same_file(label, wanted))


def skills_in(sources: Iterable[Source]) -> dict[str, str]:
    """What has become of each skill that was loaded."""
    return {
        source.name.label: _state_of(source) for source in sources if source.name.kind is Kind.SKILL and source.parts
    }


def _state_of(skill: Source) -> str:
    if all(part.gone for part in skill.parts):
        return "lost"
    if not skill.whole:
        return "in part"
    return "reloaded" if any(part.gone for part in skill.parts) else "loaded"


def as_last_read(source: Source) -> Source:
    """A file that was edited and not read again is known to the model only as it was."""
    return source.earlier if source.earlier and not source.parts else source


def _of_an_earlier_version(source: Source) -> Extent | None:
    """The most that the model still has of a file as it was before a change, beside what it has read since."""
    shown = as_last_read(source)
    versions = [each for each in (*source.before_patches, source.earlier) if each and each is not shown]
    if shown.whole or shown.name.kind is not Kind.FILE:
        return None
    return max((extent for extent in map(extent_of, versions) if extent.seen), key=lambda e: e.seen or 0, default=None)


def only_by_words(wanted: str, found: Sequence[Source]) -> str:
    """So that all of `wc -l a.txt` is not taken for all of the file."""
    if not found or found[0].name.kind in NAMED_KINDS or not FILE_NAME.fullmatch(wanted):
        return ""
    name = printable(wanted, 80)
    return wrapped(f"No file tool read {name}. These calls name it, and the figures are of what they returned.")


def as_json(source: Source) -> dict[str, Any]:
    extent, earlier = extent_of(as_last_read(source)), _of_an_earlier_version(source)
    return {
        "name": source.name.label,
        "kind": source.name.kind.value,
        "seen": extent.seen,
        "total": extent.total,
        "unit": extent.unit,
        "missing": [list(each) for each in extent.missing],
        "gone": extent.gone,
        "edited_since": as_last_read(source) is not source,
        "seen_of_an_earlier_version": earlier.seen if earlier else 0,
        "certain": extent.certain and not source.out_of_reach,
    }


def in_words(source: Source, machine: Machine, *, pages_may_be_summaries: bool) -> str:
    earlier = _of_an_earlier_version(source)
    edited, source = as_last_read(source) is not source, as_last_read(source)
    extent = extent_of(source)
    sentences = [*_sentences(extent)]
    if extent.certain and not extent.gone and source.parts and all(part.gone and part.spans for part in source.parts):
        sentences = ["a part of it was read, and is gone."]  # less than one whole line
    if (plugins := may_have_shortened(source, machine)) and source.whole:
        sentences = [
            f"the model has {_amount(extent.total or 0, extent.unit)}, after {plugins}, which may have shortened it."
        ]
    if source.out_of_reach:
        more = "It arrived smaller than it is." if source.name.kind is Kind.IMAGE else "The file holds more than that."
        sentences.append(f"{more} What else of it reached the model cannot be counted.")
    if earlier:
        amount = share(Cut(earlier.seen, earlier.total, earlier.unit))
        lacking = f", without {_ranges(earlier)}" if earlier.missing else ""
        sentences.append(f"It also has the file as it was before a change: {amount}{lacking}.")
    if edited or _has_changed(source, machine):
        sentences.append("The file has changed since.")
    elif _was_written_to(source, machine):
        sentences.append("The file has been written to since it was first read.")
    if pages_may_be_summaries and source.name.kind is Kind.PAGE and 0 < (extent.total or 0) <= LONGEST_SUMMARY:
        sentences.append(MAY_BE_A_SUMMARY)
    return f"{name_in_words(source)}: {' '.join(sentences)}"


def may_have_shortened(source: Source, machine: Machine) -> str:
    """The plugins that can change a command's output before any result holds it."""
    plugins = machine.plugins_on(["transform_terminal_output"]) if source.name.kind is Kind.COMMAND else []
    return f"the plugin {' or '.join(map(label_of, plugins[:MOST_SHOWN]))}" if plugins else ""


def name_in_words(source: Source) -> str:
    kind, label, _ = source.name
    if kind in (Kind.COMMAND, Kind.SCRIPT):
        return f'The output of "{printable(label, LONGEST_NAME)}"'
    is_long_path = kind is Kind.FILE and len(label) > LONGEST_NAME
    return printable(f"…{label[1 - LONGEST_NAME :]}" if is_long_path else label, LONGEST_NAME)


def how_to_get_the_rest(source: Source) -> str:
    """A sentence to paste, where whole lines of a file are missing."""
    extent = extent_of(source := as_last_read(source))
    if extent.unit != LINES or sum(last - first + 1 for first, last in extent.missing) <= len(extent.in_part):
        return ""
    path = source.name.label if source.unit == LINES or not source.copy else source.copy.name.label
    if len(extent.missing) > MOST_RANGES:
        extent = extent._replace(missing=[(extent.missing[0][0], extent.missing[-1][1])])
    return printable(f"Read {_ranges(extent)} of {path}, in pages.", 600)


def with_rest(story: str, rest: str, between: str = "") -> str:
    # On a line of its own and unwrapped, so that it can be copied.
    return "\n".join(filter(None, [wrapped(story), between, rest and f"To get the rest, paste:\n{rest}"]))


def _sentences(extent: Extent) -> Iterator[str]:
    seen, total, unit = extent.seen, extent.total, extent.unit
    if not extent.certain:
        known = f"got at least {share(Cut(seen, total, unit))}" if seen else "may have some of it"
        yield f"the model {known}. Which ranges it has cannot be shown from what Hermes gives."
    elif extent.gone and not seen:
        one = extent.gone == 1
        yield f"{_amount(extent.gone, unit)} {'was' if one else 'were'} read, and {'is' if one else 'are'} gone."
    elif total is not None and seen == total:
        yield f"the model has all of it, {_amount(total, unit)}."
    elif total is None:
        yield f"the model has {_amount(seen, unit)}, and there may be more." if seen else "none of it has arrived."
    else:
        amount = share(Cut(seen, total, unit)) + (" in full" if extent.in_part else "")
        yield f"the model has {amount}. Missing: {_ranges(extent)}."
    if extent.gone and seen:
        yield f"It had another {_amount(extent.gone, unit)}, now gone."
    if extent.in_part and extent.certain:
        yield f"Of {counted(len(extent.in_part), 'line')}, only a part arrived."


def _amount(number: int, unit: str) -> str:
    return f"1 {unit.removesuffix('s').replace('matche', 'match')}" if number == 1 else f"{number:,} {unit}"


def _ranges(extent: Extent) -> str:
    ranges = [f"{first:,}" if first == last else f"{first:,} to {last:,}" for first, last in extent.missing]
    more = f" and {counted(len(ranges) - MOST_RANGES, 'more range')}" if len(ranges) > MOST_RANGES else ""
    unit = (
        extent.unit.removesuffix("s")
        if len(ranges) == 1 and " to " not in ranges[0] and extent.unit == LINES
        else extent.unit
    )
    return f"{unit} {', '.join(ranges[:MOST_RANGES])}{more}"


def _has_changed(source: Source, machine: Machine) -> bool:
    if source.name.kind is Kind.FILE and source.version is not None and (file := machine.open(source.name.label)):
        with file:
            return file.seek(0, os.SEEK_END) != source.version
    return False


def _was_written_to(source: Source, machine: Machine) -> bool:
    """An edit can keep the size. Only a live view knows when the file was read."""
    if source.name.kind is Kind.FILE and source.since and (path := machine.locate(source.name.label)):
        with contextlib.suppress(OSError):
            return path.stat().st_mtime > source.since
    return False
