"""Proves the rules on one build, and keeps the result as local evidence."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..detectors.errors import OffcutsError
from ..detectors.registry import all_rules, rule_digests
from ..fixture_gen.builds import Build, fingerprint
from ..fixture_gen.carry_over import carry_over
from ..fixture_gen.files import write_whole
from ..fixture_gen.recorder import record
from ..fixture_gen.recordings import Recording, load_recordings, recordings_file, render_recordings
from ..fixture_gen.scenarios import all_scenarios
from .evidence import FORMAT, BuildEvidence, Cell, Evidence, render_evidence
from .judge import judge, untested_cell
from .local import EVIDENCE_NAME, RECORDED_AS, load_local, local_folder

NOT_RUN = "verify has not run this rule's present scenario on this build"


def verify(build: Build, rule_ids: Sequence[str], home: Path) -> BuildEvidence:
    """Returns the verdicts of this run alone. What earlier runs showed of other rules is kept."""
    folder = local_folder(home, build.fingerprint)
    _check_usable(folder)
    recorded = record({build: [all_scenarios()[rule_id] for rule_id in rule_ids]})[build]
    if fingerprint(build.source) != build.fingerprint:
        raise OffcutsError("Hermes's source changed while it was being checked; run verify again")
    texts = {name: render_recordings({RECORDED_AS: each}) for name, each in recorded.recordings.items()}
    cells = _judge_folder(folder, recorded.recordings)
    evidence = BuildEvidence(build.version, build.kind, build.fingerprint, cells)
    try:
        for name, text in texts.items():
            write_whole(recordings_file(name, folder), text)
        _save(folder, evidence)
    except OSError as error:
        raise OffcutsError(f"the evidence was not saved in {folder} ({error.strerror}); check that folder") from error
    untested = {name: untested_cell(all_scenarios()[name], why) for name, why in recorded.untested.items()}
    return evidence._replace(cells={rule_id: untested.get(rule_id, cells[rule_id]) for rule_id in rule_ids})


def judge_again(home: Path, build_fingerprint: str) -> None:
    """After an update of the plugin, the kept recordings give evidence for its new detectors."""
    evidence, folder = load_local(home, build_fingerprint), local_folder(home, build_fingerprint)
    if evidence and evidence.builds and evidence.detectors != rule_digests():
        with contextlib.suppress(OSError):
            _save(folder, evidence.builds[0]._replace(cells=_judge_folder(folder, {})))


def local_recording(folder: Path, name: str) -> Recording | None:
    try:
        recording = load_recordings(name, folder).get(RECORDED_AS)
    except OffcutsError:
        return None
    if not recording or recording.fingerprint != folder.name:
        return None
    return carry_over(all_scenarios()[name], recording) if name in all_scenarios() else recording


def _judge_folder(folder: Path, fresh: Mapping[str, Recording]) -> dict[str, Cell]:
    cells = {}
    for rule_id, scenario in all_scenarios().items():
        recording = fresh.get(rule_id) or local_recording(folder, rule_id)
        if recording and recording.digests:
            cells[rule_id] = judge(all_rules()[rule_id], scenario, recording, list(all_rules().values()))
        else:
            cells[rule_id] = untested_cell(scenario, NOT_RUN)
    return cells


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
