"""Proves the rules on one build, and keeps the result as local evidence."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...base.errors import OffcutsError
from ...base.files import write_whole
from ...base.locks import locked
from ...detectors.registry import all_rules, rule_digests
from ...evidence.local import EVIDENCE_NAME, RECORDED_AS, load_local, local_folder
from ...evidence.verdicts import FORMAT, BuildEvidence, Cell, Evidence, render_evidence
from ...fixture_gen.rig.recorder import record
from ...fixture_gen.scenarios import all_scenarios
from ...fixture_gen.storage.carry_over import carry_over
from ...fixture_gen.storage.recordings import Recording, load_recordings, recordings_file, render_recordings
from ...host.builds import Build, fingerprint
from ..judging.judge import judge, untested_cell

NOT_RUN = "verify has not run this rule's present scenario on this build"
LOCK_NAME, LOCK_SECONDS = "saving.lock", 300


def verify(build: Build, rule_ids: Sequence[str], home: Path, **options: Any) -> BuildEvidence:
    """Returns the verdicts of this run alone. What other runs showed is kept. `options` are the recorder's."""
    folder = local_folder(home, build.fingerprint)
    _check_usable(folder)
    fresh = record({build: [all_scenarios()[rule_id] for rule_id in rule_ids]}, **options)[build].recordings
    if fingerprint(build.source) != build.fingerprint:
        raise OffcutsError("Hermes's source changed while it was being checked; run verify again")
    cells = {rule_id: _judge(rule_id, fresh[rule_id]) for rule_id in rule_ids}
    evidence = BuildEvidence(build.version, build.kind, build.fingerprint, cells)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder / LOCK_NAME, LOCK_SECONDS):
            for name, recording in fresh.items():
                whole = _with_earlier_formats(name, recording, folder) if recording.unrun else recording
                write_whole(recordings_file(name, folder), render_recordings({RECORDED_AS: whole}))
            settled = {rule_id: cell for rule_id, cell in cells.items() if not fresh[rule_id].unrun}
            _save(folder, evidence._replace(cells=_judge_folder(folder, settled)))
    except OSError as error:
        raise OffcutsError(f"the evidence was not saved in {folder} ({error.strerror}); check that folder") from error
    return evidence


def judge_again(home: Path, build_fingerprint: str) -> None:
    """After an update of the plugin, the kept recordings give evidence for its new detectors."""
    evidence, folder = load_local(home, build_fingerprint), local_folder(home, build_fingerprint)
    if evidence and evidence.builds and evidence.detectors != rule_digests():
        # Whoever holds the lock is judging the same recordings.
        with contextlib.suppress(OSError), locked(folder / LOCK_NAME, seconds=0):
            _save(folder, evidence.builds[0]._replace(cells=_judge_folder(folder, {})))


def local_recording(folder: Path, name: str) -> Recording | None:
    try:
        recording = load_recordings(name, folder).get(RECORDED_AS)
    except OffcutsError:
        return None
    if not recording or recording.fingerprint != folder.name:
        return None
    return carry_over(all_scenarios()[name], recording) if name in all_scenarios() else recording


def _with_earlier_formats(rule_id: str, fresh: Recording, folder: Path) -> Recording:
    """A format that could not run this time keeps what an earlier run recorded of it."""
    if not (earlier := local_recording(folder, rule_id)):
        return fresh
    cases, thresholds = dict(fresh.cases), dict(fresh.thresholds)
    for form in all_scenarios()[rule_id].formats:
        if fresh.why_unrun(form.cases) and form.cases.keys() <= earlier.cases.keys():
            cases |= {key: earlier.cases[key] for key in form.cases}
            thresholds |= {name: size for name, size in earlier.thresholds.items() if name == form.name}
    unrun = {key: cause for key, cause in fresh.unrun.items() if key not in cases}
    return replace(fresh, cases=cases, thresholds=thresholds, unrun=unrun)


def _judge(rule_id: str, recording: Recording | None) -> Cell:
    if not recording or not recording.digests:
        return untested_cell(all_scenarios()[rule_id], NOT_RUN)
    return judge(all_rules()[rule_id], all_scenarios()[rule_id], recording, list(all_rules().values()))


def _judge_folder(folder: Path, settled: Mapping[str, Cell]) -> dict[str, Cell]:
    return {name: settled.get(name) or _judge(name, local_recording(folder, name)) for name in all_scenarios()}


def _save(folder: Path, build: BuildEvidence) -> None:
    write_whole(folder / EVIDENCE_NAME, render_evidence(Evidence(rule_digests(), [build])))


def _check_usable(folder: Path) -> None:
    """Before minutes of work, not after."""
    try:
        is_newer = json.loads((folder / EVIDENCE_NAME).read_bytes())["format"] > FORMAT
    except (OSError, ValueError, LookupError, TypeError):
        return
    if is_newer:
        raise OffcutsError(f"the evidence in {folder} was made by a newer Offcuts and is left as it is; update Offcuts")
