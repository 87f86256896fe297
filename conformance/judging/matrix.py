"""Judges every rule on every pinned build."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from ...detectors.registry import all_rules, rule_digests
from ...evidence.verdicts import BuildEvidence, Cell, Evidence
from ...fixture_gen.builds.pins import Pin
from ...fixture_gen.rig.smoke import SMOKE
from ...fixture_gen.scenario import Scenario
from ...fixture_gen.scenarios import all_scenarios
from ...fixture_gen.storage.carry_over import measured
from ...fixture_gen.storage.case_digests import case_digests
from ...fixture_gen.storage.recordings import Recording, received_in
from .judge import judge, untested_cell

REGENERATE = "python3 dev.py -s regen-fixtures"
Recordings = Mapping[str, Mapping[str, Recording]]  # by scenario, then by build


def is_current(recording: Recording | None, digests: Mapping[str, str], pin: Pin) -> bool:
    return recording is not None and recording.digests == digests and recording.pin == pin.digest


def current_builds(scenario: Scenario, pins: Sequence[Pin], recorded: Mapping[str, Recording]) -> set[str]:
    """Those that need no new run: the same cases on the same pin, whose measures still find the stored truth."""
    digests, cases = case_digests(scenario), scenario.cases
    confirmed: list[object] = []  # most builds agree, and comparing is quicker than measuring

    def truth_stands(key: str, case: Mapping[str, Any]) -> bool:
        if (identity := (key, case["truth"], received_in(case))) not in confirmed:
            with contextlib.suppress(LookupError):
                confirmed.extend([identity] if measured(cases[key], case) == case["truth"] else [])
        return identity in confirmed

    return {
        pin.version
        for pin in pins
        if is_current(recorded.get(pin.version), digests, pin)
        and all(truth_stands(*item) for item in recorded[pin.version].cases.items())
    }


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
    rules, digests, row = all_rules(), case_digests(scenario), {}
    judged: dict[tuple[int, str], Cell] = {}  # builds that behaved alike share one recording
    for pin in pins:
        if is_current(recorded.get(pin.version), digests, pin):
            recording = recorded[pin.version]
            key = id(recording.cases), repr((recording.thresholds, recording.unrun))
            if key not in judged:
                judged[key] = judge(rules[scenario.rule], scenario, recording, list(rules.values()))
            row[pin.version] = judged[key]
        else:
            reason = untested.get((scenario.rule, pin.version), f"not recorded yet; run `{command_for(pin)}`")
            row[pin.version] = untested_cell(scenario, reason)
    return row
