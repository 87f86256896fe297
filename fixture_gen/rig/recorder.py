"""Runs scenarios on builds, several at a time, and returns their recordings.

A case that does not run as scripted costs its own format. Only a build's first smoke turn can end the run.
"""

import os
import re
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...base.errors import OffcutsError
from ...base.progress import Progress
from ...host.builds import Build
from ..measures import strings_in
from ..scenario import Case, Role, Scenario
from ..storage.carry_over import measured
from ..storage.normalise import normalise
from ..storage.recordings import Recording, received_in, truths_in
from .causes import missing_package, missing_program, tool_failure
from .rig import CASE_SECONDS, HarnessError, Lacking, Rig, Run
from .smoke import SMOKE, plugin_api, smoke_turn
from .thresholds import find_threshold
from .worklist import Recorded, Task, Worklist, lost_something

CASES_WORTH_A_RIG = 12  # a rig takes about as long to start as this many cases take to run
# Hermes strips this from a background process's output only if it arrives in the first read, which is a race.
STRAY_WARNING, MOST_RUNS = "bash: no job control in this shell", 8
((SMOKE_KEY, SMOKE_CASE),) = SMOKE.cases.items()


@dataclass(frozen=True)
class Options:
    isolated: bool = False  # gives every case an interpreter of its own, which is slow and must change nothing
    seconds: float = CASE_SECONDS
    verbose: bool = False
    keep_in: Path | None = None  # gets a copy of the sandbox after each case


def record_case(rig: Rig, case: Case, run: Run) -> dict[str, Any]:
    recording = normalise(run, case, rig.sandbox.places)
    try:
        return recording | {"truth": measured(case, recording)}
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        raise rig.error(case, f"it left no request that can be measured ({error!r})") from error


def record(
    plan: Mapping[Build, Sequence[Scenario]],
    kept: Mapping[Build, Mapping[str, Recording]] | None = None,
    **options: Any,
) -> dict[Build, Recorded]:
    """The cases of the `kept` recordings are not run again. `options` are the fields of `Options`."""
    jobs = [Worklist(build, scenarios, (kept or {}).get(build, {})) for build, scenarios in plan.items()]
    crew = _Crew(jobs, Options(**options))
    # One more than the cores, because a turn spends part of its time waiting.
    workers = int(os.environ.get("OFFCUTS_WORKERS") or min((os.cpu_count() or 1) + 1, 8))
    with ThreadPoolExecutor(workers) as pool:
        try:
            ended, _ = wait([pool.submit(crew.work) for _ in range(workers)], return_when=FIRST_EXCEPTION)
            for future in ended:
                future.result()
        except OSError as error:
            raise OffcutsError(f"the sandbox cannot be used ({error}); check the temp folder's space") from error
        finally:
            crew.stop()
    return {job.build: job.recorded() for job in jobs}


class _Crew:
    def __init__(self, jobs: list[Worklist], options: Options) -> None:
        self._jobs, self._options = jobs, options
        self._progress = Progress(sum(len(job.waiting) for job in jobs), "cases", verbose=options.verbose)
        self._rigs: list[Rig] = []
        self._stopped = False
        self._lock = threading.Lock()

    def work(self) -> None:
        while taken := self._take_job():
            job, rig = taken
            with rig:
                self._begin(job, rig)
                while task := self._take_task(job):
                    outcome = self._attempt(job, rig, task)
                    self._progress.step(f"{job.build.version} {task.scenario.rule}", f"{task.key}: {outcome}")

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for rig in self._rigs:
                rig.stop()

    def _take_job(self) -> tuple[Worklist, Rig] | None:
        """A build that nobody has begun, or else the one where a further rig helps most."""
        with self._lock:
            open_jobs = [job for job in self._jobs if len(job.waiting) >= job.rigs * CASES_WORTH_A_RIG]
            if self._stopped or not open_jobs:
                return None
            job = min(open_jobs, key=lambda job: (job.rigs, -len(job.waiting)))
            job.rigs += 1
            self._rigs.append(Rig(job.build, self._options.seconds))
            return job, self._rigs[-1]

    def _take_task(self, job: Worklist) -> Task | None:
        with self._lock:
            return job.waiting.popleft() if job.waiting and not self._stopped else None

    def _begin(self, job: Worklist, rig: Rig) -> None:
        try:
            run = smoke_turn(rig)
            job.done[SMOKE.rule, SMOKE_KEY] = record_case(rig, SMOKE_CASE, run) | {"api": plugin_api(rig, run)}
        except HarnessError:
            self._progress.quote(rig.output())
            self._keep(rig, SMOKE.rule, SMOKE_KEY)
            if (SMOKE.rule, SMOKE_KEY) not in job.done:
                raise

    def _attempt(self, job: Worklist, rig: Rig, task: Task) -> str:
        """Returns the outcome in words. Once a format is untested, its other cases are not worth their time."""
        place, installed = (task.scenario.rule, task.form.name), job.done[SMOKE.rule, SMOKE_KEY]["api"]["packages"]
        if lack := missing_program(task.scenario) or missing_package(task.scenario, task.case, installed):
            job.causes.setdefault(place, lack)
        if place not in job.causes:
            try:
                return self._run(job, rig, task)
            except HarnessError as error:
                job.causes.setdefault(place, error.cause)
                job.faults += [] if isinstance(error, Lacking) else [str(error)]
                self._progress.quote(rig.output())
                self._keep(rig, task.scenario.rule, task.key)
        return f"untested, as {job.causes[place]}"

    def _run(self, job: Worklist, rig: Rig, task: Task) -> str:
        def run(case: Case) -> dict[str, Any]:
            case = replace(case, name=f"{rule}, {case.name}", fresh=case.fresh or self._options.isolated)
            recording = record_case(rig, case, _steady_run(rig, case, task.scenario))
            spoilt = case.role is Role.WITNESS and not all(truth.whole for truth in truths_in(recording))
            if spoilt and (cause := tool_failure(received_in(recording))):
                raise rig.error(case, cause)
            return recording

        rule, form = task.scenario.rule, task.form
        _warm_up(job, rig, task.case.wire)
        recording = run(task.case)
        self._keep(rig, rule, task.key)
        with self._lock:
            known = job.finish(task, recording)
        if form.ladder and (threshold := find_threshold(form.ladder, known, lambda case: lost_something(run(case)))):
            job.thresholds[rule][form.name] = threshold
        return "lost something" if lost_something(recording) else "a control"

    def _keep(self, rig: Rig, rule: str, key: str) -> None:
        if self._options.keep_in:
            rig.keep(self._options.keep_in / rule / re.sub(r"\W+", "-", key.replace(",", "")).strip("-"))


def _steady_run(rig: Rig, case: Case, scenario: Scenario) -> Run:
    """A build that shows the warning every time is recorded with it."""
    signs = (STRAY_WARNING, *scenario.signs_of_a_race)
    for _ in range(MOST_RUNS):
        run = rig.run(case, optional_tools=scenario.optional_tools)
        if not any(sign in text for text in strings_in(run.received.bodies()[-1:]) for sign in signs):
            break
    return run


def _warm_up(job: Worklist, rig: Rig, wire: str) -> None:
    """A wire whose smoke turn fails is not tried again."""
    if wire in rig.warm_wires:
        return
    if wire not in job.broken_wires:
        try:
            smoke_turn(rig, wire)
        except HarnessError as error:
            job.broken_wires[wire] = f"an ordinary turn on the {wire} wire failed: {error.cause}"
        else:
            return
    raise HarnessError(f"on Hermes {job.build.version}, {job.broken_wires[wire]}", job.broken_wires[wire])
