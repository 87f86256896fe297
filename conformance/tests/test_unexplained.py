"""Every scenario is a control for `unexplained-loss`, and what a rule finds by its marker, the witnesses find without."""

import pytest

from offcuts.conformance.judging.replay import CaseMachine, replay
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import truths_in
from support import NEWEST, REPACKAGED, recorded, recordings_of

RULE = "unexplained-loss"


def unexplained_in(run, case, rules):
    played = replay(run["hooks"], rules, CaseMachine(case))
    assert played.errors == {}
    return [finding for finding in played.findings if finding.rule == RULE]


@pytest.mark.parametrize("rule_id", sorted(all_scenarios().keys() - {RULE}))
def test_the_rules_leave_nothing_unexplained_on_a_pinned_build(rule_id):
    alarms, played = [], set()
    for build, recording in recordings_of(rule_id).items():
        for key, run in recording.cases.items():
            if id(run) not in played:  # builds that behaved alike share one recording
                played.add(id(run))
                found = unexplained_in(run, all_scenarios()[rule_id].cases[key], all_rules().values())
                alarms += [(build, key, each.cut.kind, each.call_id, each.cut.seen, each.cut.total) for each in found]
    assert alarms == []


@pytest.mark.parametrize("build", [NEWEST, REPACKAGED])
@pytest.mark.parametrize(
    ("rule_id", "name", "stage"),
    [
        ("terminal-head-tail", "notice: 200,000 chars", "source"),
        ("search-page-cap", "120 matches", "source"),
        ("result-spill", "saved: 400,000 chars", "row"),
        ("context-file-cut", "chat: 80,000 chars, left at its default", "prompt"),
    ],
)
def test_a_real_cut_is_found_and_measured_without_its_rule(rule_id, name, stage, build):
    run, case = recorded(rule_id, name, build)
    ((finding,), (truth,)) = unexplained_in(run, case, [all_rules()[RULE]]), truths_in(run)
    assert (finding.cut.kind, finding.cut.certain) == (stage, True)
    assert finding.cut.seen == pytest.approx(truth.amounts[finding.cut.unit][0], rel=0.03)
