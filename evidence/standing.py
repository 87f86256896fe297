"""What the plugin may claim for each rule on the Hermes that is running."""

import functools
import re
from collections.abc import Mapping
from typing import NamedTuple

from .verdicts import BuildEvidence, Cell, Evidence, Verdict, cell_of, unproved_in
from .wording import IN_PART

VERIFIED, CARRIED, DISABLED = "verified", "carried", "disabled"
RELEASE_NUMBER = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})(?:\.([0-9]{1,4}))?")


class Standing(NamedTuple):
    name: str  # `carried`, `disabled` or a verdict
    source: str
    # Where this build's thresholds and fixes come from: its own evidence, or the nearest build's.
    cell: Cell | None = None
    measured_on: str = ""

    @property
    def partial(self) -> bool:
        """Whether the evidence that it rests on leaves some formats unproved. `source` then says so."""
        return self.cell is not None and self.cell.partial

    @property
    def in_words(self) -> str:
        return IN_PART if self.name == VERIFIED and self.partial else self.name

    def may_speak(self, *, strict: bool) -> bool:
        return self.name == VERIFIED or (self.name == CARRIED and not strict)


@functools.lru_cache
def release_of(version: str) -> tuple[int, ...] | None:
    """A checkout without a stamp says `0.0.0`, or names only its commit."""
    found = RELEASE_NUMBER.match(version)
    numbers = tuple(int(part or 0) for part in found.groups()) if found else (0,)
    return numbers if any(numbers) else None


def nearest_build(evidence: Evidence, version: str) -> BuildEvidence | None:
    """The highest checked version not above this one, or the newest if the version is unknown."""
    release = release_of(version)
    below = [build for build in evidence.builds if release is None or (release_of(build.version) or ()) <= release]
    return below[-1] if below else next(iter(evidence.builds), None)


def build_with(evidence: Evidence | None, fingerprint: str | None) -> BuildEvidence | None:
    return next((build for build in evidence.builds if build.fingerprint == fingerprint), None) if evidence else None


def standings(
    digests: Mapping[str, str], shipped: Evidence | str, local: Evidence | None, version: str, fingerprint: str | None
) -> dict[str, Standing]:
    """`shipped` is the reason, where that evidence could not be read. `fingerprint` is None until it is known."""
    own = build_with(local, fingerprint)
    pinned = None if isinstance(shipped, str) else build_with(shipped, fingerprint)
    return {
        rule_id: _local_standing(_cell(rule_id, digest, local, own), _cell(rule_id, digest, shipped, pinned))
        or _shipped_standing(rule_id, digest, shipped, version, fingerprint)
        for rule_id, digest in digests.items()
    }


def _cell(rule_id: str, digest: str, evidence: Evidence | str | None, build: BuildEvidence | None) -> Cell | None:
    current = isinstance(evidence, Evidence) and evidence.detectors.get(rule_id) == digest
    return build.cells.get(rule_id) if build and current else None


def _local_standing(own: Cell | None, shipped: Cell | None) -> Standing | None:
    """A format that the user's run could not test has the shipped verdict, where there is one for the same source."""
    if own is None or all(each.verdict is Verdict.UNTESTED for each in own.formats.values() or [own]):
        return None
    source = "your own verify run"
    untested = [name for name, outcome in own.formats.items() if outcome.verdict is Verdict.UNTESTED]
    if shipped and (filled := {name: shipped.formats[name] for name in untested if name in shipped.formats}):
        formats, thresholds = {**own.formats, **filled}, {**shipped.thresholds, **own.thresholds}
        own = cell_of(formats, own.scenario, thresholds, own.fixes or shipped.fixes)
        source += " and the shipped evidence"
    return None if own.verdict is Verdict.UNTESTED else _of_this_build(own, source, "this install")


def _shipped_standing(
    rule_id: str, digest: str, shipped: Evidence | str, version: str, fingerprint: str | None
) -> Standing:
    if isinstance(shipped, str):
        return Standing(Verdict.UNTESTED, shipped)
    if shipped.detectors.get(rule_id) != digest:
        return Standing(Verdict.UNTESTED, "the shipped evidence was made for other detector code; reinstall Offcuts")
    if (build := build_with(shipped, fingerprint)) and rule_id in build.cells:
        return _of_this_build(build.cells[rule_id], f"shipped evidence for {build.label}", f"Hermes {build.label}")
    nearest = nearest_build(shipped, version)
    cell = nearest.cells.get(rule_id) if nearest else None
    if nearest and cell and cell.verdict is Verdict.FAILING:
        return Standing(Verdict.FAILING, f"failing on the nearest checked build, {nearest.label}")
    if nearest and cell and cell.verdict is Verdict.VERIFIED:
        return Standing(CARRIED, _verified_on(nearest, rule_id), cell, f"Hermes {nearest.label}")
    proved = [
        each for each in shipped.builds if rule_id in each.cells and each.cells[rule_id].verdict is Verdict.VERIFIED
    ]
    if proved:
        return Standing(CARRIED, _verified_on(proved[-1], rule_id))
    return Standing(Verdict.UNTESTED, "verified on no build")


def _verified_on(build: BuildEvidence, rule_id: str) -> str:
    return f"verified {'in part ' if build.cells[rule_id].partial else ''}on {build.label}"


def _of_this_build(cell: Cell, source: str, measured_on: str) -> Standing:
    if cell.partial:
        return Standing(VERIFIED, "; ".join([source, *unproved_in(cell.formats)]), cell, measured_on)
    if cell.verdict is Verdict.VERIFIED:
        return Standing(VERIFIED, source, cell, measured_on)
    return Standing(cell.verdict, source if cell.verdict is Verdict.ABSENT else f"{source}: {cell.reason}")
