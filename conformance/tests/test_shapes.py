"""Each format's wording, by build. Numbers are masked, so accepting a snapshot cannot bless a wrong one."""

import re

import pytest

from offcuts.conformance.reports.formats_page import shapes_by_range
from offcuts.evidence.verdicts import load_evidence
from offcuts.fixture_gen.scenarios import all_scenarios


@pytest.mark.parametrize("rule_id", all_scenarios())
def test_shapes(rule_id, recordings, snapshot):
    formats, evidence = all_scenarios()[rule_id].formats, load_evidence()
    shapes = {form.name: shapes_by_range(rule_id, form, evidence, recordings[rule_id]) for form in formats}
    assert not [shape for ranges in shapes.values() for shape in ranges.values() if re.search(r"\b[0-9]+\b", shape)]
    assert shapes == snapshot
