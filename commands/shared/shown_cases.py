"""What `offcuts show` prints."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from ...base.errors import OffcutsError
from ...base.labels import printable
from ...conformance.judging.comparison import ABSOLUTE, RELATIVE, SIZE_UNITS, TOLERANCE
from ...conformance.judging.judge import judge
from ...conformance.reports.case_accounts import Account, account_of, truth_in_words
from ...conformance.reports.case_words import inputs_of, script_of
from ...detectors.findings import Finding, share
from ...detectors.registry import all_rules
from ...detectors.rule import Rule
from ...evidence.verdicts import Cell
from ...evidence.wording import thresholds_in, verdict_in_words
from ...fixture_gen.scenario import Case, Role, Scenario
from ...fixture_gen.scenarios import all_scenarios
from ...fixture_gen.storage.recordings import Recording
from ..matrix import formats_as_json
from .output import WIDTH, Output, wrapped
from .recorded_builds import RecordedBuild

LEAD = 13
LINES_IN_BRIEF, LINES_AT_LENGTH = 9, 200  # for each part of a case
LONGEST_LINE = 20_000
ROLES = {
    Role.WITNESS: "the witness, which must arrive whole",
    Role.AT_THRESHOLD: "at a known threshold, where `possible` is allowed",
    Role.FAR_OVER: "far over every known threshold",
    Role.QUOTE: "a look-alike",
    Role.FIX: "with the rule's fix",
}


def shown_cases(rule: Rule, recorded: RecordedBuild, recording: Recording, wanted: str) -> Output:
    scenario = all_scenarios()[rule.id]
    cases, cell = _chosen(scenario, wanted), judge(rule, scenario, recording, list(all_rules().values()))
    formats = {key: form.name for form in scenario.formats for key in form.cases}
    accounts = {key: account_of(rule, key, case, recording) for key, case in cases.items()}
    most = LINES_AT_LENGTH if wanted else LINES_IN_BRIEF
    parts = [_opening(rule, recorded, cell), *(_case(key, cases[key], accounts[key], most) for key in cases)]
    blocks = ["\n".join(lines) for lines in parts]
    blocks += [] if wanted else ["To see a case at length, add its name, or part of it, to the command."]
    data = {
        "rule": rule.id,
        "build": recorded.build.version,
        "kind": recorded.build.kind,
        "fingerprint": recorded.build.fingerprint,
        "verdict": cell.verdict.value,
        "formats": formats_as_json(cell),
        "tolerance": {"units": SIZE_UNITS, "relative": RELATIVE, "absolute": ABSOLUTE},
        "cases": [_as_json(formats[key], cases[key], accounts[key]) for key in cases],
    }
    return Output("\n\n".join(blocks), data)


def _chosen(scenario: Scenario, wanted: str) -> dict[str, Case]:
    def plain(text: str) -> str:
        return " ".join(text.casefold().replace(",", "").split())

    cases = scenario.cases
    keys = [key for key, case in cases.items() if plain(wanted) in (plain(key), plain(case.name))]
    keys = keys or [key for key in cases if plain(wanted) in plain(key)]
    if not keys:
        raise OffcutsError(f"{scenario.rule} has no case named {wanted[:60]!r}; its cases are: {'; '.join(cases)}")
    return {key: cases[key] for key in keys}


def _opening(rule: Rule, recorded: RecordedBuild, cell: Cell) -> Iterator[str]:
    source = "your own verify run" if recorded.folder else "the shipped recording"
    yield wrapped(f"{rule.id} on Hermes {printable(recorded.label)}: {verdict_in_words(cell)}, by {source}.", rest="  ")
    yield from _part("Formats", [f"{name}: {verdict}; {reason}" for name, (verdict, reason) in cell.formats.items()])
    yield from _part("Whole to", [thresholds_in(cell)] if cell.thresholds else [])
    yield from _part("Tolerance", [f"A finding must give {TOLERANCE}."])
    yield from _part("Dye", ["Inputs are numbered tokens, and red000000 ⋯ red000099 is an unbroken run of them."])


def _case(key: str, case: Case, account: Account, most: int) -> Iterator[str]:
    yield wrapped(key + (f" ({ROLES[case.role]})" if case.role in ROLES else ""), rest="    ")
    yield from _part("Inputs", inputs_of(case), most)
    yield from _part("Script", script_of(case), most)
    if account.unrun:
        yield from _part("Not run", [account.unrun])
        return
    got = [line for text in account.got for line in text.split("\n") if line.strip()]
    yield from _part("Model got", got or ["nothing of the input"], most)
    yield from _part("Truth", list(map(truth_in_words, account.truths)), most)
    yield from _part("Findings", list(map(_finding, account.findings)) or ["none"], most)
    yield from _part("Compared", [f"the rule {each}" for each in account.disagreements] or ["they agree"], most)


def _finding(finding: Finding) -> str:
    words = ("" if finding.cut.certain else "possibly ") + share(finding.cut)
    return words + (f" for {finding.call_id}" if finding.call_id else "")


def _part(title: str, entries: Sequence[str], most: int = LINES_AT_LENGTH) -> Iterator[str]:
    wrapper = textwrap.TextWrapper(WIDTH - LEAD, subsequent_indent="  ", break_on_hyphens=False)
    lines = [line for entry in entries for line in wrapper.wrap(printable(entry, LONGEST_LINE))]
    if len(lines) > most:
        half = (most - 1) // 2
        lines = [*lines[:half], f"({len(lines) - 2 * half:,} lines are not shown here)", *lines[-half:]]
    for number, line in enumerate(lines):
        yield f"  {'' if number else title}".ljust(LEAD) + line


def _as_json(format_name: str, case: Case, account: Account) -> dict[str, Any]:
    return {
        "name": case.name,
        "format": format_name,
        "role": case.role.value,
        "inputs": inputs_of(case),
        "script": script_of(case),
        "unrun": account.unrun or None,
        "got": account.got,
        "truth": list(map(asdict, account.truths)),
        "findings": [finding.as_json() for finding in account.findings],
        "disagreements": account.disagreements,
    }
