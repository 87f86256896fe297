"""What every rule says of every recorded case, besides its numbers: those are the judge's, and no snapshot's."""

import pytest

from offcuts.conformance.judging.replay import CaseMachine, replay
from offcuts.detectors.registry import all_rules
from offcuts.evidence.verdicts import load_evidence
from offcuts.fixture_gen.scenarios import all_scenarios
from support import recordings_of

SHIPPED = load_evidence()


def words_for(finding):
    cut = finding.cut
    said = {"kind": cut.kind, "told": cut.told and cut.told.value, "subject": cut.subject, "saved": cut.saved}
    flags = {"possible": not cut.certain, "offers a setting": cut.needs, "can be followed up": finding.gaps}
    details = [f"{key} {value}" for key, value in said.items() if value] + [key for key in flags if flags[key]]
    return finding.rule + (f" ({', '.join(details)})" if details else "")


def said_by_range(rule_id, key):
    case, by_recording = all_scenarios()[rule_id].cases[key], {}

    def said_on(build):
        recording = recordings_of(rule_id).get(build.version)
        hooks = recording.cases[key]["hooks"] if recording else ()
        if id(hooks) not in by_recording:  # builds that behaved alike share one
            played = replay(hooks, all_rules().values(), CaseMachine(case))
            assert played.errors == {}
            by_recording[id(hooks)] = "; ".join(dict.fromkeys(map(words_for, played.findings)))
        return by_recording[id(hooks)]

    return [f"  {builds}: {words}" for builds, words in SHIPPED.ranges(said_on) if words]


@pytest.mark.parametrize("rule_id", all_scenarios())
def test_findings(rule_id, snapshot):
    said = {key: said_by_range(rule_id, key) for key in all_scenarios()[rule_id].cases}
    assert "\n".join(line for key, lines in said.items() if lines for line in (key, *lines)) == snapshot
