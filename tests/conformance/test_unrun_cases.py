"""A recording in which some cases did not run as scripted."""

from dataclasses import replace

import pytest

from offcuts.conformance.changes.drift import drift
from offcuts.conformance.changes.profiles import Side
from offcuts.conformance.judging.judge import judge
from offcuts.conformance.judging.shapes import example_of
from offcuts.detectors.registry import all_rules
from offcuts.evidence.verdicts import Verdict
from offcuts.fixture_gen.scenario import UNFIXED
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import load_recordings, recordings_file, render_recordings
from support import NEWEST, recordings_of

RULE, CAUSE = "terminal-head-tail", "Tool 'terminal' does not exist"
SCENARIO = all_scenarios()[RULE]


def without(keys):
    whole = recordings_of(RULE)[NEWEST]
    ran = {key: case for key, case in whole.cases.items() if key not in keys}
    return replace(whole, cases=ran, unrun=dict.fromkeys(keys, CAUSE))


@pytest.mark.parametrize("key", SCENARIO.cases)
def test_any_case_that_did_not_run_leaves_its_format_untested_with_the_cause(key):
    scenario = replace(SCENARIO, formats=[form for form in SCENARIO.formats if key in form.cases])
    cell = judge(all_rules()[RULE], scenario, without([key]), [])
    assert (cell.verdict, cell.reason) == (Verdict.UNTESTED, CAUSE)


def test_a_fix_is_not_proved_without_the_case_that_shows_the_loss():
    unfixed = [key for key in SCENARIO.cases if key.endswith(UNFIXED)]
    assert judge(all_rules()[RULE], SCENARIO, without([]), []).fixes
    assert not judge(all_rules()[RULE], SCENARIO, without(unfixed), []).fixes


@pytest.mark.parametrize("count", [0, 1, len(SCENARIO.cases)])
def test_the_causes_are_stored(count, tmp_path):
    recording = without(list(SCENARIO.cases)[:count])
    text = render_recordings({NEWEST: recording})
    recordings_file(RULE, tmp_path).write_text(text, encoding="utf-8")
    assert load_recordings(RULE, tmp_path) == {NEWEST: recording}
    assert ('"unrun"' in text) == bool(count)


def test_what_did_not_run_is_no_drift_and_no_example():
    def side(recording):
        return Side("", {RULE: recording}.get)

    nothing = without(list(SCENARIO.cases))
    found = drift(side(without([])), side(nothing))
    assert not found.changes
    assert RULE in found.not_compared
    assert example_of(SCENARIO.formats[0], nothing) == ""
