"""A live run must reproduce the committed recordings."""

import random
from dataclasses import replace

import pytest

from offcuts.fixture_gen.rig.causes import missing_program
from offcuts.fixture_gen.rig.recorder import record, record_case
from offcuts.fixture_gen.rig.rig import Rig
from offcuts.fixture_gen.scenarios import all_scenarios
from support import recordings_of

ALONE = 3


@pytest.fixture(scope="module")
def fresh(hermes, request):
    wanted = {item.callspec.params["rule_id"] for item in request.session.items if "fresh" in item.fixturenames}
    return record({hermes.build: [all_scenarios()[rule_id] for rule_id in sorted(wanted)]})[hermes.build]


@pytest.mark.parametrize("rule_id", all_scenarios())
def test_the_recording_is_reproduced(rule_id, fresh, hermes):
    if rule_id in fresh.untested:
        pytest.skip(f"untested: {fresh.untested[rule_id]}")
    committed, recorded = recordings_of(rule_id)[hermes.build.version], fresh.recordings[rule_id]
    for key, case in committed.cases.items():
        for part in case:
            assert recorded.cases[key][part] == case[part], f"{key}: {part}"
    assert recorded == replace(committed, pin="")


def test_a_case_records_the_same_alone_as_in_company(hermes):
    cases = [
        (each.rule, *item)
        for each in all_scenarios().values()
        if not missing_program(each)
        for item in each.cases.items()
    ]
    for rule_id, key, case in random.Random(hermes.build.version).sample(cases, ALONE):
        with Rig(hermes.build) as rig:
            alone = record_case(rig, case, rig.run(replace(case, fresh=True)))
        assert alone == recordings_of(rule_id)[hermes.build.version].cases[key], f"{rule_id}, {key}"
