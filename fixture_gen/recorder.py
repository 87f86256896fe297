"""Runs scenarios on builds, several at a time, and returns their recordings. It writes nothing."""

import json
import os
import shutil
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from .builds import Build
from .case_digests import case_digests
from .normalise import normalise
from .progress import Progress
from .recordings import Recording, received_in
from .rig import CASE_SECONDS, HarnessError, Lacking, Rig, Run
from .scenario import Case, Format, Scenario
from .smoke import SMOKE, plugin_api, smoke_turn
from .thresholds import find_threshold

PROGRAM_HINTS = {"rg": "ripgrep is not installed (Debian: apt-get install ripgrep; macOS: brew install ripgrep)"}
CASES_WORTH_A_RIG = 12  # a rig takes about as long to start as this many cases take to run


@dataclass
class Recorded:
    """What one build gave, by scenario: a recording, or the reason why there is none."""

    recordings: dict[str, Recording] = field(default_factory=dict)
    untested: dict[str, str] = field(default_factory=dict)


def missing_program(scenario: Scenario) -> str:
    lacking = [name for name in scenario.programs if not shutil.which(name)]
    return "; ".join(PROGRAM_HINTS.get(name, f"{name} is not installed") for name in lacking)


def record_case(rig: Rig, case: Case, run: Run) -> dict[str, Any]:
    recording = normalise(run, case, rig.sandbox.places)
    try:
        truths = [asdict(measure.truth(received_in(recording))) for measure in case.measures]
    except LookupError as error:
        raise HarnessError(f"on Hermes {rig.build.version}, {case.name!r} left no request to measure") from error
    return recording | {"truth": json.loads(json.dumps(truths))}


def record(
    plan: Mapping[Build, Sequence[Scenario]],
    *,
    isolated: bool = False,
    seconds: float = CASE_SECONDS,
    on_step: Callable[[str], None] | None = None,
) -> dict[Build, Recorded]:
    """`isolated` gives every case an interpreter of its own, which is slow and must change nothing."""
    jobs = [_Job(build, scenarios) for build, scenarios in plan.items()]
    on_step = on_step or Progress(sum(len(job.waiting) for job in jobs), "cases").step
    crew = _Crew(jobs, isolated, seconds, on_step)
    # One more than the cores, because a turn spends part of its time waiting.
    workers = int(os.environ.get("OFFCUTS_WORKERS") or min((os.cpu_count() or 1) + 1, 8))
    with ThreadPoolExecutor(workers) as pool:
        try:
            ended, _ = wait([pool.submit(crew.work) for _ in range(workers)], return_when=FIRST_EXCEPTION)
            for future in ended:
                future.result()
        finally:
            crew.stop()
    return {job.build: job.recorded() for job in jobs}


def _lost(recording: Mapping[str, Any]) -> bool:
    return any(truth["lost"] for truth in recording["truth"])


class _Job:
    """The cases to run on one build."""

    def __init__(self, build: Build, scenarios: Iterable[Scenario]) -> None:
        self.build = build
        scenarios = [scenario for scenario in scenarios if scenario is not SMOKE]
        self.untested = {each.rule: reason for each in scenarios if (reason := missing_program(each))}
        self.scenarios = [scenario for scenario in scenarios if scenario.rule not in self.untested]
        self.waiting = deque((each, key, case) for each in self.scenarios for key, case in each.cases.items())
        self.done: dict[tuple[str, str], dict[str, Any]] = {}
        self.thresholds: dict[str, dict[str, int]] = {each.rule: {} for each in (SMOKE, *self.scenarios)}
        self.rigs = 0

    def finish(self, scenario: Scenario, key: str, recording: dict[str, Any]) -> list[tuple[Format, dict[int, bool]]]:
        """Returns the format whose ladder this case completes, if any, with whether each size lost something."""
        self.done[scenario.rule, key] = recording
        completed = []
        for form in scenario.formats:
            rungs = {name: case.size for name, case in form.cases.items() if case.size is not None}
            if key in rungs and all((scenario.rule, name) in self.done for name in rungs):
                completed.append((form, {size: _lost(self.done[scenario.rule, name]) for name, size in rungs.items()}))
        return completed

    def recorded(self) -> Recorded:
        recordings = {
            scenario.rule: Recording(
                self.build.fingerprint,
                case_digests(scenario),
                {key: self.done[scenario.rule, key] for key in scenario.cases},
                self.thresholds[scenario.rule],
            )
            for scenario in (SMOKE, *self.scenarios)
            if scenario.rule not in self.untested
        }
        return Recorded(recordings, self.untested)


class _Crew:
    def __init__(self, jobs: list[_Job], isolated: bool, seconds: float, on_step: Callable[[str], None]) -> None:
        self._jobs, self._isolated, self._seconds, self._on_step = jobs, isolated, seconds, on_step
        self._rigs: list[Rig] = []
        self._stopped = False
        self._lock = threading.Lock()

    def work(self) -> None:
        while taken := self._take_job():
            job, rig = taken
            with rig:
                self._run_cases(job, rig)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for rig in self._rigs:
                rig.stop()

    def _take_job(self) -> tuple[_Job, Rig] | None:
        """A build that nobody has begun, or else the one where a further rig helps most."""
        with self._lock:
            open_jobs = [job for job in self._jobs if len(job.waiting) >= job.rigs * CASES_WORTH_A_RIG]
            if self._stopped or not open_jobs:
                return None
            job = min(open_jobs, key=lambda job: (job.rigs, -len(job.waiting)))
            job.rigs += 1
            self._rigs.append(Rig(job.build, self._seconds))
            return job, self._rigs[-1]

    def _run_cases(self, job: _Job, rig: Rig) -> None:
        ((smoke_key, smoke_case),) = SMOKE.cases.items()
        run = smoke_turn(rig)
        api = plugin_api(rig, run)
        job.done[SMOKE.rule, smoke_key] = record_case(rig, smoke_case, run) | {"api": api}
        warm = {"chat"}
        while taken := self._take_case(job):
            scenario, key, case = taken
            if lacking := [name for name in scenario.packages if name not in api["packages"]]:
                job.untested[scenario.rule] = f"this build's environment lacks the package {', '.join(lacking)}"
            else:
                if case.wire not in warm:
                    warm.add(case.wire)
                    smoke_turn(rig, case.wire)
                try:
                    self._run_case(job, rig, scenario, key, case)
                except Lacking as error:
                    job.untested[scenario.rule] = str(error)
            self._on_step(f"{job.build.version} {scenario.rule}")

    def _run_case(self, job: _Job, rig: Rig, scenario: Scenario, key: str, case: Case) -> None:
        def run(case: Case) -> dict[str, Any]:
            case = replace(case, name=f"{scenario.rule}, {case.name}", fresh=case.fresh or self._isolated)
            return record_case(rig, case, rig.run(case))

        recording = run(case)
        with self._lock:
            completed = job.finish(scenario, key, recording)
        for form, known in completed:
            if form.ladder and (threshold := find_threshold(form.ladder, known, lambda case: _lost(run(case)))):
                job.thresholds[scenario.rule][form.name] = threshold

    def _take_case(self, job: _Job) -> tuple[Scenario, str, Case] | None:
        with self._lock:
            return job.waiting.popleft() if job.waiting and not self._stopped else None
