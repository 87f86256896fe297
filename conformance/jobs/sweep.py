"""Looks for limits that nobody has listed: dye that goes missing with no rule and no catalogue entry to explain it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...detectors.registry import all_rules
from ...fixture_gen.inputs.dye import Text
from ...fixture_gen.measures import HELPER, strings_in
from ...fixture_gen.measures.count import Count
from ...fixture_gen.rig import probe
from ...fixture_gen.rig.causes import tool_failure
from ...fixture_gen.rig.recorder import record
from ...fixture_gen.scenario import Case, Format, Scenario
from ...fixture_gen.script import Reply, Web, call
from ...fixture_gen.storage.recordings import received_in, truths_in
from ...host.builds import Build
from ..judging.replay import CaseMachine, replay

SIZES = (300, 1_500, 6_000, 12_000, 24_000, 45_000, 90_000, 180_000)
SHAPES: dict[str, Callable[[int], Text]] = {
    "short lines": lambda chars: Text(chars, per_line=4),
    "wide lines, not ASCII": lambda chars: Text(chars, per_line=40, separator="é"),
    "one line": lambda chars: Text(chars, per_line=0),
}
URL = "https://example.test/page"
SKILL = "---\nname: dyed\ndescription: Dye.\n---\n"
SUMMARISED = "web-page-summary"  # the catalogue's entry for pages that a helper model rewrites


@dataclass(frozen=True)
class Loss:
    tool: str
    shape: str
    size: int
    seen: int
    explained_by: list[str]  # empty if nothing accounts for it


def _with_file(step: Reply, *toolsets: str) -> Callable[[Text], Case]:
    return lambda text: Case("", [step], [], files={"input.txt": text}, toolsets=toolsets)


TOOLS: dict[str, Callable[[Text], Case]] = {
    "terminal": _with_file(call("terminal", command="cat input.txt"), "terminal"),
    "read_file": _with_file(call("read_file", path="input.txt"), "file"),
    "search_files": _with_file(call("search_files", pattern="red", path="input.txt", limit=10_000), "file"),
    "execute_code": _with_file(
        call("execute_code", code="print(open('/sandbox/work/input.txt').read())"), "code_execution", "file"
    ),
    "a plugin's tool": _with_file(call("probe_read", path="input.txt"), probe.TOOLSET),
    "web_extract": lambda text: Case("", [call("web_extract", urls=[URL])], [], web=Web({URL: text}), toolsets=["web"]),
    "web_search": lambda text: Case(
        "", [call("web_search", query="dye")], [], web=Web(hits=1, snippet=f" {text.text()}"), toolsets=["web"]
    ),
    "skill_view": lambda text: Case(
        "",
        [call("skill_view", name="dyed")],
        [],
        home={"skills/dyed/SKILL.md": SKILL + text.text()},
        toolsets=["skills"],
    ),
}


def sweep(build: Build, tools: list[str]) -> tuple[list[Loss], dict[str, str], int]:
    """Every loss, why some tools were not swept in every shape, and the number of cases that ran."""
    formats = {
        tool: [Format(f"{tool}, {shape}", extra=list(_cases(tool, shape))) for shape in SHAPES] for tool in tools
    }
    scenario = Scenario("sweep", [form for forms in formats.values() for form in forms])
    recording = record({build: [scenario]})[build].recordings[scenario.rule]
    recorded, losses, untested = recording.cases, [], {}
    for tool, forms in formats.items():
        smallest = recorded.get(next(iter(forms[0].cases)))
        if smallest and not truths_in(smallest)[0].whole:
            untested[tool] = tool_failure(received_in(smallest)) or "even the smallest input did not arrive"
            continue
        for shape, form in zip(SHAPES, forms, strict=True):
            if cause := recording.why_unrun(form.cases):
                untested[tool] = cause
                continue
            for size, (key, case) in zip(SIZES, form.cases.items(), strict=True):
                (truth,) = truths_in(recorded[key])
                if not truth.whole:
                    seen = truth.amounts["chars"][0] or 0
                    losses.append(Loss(tool, shape, size, seen, _explanations(case, recorded[key], seen)))
    return losses, untested, len(recorded)


def _cases(tool: str, shape: str) -> Iterator[Case]:
    for size in SIZES:
        text = SHAPES[shape](size)
        yield replace(TOOLS[tool](text), name=f"{size:,} chars", measures=[Count(text, ())])


def _explanations(case: Case, recorded: Mapping[str, Any], seen: int) -> list[str]:
    """A finding explains a loss unless it claims that clearly more arrived than did: then something cut it again."""
    findings = replay(recorded["hooks"], all_rules().values(), CaseMachine(case)).findings
    fitting = [each.rule for each in findings if each.cut.unit != "chars" or (each.cut.seen or 0) <= 1.15 * seen + 250]
    helper_got_it = any("red000000" in text for text in strings_in(received_in(recorded).bodies(HELPER)))
    return sorted({*fitting, *([SUMMARISED] if helper_got_it and case.web.pages else [])})
