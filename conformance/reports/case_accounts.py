"""The account of one recorded case: what went in, what the model got, the truth, and what the rule made of it."""

from dataclasses import dataclass, field

from ...detectors.findings import Finding
from ...detectors.parsing.messages import unwrapped
from ...detectors.registry import all_rules
from ...detectors.rule import Rule
from ...fixture_gen.measures import Truth
from ...fixture_gen.scenario import Case
from ...fixture_gen.storage.recordings import Recording, received_in, truths_in
from ..judging.comparison import compare, describe
from ..judging.judge import findings_of
from ..judging.shapes import shortened


@dataclass(frozen=True)
class Account:
    unrun: str = ""  # why there is nothing more to tell
    got: list[str] = field(default_factory=list)  # in each place that is measured, with runs of dye shortened
    truths: list[Truth] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    disagreements: list[str] = field(default_factory=list)


def account_of(rule: Rule, key: str, case: Case, recording: Recording) -> Account:
    if key not in recording.cases:
        return Account(recording.unrun.get(key, "the case is new or has changed since this recording was made"))
    recorded = recording.cases[key]
    findings, error = findings_of(rule, case, recorded, all_rules().values())
    truths = truths_in(recorded)
    comparison = compare(findings, truths, case.role)
    disagreements = [f"raised {error!r}"] if error else []
    disagreements += [*comparison.wrong, *(f"did not report {describe(truth)}" for truth in comparison.missed)]
    got = []
    for measure in case.measures:
        try:
            got.append(shortened(unwrapped(measure.excerpt(received_in(recorded)))))
        except LookupError:
            got.append("")  # nothing that was measured arrived, so there is no place to quote
    return Account("", got, truths, findings, disagreements)


def truth_in_words(truth: Truth) -> str:
    if truth.lost:
        return f"a loss: {describe(truth)}"
    return "whole: nothing was lost" if truth.whole else "lost in another way than this rule's"
