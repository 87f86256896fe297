"""Conformance one rule at a time, so that a damaged site costs only the rules that reach it."""

import pytest

from offcuts.conformance.judging.matrix import judge_row
from offcuts.evidence.verdicts import load_evidence
from offcuts.fixture_gen.builds.pins import load_pins
from offcuts.fixture_gen.scenarios import all_scenarios
from support import recordings_of

PINS, SHIPPED = load_pins(), load_evidence()


@pytest.mark.parametrize("rule_id", all_scenarios())
def test_the_verdicts_are_those_shipped(rule_id):
    judged = judge_row(all_scenarios()[rule_id], PINS, recordings_of(rule_id), {})
    assert judged == {build.version: build.cells[rule_id] for build in SHIPPED.builds}
