"""What an earlier recording still shows of a scenario that may have changed since."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from ..scenario import Case, Format, Scenario
from .case_digests import case_digests, digest_without_channels
from .recordings import Recording, received_in


def measured(case: Case, recorded: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The truth that the case's measures find in the servers' logs, as a recording stores it."""
    truths = [asdict(measure.truth(received_in(recorded))) for measure in case.measures]
    return list(json.loads(json.dumps(truths)))


def carry_over(scenario: Scenario, recording: Recording, *, in_full: bool = False) -> Recording:
    """The cases that the scenario still runs in the same way, under today's names and with today's measures.

    A case that was recorded without the side channels that it now asks for keeps its old digest, unless `in_full`.
    """
    digests, cases, unrun = case_digests(scenario), {}, {}
    recorded_as = {digest: key for key, digest in recording.digests.items()}
    for key, case in scenario.cases.items():
        if case.channels and not in_full and digests[key] not in recorded_as:
            digests[key] = digest_without_channels(case)
        old_key = key if recording.digests.get(key) == digests[key] else recorded_as.get(digests[key], "")
        if old_key in recording.unrun:
            unrun[key] = recording.unrun[old_key]
        elif old_key in recording.cases:
            try:
                cases[key] = {**recording.cases[old_key], "truth": measured(case, recording.cases[old_key])}
            except LookupError:
                continue  # a new measure looks for a request that this run never made
    thresholds = {
        form.name: recording.thresholds[form.name]
        for form in scenario.formats
        if form.name in recording.thresholds and _same_ladder(form, recording.cases, cases)
    }
    held = {key: digest for key, digest in digests.items() if key in cases or key in unrun}
    return replace(recording, digests=held, cases=cases, thresholds=thresholds, unrun=unrun)


def _same_ladder(form: Format, before: Mapping[str, Any], now: Mapping[str, Any]) -> bool:
    """A threshold was searched for with the ladder's cases. It stands if the ladder only gained or lost rungs."""
    rungs = [key for key, case in form.cases.items() if case.size is not None and key in before]
    return bool(rungs) and all(key in now and now[key]["truth"] == before[key]["truth"] for key in rungs)
