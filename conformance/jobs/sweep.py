"""Looks for limits that nobody has listed: dye that goes missing with no rule and no catalogue entry to explain it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...detectors.engine.turn import UNEXPLAINED
from ...detectors.registry import all_rules
from ...fixture_gen.inputs.dye import Text
from ...fixture_gen.measures import HELPER, strings_in
from ...fixture_gen.measures.tool_losses import CountInRow
from ...fixture_gen.rig.causes import tool_failure
from ...fixture_gen.rig.recorder import record
from ...fixture_gen.scenario import Case, Format, Scenario
from ...fixture_gen.script import Reply
from ...fixture_gen.storage.recordings import Recording, received_in, truths_in
from ...host.builds import Build
from ..changes.swept_tools import LARGEST, RENAMED, TOOLS
from ..judging.replay import CaseMachine, replay

SIZES = (300, 1_500, 6_000, 12_000, 24_000, 45_000, 90_000, 180_000)
SHAPES: dict[str, Callable[[int], Text]] = {
    "short lines": lambda chars: Text(chars, per_line=4),
    "wide lines, not ASCII": lambda chars: Text(chars, per_line=40, separator="é"),
    "one line": lambda chars: Text(chars, per_line=0),
}
SUMMARISED = "web-page-summary"  # the catalogue's entry for pages that a helper model rewrites
TO_DO_CAP, TO_DO_CHARS = "todo-item-cap", 4_000  # and for a task that is cut


@dataclass(frozen=True)
class Loss:
    tool: str
    shape: str
    size: int
    seen: int
    explained_by: list[str]  # empty if nothing accounts for it


def sweep(build: Build, tools: Sequence[str]) -> tuple[list[Loss], dict[str, str], int]:
    """Every loss, why some tools were not swept in every shape, and the number of cases that ran."""
    found = swept(build, tools)
    cases = [(tool, case) for tool, each in found.items() for case in each["cases"].values()]
    losses = [
        Loss(tool, case["shape"], case["size"], case["seen"], case["explained_by"])
        for tool, case in cases
        if case["seen"] < case["size"]
    ]
    return losses, {tool: each["untested"] for tool, each in found.items() if each["untested"]}, len(cases)


def swept(build: Build, tools: Sequence[str]) -> dict[str, dict[str, Any]]:
    """For each tool its `cases`, and why it is `untested` in some shape. A name that the build lacks is left out."""
    formats = {
        tool: [Format(f"{tool}, {shape}", extra=list(_cases(tool, shape))) for shape in SHAPES] for tool in tools
    }
    scenario = Scenario("sweep", [form for forms in formats.values() for form in forms])
    recording = record({build: [scenario]})[build].recordings[scenario.rule]
    found = {tool: _of_one_tool(forms, recording) for tool, forms in formats.items()}
    for pair in RENAMED:
        if any(found[tool]["cases"] for tool in pair if tool in found):
            found = {tool: each for tool, each in found.items() if tool not in pair or each["cases"]}
    return found


def _of_one_tool(forms: Sequence[Format], recording: Recording) -> dict[str, Any]:
    smallest = recording.cases.get(next(iter(forms[0].cases)))
    if smallest and not truths_in(smallest)[0].whole:
        return {
            "untested": tool_failure(received_in(smallest)) or "even the smallest input did not arrive",
            "cases": {},
        }
    cases, untested = {}, ""
    for shape, form in zip(SHAPES, forms, strict=True):
        if cause := recording.why_unrun(form.cases):
            untested = cause
            continue
        for size, (key, case) in zip(SIZES, form.cases.items(), strict=False):
            cases[f"{size:,} chars in {shape}"] = {"shape": shape, "size": size} | _arrival(
                SHAPES[shape](size), case, recording.cases[key]
            )
    return {"untested": untested, "cases": cases}


def _arrival(text: Text, case: Case, recorded: Mapping[str, Any]) -> dict[str, Any]:
    """`reach` is how far into the text the last piece that arrived stands."""
    (truth,), dye = truths_in(recorded), text.dye
    seen = truth.amounts["chars"][0] or 0
    last = max(dye.numbers_in(case.measures[0].excerpt(received_in(recorded))), default=-1)
    explained_by = [] if truth.whole else _explanations(case, recorded, seen)
    return {"seen": seen, "reach": text.chars * (last + 1) // dye.count, "explained_by": explained_by}


def _cases(tool: str, shape: str) -> Iterator[Case]:
    for size in (size for size in SIZES if size <= LARGEST.get(tool, size)):
        case = TOOLS[tool](text := SHAPES[shape](size))
        calls = sum(len(step.calls) for step in case.script if isinstance(step, Reply))
        yield replace(case, name=f"{size:,} chars", measures=[CountInRow(text, (), call=calls)])


def _explanations(case: Case, recorded: Mapping[str, Any], seen: int) -> list[str]:
    """A finding explains a loss unless it claims that clearly more arrived than did: then something cut it again."""
    rules = [rule for rule in all_rules().values() if rule.id != UNEXPLAINED]
    findings = replay(recorded["hooks"], rules, CaseMachine(case)).findings
    fitting = [each.rule for each in findings if each.cut.unit != "chars" or (each.cut.seen or 0) <= 1.15 * seen + 500]
    helper_got_it = any("red000000" in text for text in strings_in(received_in(recorded).bodies(HELPER)))
    fitting += [TO_DO_CAP] * (list(case.toolsets) == ["todo"] and TO_DO_CHARS - 100 <= seen <= TO_DO_CHARS)
    return sorted({*fitting, *([SUMMARISED] if helper_got_it and case.web.pages else [])})
