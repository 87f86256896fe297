"""Runs a detector, here and now, on a hit and a control from the shipped recordings."""

from ...base.errors import OffcutsError
from ...detectors.registry import all_rules
from ...detectors.rule import Rule
from ...fixture_gen.scenario import Role
from ...fixture_gen.scenarios import all_scenarios
from ...fixture_gen.storage.recordings import load_recordings, truths_in
from .comparison import compare
from .replay import CaseMachine, replay

NO_SAMPLE = "its sample is missing"


def fault_on_sample(rule: Rule, version: str) -> str:
    """Empty if the rule reports the first loss that it could see on that build, and keeps quiet on a quote."""
    try:
        recording = load_recordings(rule.id, only=version).get(version)
    except OffcutsError:
        return "its sample is damaged"
    scenario = all_scenarios().get(rule.id)
    if recording is None or scenario is None or {*recording.cases, *recording.unrun} != scenario.cases.keys():
        return NO_SAMPLE
    others = {each.id: each for each in all_rules().values() if each.id != rule.id}
    reported, beside = False, [each for each in others.values() if each.replaces_result or each.topic == rule.topic]
    for key, case in scenario.cases.items():
        if key in recording.unrun:
            continue
        truths = truths_in(recording.cases[key])
        if case.role is Role.QUOTE or (not reported and any(truth.lost for truth in truths)):
            played = replay(recording.cases[key]["hooks"], [*beside, rule], CaseMachine(case))
            comparison = compare([each for each in played.findings if each.rule == rule.id], truths, case.role)
            errors = [error for name, error in played.errors.items() if name not in others]
            if errors or comparison.wrong:
                return f"it raised {errors[0]!r}" if errors else f"it {comparison.wrong[0]}"
            reported |= bool(comparison.reported)
    return "" if reported else "it missed the loss"
