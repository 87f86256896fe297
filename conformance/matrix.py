"""Judges every rule on every pinned build."""

from collections.abc import Mapping, Sequence

from ..detectors.registry import all_rules, rule_digests
from ..fixture_gen.pins import Pin
from ..fixture_gen.recordings import Recording
from ..fixture_gen.scenario import Scenario
from ..fixture_gen.scenarios import all_scenarios, scenario_digest
from ..fixture_gen.smoke import SMOKE
from .evidence import BuildEvidence, Cell, Evidence, Verdict
from .judge import judge

REGENERATE = "python3 dev.py -s regen-fixtures"
Recordings = Mapping[str, Mapping[str, Recording]]  # by scenario, then by build


def is_current(recording: Recording | None, digest: str, pin: Pin) -> bool:
    return recording is not None and recording.scenario == digest and recording.pin == pin.digest


def command_for(pin: Pin) -> str:
    return REGENERATE + (" -- --all" if pin.kind == "repackaged" else "")


def judge_matrix(
    pins: Sequence[Pin], recordings: Recordings, untested: Mapping[tuple[str, str], str] | None = None
) -> Evidence:
    """`untested` says, by rule and build, why a scenario could not be recorded."""
    rows = {
        rule_id: judge_row(scenario, pins, recordings.get(rule_id, {}), untested or {})
        for rule_id, scenario in all_scenarios().items()
        if rule_id in all_rules()
    }
    smoke = recordings.get(SMOKE.rule, {})
    builds = [
        BuildEvidence(
            pin.version,
            pin.kind,
            smoke[pin.version].fingerprint,
            {rule: row[pin.version] for rule, row in rows.items()},
        )
        for pin in pins
        if pin.version in smoke
    ]
    return Evidence(rule_digests(), builds)


def judge_row(
    scenario: Scenario, pins: Sequence[Pin], recorded: Mapping[str, Recording], untested: Mapping[tuple[str, str], str]
) -> dict[str, Cell]:
    rules, digest, row = all_rules(), scenario_digest(scenario), {}
    judged: dict[tuple[int, str], Cell] = {}  # builds that behaved alike share one recording
    for pin in pins:
        if is_current(recorded.get(pin.version), digest, pin):
            recording = recorded[pin.version]
            key = id(recording.cases), repr((recording.thresholds, recording.unrun))
            if key not in judged:
                judged[key] = judge(rules[scenario.rule], scenario, recording, list(rules.values()))
            row[pin.version] = judged[key]
        else:
            reason = untested.get((scenario.rule, pin.version), f"not recorded yet; run `{command_for(pin)}`")
            row[pin.version] = Cell(Verdict.UNTESTED, reason)
    return row
