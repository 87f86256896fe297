"""All that is compared of one build, as plain data. A gate's accepted baseline is one of these in a file."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ...base.errors import OffcutsError
from ...evidence.verdicts import BuildEvidence
from ...fixture_gen.rig.smoke import SMOKE
from ...fixture_gen.scenario import Format, Role, Scenario
from ...fixture_gen.scenarios import all_scenarios
from ...fixture_gen.storage.recordings import Recording, truths_in
from .markers import marker_fields
from .plugin_api import ARGUMENT, CTX, FIRING, HOOK, Api

FORMAT = 1
# From 0.19 Hermes counts the working folder's path into this limit, so only its round size is Hermes's own.
COUNTS_A_PATH = {"terminal-head-tail": 500}


@dataclass(frozen=True)
class Side:
    label: str
    recording_of: Callable[[str], Recording | None]
    api: Api | None = None
    evidence: BuildEvidence | None = None


@dataclass
class Profile:
    label: str
    formats: dict[str, dict[str, Any]]  # by rule and format: its `cases`, those that `lost`, `threshold` and `fields`
    api: Api  # the kinds that are known
    verdicts: dict[str, dict[str, list[str]]]  # by rule and format, each with its reason
    swept: dict[str, dict[str, Any]] = field(default_factory=dict)  # by tool and case

    def as_text(self) -> str:
        return json.dumps({"offcuts_baseline": FORMAT, **asdict(self)}, indent=1) + "\n"


def profile_of(side: Side) -> Profile:
    formats = {
        rule_id: {form.name: _of_format(rule_id, form, recording) for form in usable}
        for rule_id, scenario in all_scenarios().items()
        if (recording := side.recording_of(rule_id)) and (usable := _usable_formats(scenario, recording))
    }
    verdicts = {
        rule_id: {name: [str(verdict), reason] for name, (verdict, reason) in cell.formats.items()}
        for rule_id, cell in (side.evidence.cells if side.evidence else {}).items()
    }
    return Profile(side.label, formats, side.api or _api_of_the_smoke_turn(side.recording_of(SMOKE.rule)), verdicts)


def load_profile(path: Path) -> Profile:
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("offcuts_baseline") > FORMAT:
            raise OffcutsError(f"{path} was written by a newer Offcuts; update Offcuts")
        return Profile(**stored)
    except OSError as error:
        raise OffcutsError(f"cannot read {path} ({error.strerror})") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise OffcutsError(f"{path} is no baseline; `offcuts gate --accept FILE` writes one") from error


def _usable_formats(scenario: Scenario, recording: Recording) -> list[Format]:
    def is_usable(form: Format) -> bool:
        needed = [key for key, case in form.cases.items() if case.role in (Role.WITNESS, Role.FAR_OVER)]
        if recording.why_unrun(form.cases) or not all(key in recording.cases for key in needed):
            return False
        witnesses = [key for key, case in form.cases.items() if case.role is Role.WITNESS]
        return all(truth.whole for key in witnesses for truth in truths_in(recording.cases[key]))

    return list(filter(is_usable, scenario.formats))


def _of_format(rule_id: str, form: Format, recording: Recording) -> dict[str, Any]:
    cases = [key for key in form.cases if key in recording.cases]
    lost = [key for key in cases if any(truth.lost for truth in truths_in(recording.cases[key]))]
    size, step = recording.thresholds.get(form.name), COUNTS_A_PATH.get(rule_id, 1)
    threshold = [-(-size // step) * step, form.ladder.unit] if size and form.ladder and lost else None
    return {"cases": cases, "lost": lost, "threshold": threshold, "fields": marker_fields(form, recording)}


def _api_of_the_smoke_turn(recording: Recording | None) -> Api:
    """The part that `verify` keeps, for a build that is no longer at hand."""
    if not recording:
        return {}
    api: Mapping[str, Any] = next(iter(recording.cases.values()))["api"]
    arguments = [f"{hook}.{name}" for hook, names in api["arguments"].items() for name in names]
    return {HOOK: api["hooks"], CTX: api["ctx"], FIRING: list(api["arguments"]), ARGUMENT: arguments}
