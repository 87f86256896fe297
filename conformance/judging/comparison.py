"""Compares one case's findings with its measured truth."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...detectors.findings import Finding, share
from ...fixture_gen.inputs.dye import CELL
from ...fixture_gen.measures import Truth
from ...fixture_gen.scenario import Role

# The one tolerance. Dye is counted in whole tokens, and Hermes counts its own envelope. Other units must be exact.
SIZE_UNITS = ("chars", "bytes", "tokens of prompt")
RELATIVE, ABSOLUTE = 0.03, 2 * CELL
TOLERANCE = f"sizes within {RELATIVE:.0%} or {ABSOLUTE} characters, and every other number exactly"


@dataclass
class Comparison:
    reported: int = 0
    missed: list[Truth] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)


def compare(findings: Sequence[Finding], truths: Sequence[Truth], role: Role) -> Comparison:
    comparison, unclaimed = Comparison(), list(findings)
    for truth in (truth for truth in truths if truth.lost):
        matching = [finding for finding in unclaimed if agrees(finding, truth)]
        # A loss that no single call owns may be found at each call that meets it.
        for finding in matching[: 1 if truth.call_id else None]:
            unclaimed.remove(finding)
        comparison.reported += bool(matching)
        comparison.missed += [] if matching else [truth]
    lost = [describe(truth) for truth in truths if truth.lost]
    for finding in unclaimed:
        said = f"reported {share(finding.cut)}" + (f" for {finding.call_id}" if finding.call_id else "")
        if lost:
            comparison.wrong.append(f"{said}, but the loss was {' and '.join(lost[:2])}")
        elif finding.cut.certain or role is not Role.AT_THRESHOLD:
            comparison.wrong.append(f"{said}, but nothing of this kind was lost")
    return comparison


def agrees(finding: Finding, truth: Truth) -> bool:
    cut = finding.cut
    if cut.unit not in truth.amounts or truth.call_id not in (None, finding.call_id):
        return False
    seen, total = truth.amounts[cut.unit]
    total_excused = cut.total is None and not truth.total_knowable
    return close_enough(cut.seen, seen, cut.unit) and (total_excused or close_enough(cut.total, total, cut.unit))


def describe(truth: Truth) -> str:
    unit = "chars" if "chars" in truth.amounts else next(iter(truth.amounts))
    seen, total = truth.amounts[unit]
    if seen is None:
        amount = f"part of {total:,} {unit}" if total else f"part of the {unit}"
    else:
        amount = f"{seen:,} {unit}" if total is None else f"{seen:,} of {total:,} {unit} arriving"
    return amount + (f" for {truth.call_id}" if truth.call_id else "")


def close_enough(reported: int | None, measured: int | None, unit: str) -> bool:
    if reported is None or measured is None or unit not in SIZE_UNITS:
        return reported == measured
    return abs(reported - measured) <= max(RELATIVE * measured, ABSOLUTE)
