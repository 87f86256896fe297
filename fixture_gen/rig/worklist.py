"""The cases to run on one build, and what has come of them."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...host.builds import Build
from ..scenario import Case, Format, Scenario
from ..storage.case_digests import case_digests
from ..storage.recordings import Recording
from .smoke import SMOKE


@dataclass
class Recorded:
    """What one build gave. Each scenario has a recording, even if none of its cases ran."""

    recordings: dict[str, Recording] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)  # cases that went wrong, though nothing that they need was lacking

    @property
    def untested(self) -> dict[str, str]:
        """The scenarios with a case that did not run, and why."""
        return {name: each.why_unrun(each.unrun) for name, each in self.recordings.items() if each.unrun}


class Task(NamedTuple):
    scenario: Scenario
    form: Format
    key: str
    case: Case


def lost_something(recording: Mapping[str, Any]) -> bool:
    return any(truth["lost"] for truth in recording["truth"])


class Worklist:
    def __init__(self, build: Build, scenarios: Iterable[Scenario], kept: Mapping[str, Recording]) -> None:
        """`kept` holds, by rule, the cases that need not run again."""
        self.build = build
        self._scenarios = [scenario for scenario in scenarios if scenario is not SMOKE]
        self.done = {(rule, key): case for rule, each in kept.items() for key, case in each.cases.items()}
        tasks = (
            Task(each, form, *item) for each in self._scenarios for form in each.formats for item in form.cases.items()
        )
        self.waiting = deque(task for task in tasks if (task.scenario.rule, task.key) not in self.done)
        self.thresholds: dict[str, dict[str, int]] = {each.rule: {} for each in (SMOKE, *self._scenarios)}
        self.thresholds |= {rule: dict(each.thresholds) for rule, each in kept.items()}
        self.causes: dict[tuple[str, str], str] = {}  # by rule and format, why it is untested
        self.broken_wires: dict[str, str] = {}  # why
        self.faults: list[str] = []
        self.rigs = 0

    def finish(self, task: Task, recording: dict[str, Any]) -> dict[int, bool]:
        """If this case completes its format's ladder, returns whether each size lost something."""
        rule = task.scenario.rule
        self.done[rule, task.key] = recording
        rungs = {key: case.size for key, case in task.form.cases.items() if case.size is not None}
        if task.key in rungs and all((rule, key) in self.done for key in rungs):
            return {size: lost_something(self.done[rule, key]) for key, size in rungs.items()}
        return {}

    def recorded(self) -> Recorded:
        return Recorded({each.rule: self._recording_of(each) for each in (SMOKE, *self._scenarios)}, self.faults)

    def _recording_of(self, scenario: Scenario) -> Recording:
        rule = scenario.rule
        causes = {form.name: cause for form in scenario.formats if (cause := self.causes.get((rule, form.name)))}
        unrun = {key: causes[form.name] for form in scenario.formats if form.name in causes for key in form.cases}
        return Recording(
            self.build.fingerprint,
            case_digests(scenario),
            {key: self.done[rule, key] for key in scenario.cases if key not in unrun},
            {name: size for name, size in self.thresholds[rule].items() if name not in causes},
            unrun=unrun,
        )
