"""Evidence: the verdict of each format of each rule on each build, tied to the code that earned it."""

import enum
import itertools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from ..base.errors import OffcutsError

FORMAT = 2
SHIPPED = Path(__file__).with_name("evidence.json")
NONE: Mapping[str, Any] = MappingProxyType({})
Value = TypeVar("Value")


class Verdict(enum.StrEnum):
    FAILING = "failing"
    UNTESTED = "untested"
    VERIFIED = "verified"
    BLIND = "blind"
    ABSENT = "absent"


VERDICTS = {verdict.value: verdict for verdict in Verdict}
# A rule takes the first of these that any of its formats has.
PRECEDENCE = (Verdict.FAILING, Verdict.VERIFIED, Verdict.UNTESTED, Verdict.BLIND, Verdict.ABSENT)
UNPROVED = {Verdict.BLIND: "blind to", Verdict.UNTESTED: "untested on"}


class Outcome(NamedTuple):
    """Of one format."""

    verdict: Verdict
    reason: str


class Cell(NamedTuple):
    """One rule on one build. Where it has formats, `cell_of` derives the verdict and the reason from theirs."""

    verdict: Verdict
    reason: str
    scenario: str = ""  # the digest of the cases that were judged
    thresholds: Mapping[str, Sequence[Any]] = NONE  # by format: largest whole size, unit
    fixes: Mapping[str, Any] = NONE  # settings, at the value that was shown to work
    formats: Mapping[str, Outcome] = NONE

    @property
    def partial(self) -> bool:
        """Whether it is verified in some formats, and blind or untested in others."""
        return self.verdict is Verdict.VERIFIED and any(each.verdict in UNPROVED for each in self.formats.values())


def cell_of(
    formats: Mapping[str, Outcome],
    scenario: str = "",
    thresholds: Mapping[str, Sequence[Any]] = NONE,
    fixes: Mapping[str, Any] = NONE,
) -> Cell:
    if len(formats) == 1:
        ((verdict, reason),) = formats.values()
        return Cell(verdict, reason, scenario, thresholds, fixes, formats)
    verdict = min((each.verdict for each in formats.values()), key=PRECEDENCE.index)
    reasons = [each.reason for each in formats.values() if each.verdict is verdict]
    if verdict is Verdict.VERIFIED:
        reasons = [f"verified in {len(reasons)} of {len(formats)} formats", *unproved_in(formats)]
    return Cell(verdict, "; ".join(dict.fromkeys(reasons)), scenario, thresholds, fixes, formats)


def unproved_in(formats: Mapping[str, Outcome]) -> list[str]:
    """Such as `blind to chat, responses: the hook never arrives`."""
    names: dict[Outcome, list[str]] = {}
    for name, outcome in formats.items():
        if outcome.verdict in UNPROVED:
            names.setdefault(outcome, []).append(name)
    return [f"{UNPROVED[verdict]} {', '.join(each)}: {reason}" for (verdict, reason), each in names.items()]


class BuildEvidence(NamedTuple):
    version: str
    kind: str
    fingerprint: str
    cells: Mapping[str, Cell]

    @property
    def label(self) -> str:
        return self.version if self.kind == "release" else f"{self.version} ({self.kind})"


class Evidence(NamedTuple):
    detectors: Mapping[str, str]  # each rule's digest when it was judged
    builds: Sequence[BuildEvidence]  # oldest first

    def ranges(self, value_of: Callable[[BuildEvidence], Value]) -> list[tuple[str, Value]]:
        """Neighbouring builds that agree, as `0.13.0 to 0.17.0`. A range never mixes kinds of build."""
        ranges = []
        for (_, value), group in itertools.groupby(self.builds, lambda build: (build.kind, value_of(build))):
            first, *rest = group
            ranges.append((f"{first.version} to {rest[-1].label}" if rest else first.label, value))
        return ranges


def load_evidence(path: Path = SHIPPED) -> Evidence:
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format"] not in (1, FORMAT):
            raise OffcutsError(f"{path.name} has format {stored['format']}, and this Offcuts reads {FORMAT}; update it")
        return _from_format_1(stored) if stored["format"] == 1 else _from_stored(stored)
    except FileNotFoundError as error:
        raise OffcutsError(f"the evidence file {path.name} is missing; reinstall Offcuts") from error
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise OffcutsError(f"the evidence file {path.name} is damaged; reinstall Offcuts") from error


def _from_stored(stored: Mapping[str, Any]) -> Evidence:
    cells: dict[str, dict[str, Cell]] = {build["version"]: {} for build in stored["builds"]}
    for rule, entries in stored["cells"].items():
        for entry in entries:
            cell = _cell_from(entry)
            for version in entry["builds"]:
                cells[version][rule] = cell
    return Evidence(dict(stored["detectors"]), [_build(each, cells[each["version"]]) for each in stored["builds"]])


def _from_format_1(stored: Mapping[str, Any]) -> Evidence:
    """It has no verdicts by format, so it vouches for no detector until its recordings have been judged again."""
    builds = [
        _build(entry, {rule: _cell_from(cell) for rule, cell in entry["cells"].items()}) for entry in stored["builds"]
    ]
    return Evidence({}, builds)


def _build(entry: Mapping[str, Any], cells: Mapping[str, Cell]) -> BuildEvidence:
    return BuildEvidence(str(entry["version"]), str(entry["kind"]), str(entry["fingerprint"]), cells)


def _cell_from(entry: Mapping[str, Any]) -> Cell:
    thresholds = {name: [int(size), str(unit)] for name, (size, unit) in entry.get("thresholds", NONE).items()}
    rest = str(entry.get("scenario", "")), thresholds, dict(entry.get("fixes", ()))
    if "formats" not in entry:
        return Cell(VERDICTS[entry["verdict"]], str(entry["reason"]), *rest)
    formats = {name: Outcome(VERDICTS[verdict], str(reason)) for name, (verdict, reason) in entry["formats"].items()}
    return cell_of(formats, *rest)


def render_evidence(evidence: Evidence) -> str:
    """One line for the builds on which a rule fares alike, so that a diff shows which verdicts moved."""
    alike: dict[str, dict[str, list[str]]] = {}
    for build in evidence.builds:
        for rule, cell in build.cells.items():
            derived = ("verdict", "reason") if cell.formats else ()
            fields = {key: value for key, value in cell._asdict().items() if value and key not in derived}
            alike.setdefault(rule, {}).setdefault(json.dumps(fields), []).append(build.version)

    def rows(cells: Mapping[str, list[str]]) -> str:
        return _lines("[]", (json.dumps({"builds": each} | json.loads(cell)) for cell, each in cells.items()), "    ")

    heads = ({"version": each.version, "kind": each.kind, "fingerprint": each.fingerprint} for each in evidence.builds)
    detectors = (f"{json.dumps(rule)}: {json.dumps(digest)}" for rule, digest in evidence.detectors.items())
    sections = {
        "detectors": _lines("{}", detectors),
        "builds": _lines("[]", map(json.dumps, heads)),
        "cells": _lines("{}", (f"{json.dumps(rule)}: {rows(cells)}" for rule, cells in alike.items())),
    }
    return f'{{"format": {FORMAT}' + "".join(f',\n"{name}": {text}' for name, text in sections.items()) + "}\n"


def _lines(brackets: str, entries: Iterable[str], indent: str = "  ") -> str:
    return brackets[0] + ",".join(f"\n{indent}{entry}" for entry in entries) + f"\n{indent[2:]}{brackets[1]}"
