"""Gives each format of a rule its verdict on one build, from that build's recording alone."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...detectors.findings import Finding
from ...detectors.rule import Rule
from ...evidence.verdicts import Cell, Outcome, Verdict, cell_of
from ...fixture_gen.scenario import UNFIXED, Case, Format, Role, Scenario
from ...fixture_gen.storage.case_digests import digest_of_all, digest_without_channels
from ...fixture_gen.storage.recordings import Recording, truths_in
from .comparison import compare, describe
from .replay import CaseMachine, replay

Cases = Mapping[str, Mapping[str, Any]]
NOT_HELD = "the recording lacks this format's present {} case; run verify again"
NOT_LISTENED = "the recording lacks a channel that Offcuts now listens to; run verify again"


def judge(rule: Rule, scenario: Scenario, recording: Recording, beside: Sequence[Rule]) -> Cell:
    """`beside` are the other rules. They run too, as they do in the plugin, and can change this rule's findings."""
    findings: dict[str, list[Finding]] = {}
    formats = {}
    for form in scenario.formats:
        errors = []
        for key, case in form.cases.items():
            if key in recording.cases:
                findings[key], error = findings_of(rule, case, recording.cases[key], beside)
                errors += [f"{key}: the detector raised {error!r}"] if error else []
        if errors:
            formats[form.name] = Outcome(Verdict.FAILING, errors[0])
        elif cause := recording.why_unrun(form.cases):
            formats[form.name] = Outcome(Verdict.UNTESTED, cause)
        else:
            formats[form.name] = Outcome(*judge_format(form, recording.cases, findings))
            if formats[form.name].verdict is Verdict.BLIND and _lacks_channels(form, recording):
                formats[form.name] = Outcome(Verdict.UNTESTED, NOT_LISTENED)
    thresholds = {
        form.name: [recording.thresholds[form.name], form.ladder.unit]
        for form in scenario.formats
        if form.ladder and form.name in recording.thresholds
    }
    fixes = _proved_fixes(rule, scenario, recording, findings)
    return cell_of(formats, digest_of_all(recording.digests), thresholds, fixes)


def untested_cell(scenario: Scenario, reason: str) -> Cell:
    """For a scenario of which there is no recording."""
    return cell_of({form.name: Outcome(Verdict.UNTESTED, reason) for form in scenario.formats})


def findings_of(
    rule: Rule, case: Case, recorded: Mapping[str, Any], beside: Iterable[Rule]
) -> tuple[list[Finding], Exception | None]:
    """What the rule reports of one recorded case, and what it raised, if anything."""
    rules = [*(other for other in beside if other.id != rule.id), rule]
    played = replay(recorded["hooks"], rules, CaseMachine(case))
    return [finding for finding in played.findings if finding.rule == rule.id], played.errors.get(rule.id)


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
    controls = [held[key].role for key in held if not any(truth.lost for truth in truths[key])]
    if reported and lacking & {Role.QUOTE, Role.AT_THRESHOLD} and set(controls) <= {Role.WITNESS}:
        return Verdict.UNTESTED, NOT_HELD.format("control")
    if reported:
        tally = f"{len(held) - len(controls)} of {len(held)} cases lost something, and the rest are controls"
        return Verdict.VERIFIED, tally + (f"; one loss could not be seen, as {unseeable}" if unseeable else "")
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
        if not any(_arrived(each, hooks) for each in channel.split("|")):
            return f"`{channel.replace('|', '` or `')}` never reaches a plugin"
    for key in form.cases.keys() & recorded:
        case = form.cases[key]
        # A look-alike at the threshold is no excuse: both may be called `possible`.
        is_control = case.role is not Role.AT_THRESHOLD and not any(truth.lost for truth in truths_in(recorded[key]))
        if is_control and recorded[key]["hooks"] == hooks and _on_disk(case) == _on_disk(form.cases[hit]):
            return "a plugin is handed exactly the same with and without the loss"
    return ""


def _on_disk(case: Case) -> tuple[object, ...]:
    return case.config, case.files, case.home


def _arrived(channel: str, hooks: Iterable[Sequence[Any]]) -> bool:
    name, _, argument = channel.partition(".")
    return any(hook == name and (not argument or argument in payload) for hook, payload in hooks)


def _lacks_channels(form: Format, recording: Recording) -> bool:
    """Whether it was made before its cases recorded a side channel, which may well show the loss."""
    asking = ((recording.digests.get(key), case) for key, case in form.cases.items() if case.channels)
    return any(digest == digest_without_channels(case) for digest, case in asking)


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
