"""A live run must reproduce the committed recordings."""

import random
from collections import defaultdict
from dataclasses import replace

import pytest

from offcuts.fixture_gen.rig.causes import missing_program
from offcuts.fixture_gen.rig.recorder import record, record_case
from offcuts.fixture_gen.rig.rig import Rig
from offcuts.fixture_gen.scenarios import all_scenarios
from support import extra_needed_by, recordings_of

ALONE = 3


def formats_of(rule_id, part):
    scenario = all_scenarios()[rule_id]
    return [form for form in scenario.formats if bool(extra_needed_by(scenario, form)) == (part == "with_extras")]


PARTS = [
    (rule_id, part) for rule_id in all_scenarios() for part in ("plain", "with_extras") if formats_of(rule_id, part)
]


@pytest.fixture(scope="module")
def fresh(hermes, request):
    wanted = defaultdict(list)
    for asked in (item.callspec.params for item in request.session.items if "fresh" in item.fixturenames):
        wanted[asked["rule_id"]] += formats_of(asked["rule_id"], asked["part"])
    scenarios = [replace(all_scenarios()[rule_id], formats=formats) for rule_id, formats in wanted.items()]
    return record({hermes.build: scenarios})[hermes.build]


@pytest.mark.parametrize(("rule_id", "part"), PARTS)
def test_the_recording_is_reproduced(rule_id, part, fresh, hermes):
    if rule_id in fresh.untested:
        pytest.skip(f"untested: {fresh.untested[rule_id]}")
    committed, recorded = recordings_of(rule_id)[hermes.build.version], fresh.recordings[rule_id]
    for form in formats_of(rule_id, part):
        assert recorded.thresholds.get(form.name) == committed.thresholds.get(form.name)
        for key in form.cases:
            assert recorded.cases[key] == committed.cases[key], key
    assert recorded.fingerprint == committed.fingerprint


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
