"""Evidence: each rule's verdict on each build, tied to the build, the scenario and the detector code."""

import enum
import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from ..detectors.errors import OffcutsError

FORMAT = 1
SHIPPED = Path(__file__).with_name("evidence.json")
NONE: Mapping[str, Any] = MappingProxyType({})
Value = TypeVar("Value")


class Verdict(enum.StrEnum):
    """In order of precedence among a rule's formats."""

    FAILING = "failing"
    UNTESTED = "untested"
    VERIFIED = "verified"
    BLIND = "blind"
    ABSENT = "absent"


VERDICTS = {verdict.value: verdict for verdict in Verdict}


class Cell(NamedTuple):
    verdict: Verdict
    reason: str
    scenario: str = ""  # digest
    thresholds: Mapping[str, Sequence[Any]] = NONE  # by format: largest whole size, unit
    fixes: Mapping[str, Any] = NONE  # settings, at the value that was shown to work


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
        if stored["format"] != FORMAT:
            raise OffcutsError(f"{path.name} has format {stored['format']}, and this Offcuts reads {FORMAT}; update it")
        return Evidence(dict(stored["detectors"]), [_build_from(entry) for entry in stored["builds"]])
    except FileNotFoundError as error:
        raise OffcutsError(f"the evidence file {path.name} is missing; reinstall Offcuts") from error
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise OffcutsError(f"the evidence file {path.name} is damaged; reinstall Offcuts") from error


def _build_from(entry: Mapping[str, Any]) -> BuildEvidence:
    cells = {rule: _cell_from(cell) for rule, cell in entry["cells"].items()}
    return BuildEvidence(str(entry["version"]), str(entry["kind"]), str(entry["fingerprint"]), cells)


def _cell_from(cell: Mapping[str, Any]) -> Cell:
    thresholds = {name: [int(size), str(unit)] for name, (size, unit) in cell.get("thresholds", NONE).items()}
    verdict, fixes = VERDICTS[cell["verdict"]], dict(cell.get("fixes", ()))
    return Cell(verdict, str(cell["reason"]), str(cell.get("scenario", "")), thresholds, fixes)


def render_evidence(evidence: Evidence) -> str:
    """One line a cell, so that a diff shows which verdicts moved."""

    def lines(entries: Mapping[str, Any]) -> str:
        return ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())

    builds = []
    for build in evidence.builds:
        head = json.dumps({"version": build.version, "kind": build.kind, "fingerprint": build.fingerprint})
        cells = {
            rule: {key: value for key, value in cell._asdict().items() if value} for rule, cell in build.cells.items()
        }
        builds.append(f'{head[:-1]}, "cells": {{\n{lines(cells)}\n}}}}')
    joined = ",\n".join(builds)
    return f'{{"format": {FORMAT},\n"detectors": {{\n{lines(evidence.detectors)}\n}},\n"builds": [\n{joined}\n]}}\n'
