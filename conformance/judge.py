"""Gives a rule its verdict on one build, from that build's recording alone."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..detectors.findings import Finding
from ..detectors.rule import Rule
from ..fixture_gen.case_digests import digest_of_all
from ..fixture_gen.recordings import Recording, truths_in
from ..fixture_gen.scenario import UNFIXED, Format, Role, Scenario
from .comparison import compare, describe
from .evidence import Cell, Verdict
from .replay import CaseMachine, replay

Cases = Mapping[str, Mapping[str, Any]]
NOT_HELD = "the recording lacks this format's present {} case; run verify again"


def judge(rule: Rule, scenario: Scenario, recording: Recording, beside: Sequence[Rule]) -> Cell:
    """`beside` are the other rules. They run too, as they do in the plugin, and can change this rule's findings."""
    findings, rules = {}, [*(other for other in beside if other.id != rule.id), rule]
    for key, case in scenario.cases.items():
        if key not in recording.cases:
            continue
        played = replay(recording.cases[key]["hooks"], rules, CaseMachine(case))
        if rule.id in played.errors:
            return Cell(
                Verdict.FAILING,
                f"{key}: the detector raised {played.errors[rule.id]!r}",
                digest_of_all(recording.digests),
            )
        findings[key] = [finding for finding in played.findings if finding.rule == rule.id]
    by_format = {
        form.name: (Verdict.UNTESTED, cause)
        if (cause := recording.why_unrun(form.cases))
        else judge_format(form, recording.cases, findings)
        for form in scenario.formats
    }
    verdict = min((verdict for verdict, _ in by_format.values()), key=list(Verdict).index)
    reasons = {name: reason for name, (each, reason) in by_format.items() if each is verdict}
    if verdict is Verdict.VERIFIED:
        reason = _tally(recording.cases)
        unseen = [f"{name}: {why}" for name, (each, why) in by_format.items() if each is Verdict.BLIND]
        reason += f"; blind to {'; '.join(unseen)}" if unseen else ""
    else:
        reason = "; ".join(dict.fromkeys(reasons.values()))
    thresholds = {
        form.name: [recording.thresholds[form.name], form.ladder.unit]
        for form in scenario.formats
        if form.ladder and form.name in recording.thresholds
    }
    return Cell(
        verdict,
        reason,
        digest_of_all(recording.digests),
        thresholds,
        _proved_fixes(rule, scenario, recording, findings),
    )


def judge_format(form: Format, recorded: Cases, findings: Mapping[str, Sequence[Finding]]) -> tuple[Verdict, str]:
    """A recording that was kept through an update may lack some cases. Each verdict has its own that it needs."""
    held = {key: case for key, case in form.cases.items() if key in recorded}
    lacking = {case.role for key, case in form.cases.items() if key not in held}
    truths = {key: truths_in(recorded[key]) for key in held}
    if Role.WITNESS in lacking:
        return Verdict.UNTESTED, NOT_HELD.format("witness")
    for key, case in held.items():
        if case.role is Role.WITNESS and not all(truth.whole for truth in truths[key]):
            return Verdict.UNTESTED, f"the small witness case did not arrive whole ({key})"
    reported, unseeable = 0, ""
    for key, case in held.items():
        comparison = compare(findings[key], truths[key], case.role)
        if comparison.wrong:
            return Verdict.FAILING, f"{key}: {comparison.wrong[0]}"
        if comparison.missed and not (unseeable := _why_unseeable(form, key, recorded)):
            return Verdict.FAILING, f"{key}: did not report {describe(comparison.missed[0])}"
        reported += comparison.reported
    controls = {held[key].role for key in held if not any(truth.lost for truth in truths[key])}
    if reported and lacking & {Role.QUOTE, Role.AT_THRESHOLD} and controls <= {Role.WITNESS}:
        return Verdict.UNTESTED, NOT_HELD.format("control")
    if reported:
        return Verdict.VERIFIED, ""
    if unseeable:
        return Verdict.BLIND, unseeable
    if Role.FAR_OVER in lacking:
        return Verdict.UNTESTED, NOT_HELD.format("largest")
    if all(truth.whole for each in truths.values() for truth in each):
        return Verdict.ABSENT, "nothing was lost, even far over the largest known threshold"
    return Verdict.ABSENT, "nothing was lost in this way: the input arrived whole, or was refused or replaced outright"


def _why_unseeable(form: Format, hit: str, recorded: Cases) -> str:
    hooks = recorded[hit]["hooks"]
    for channel in form.visible_through:
        name, _, argument = channel.partition(".")
        if not any(hook == name and (not argument or argument in payload) for hook, payload in hooks):
            return f"`{channel}` never reaches a plugin"
    for key in form.cases.keys() & recorded:
        case = form.cases[key]
        # A look-alike at the threshold is no excuse: both may be called `possible`.
        is_control = case.role is not Role.AT_THRESHOLD and not any(truth.lost for truth in truths_in(recorded[key]))
        if is_control and recorded[key]["hooks"] == hooks and case.config == form.cases[hit].config:
            return "a plugin is handed exactly the same with and without the loss"
    return ""


def _tally(recorded: Cases) -> str:
    hits = sum(any(truth.lost for truth in truths_in(case)) for case in recorded.values())
    return f"{hits} of {len(recorded)} cases lost something, and the rest are controls"


def _proved_fixes(
    rule: Rule, scenario: Scenario, recording: Recording, findings: Mapping[str, Sequence[Finding]]
) -> dict[str, Any]:
    """A setting is proved where the dye arrives with it, at a value no lower than the rule asked for without it."""
    for key, case in scenario.cases.items():
        ran = key in findings and key + UNFIXED in findings
        if rule.setting and case.role is Role.FIX and rule.setting.key in case.config and ran:
            value = case.config[rule.setting.key]
            asked = [finding.cut.needs for finding in findings[key + UNFIXED]]
            arrived = all(truth.whole for truth in truths_in(recording.cases[key]))
            if arrived and asked and all(needs is not None and needs <= value for needs in asked):
                return {rule.setting.key: value}
    return {}
