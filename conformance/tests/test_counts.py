"""What the project counts: the limits that are distinct, and the cases that a verdict rests on."""

import re
from collections import Counter

import pytest

from offcuts.detectors.catalogue import all_limits, distinct_limits
from offcuts.detectors.registry import all_rules
from offcuts.evidence.verdicts import Verdict
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import truths_in
from support import ROOT


@pytest.mark.parametrize("scenario", all_scenarios().values(), ids=all_scenarios())
def test_a_verified_cell_rests_on_two_losing_cases(scenario, judged, recordings):
    too_few = {}
    for build in judged.builds:
        cell = build.cells[scenario.rule]
        if cell.verdict is Verdict.VERIFIED:
            recorded = recordings[scenario.rule][build.version].cases
            proved = [form for form in scenario.formats if cell.formats[form.name].verdict is Verdict.VERIFIED]
            losing = [key for form in proved for key in form.cases if any(t.lost for t in truths_in(recorded[key]))]
            too_few |= {build.version: losing} if len(losing) < 2 else {}
    assert too_few == {}, "add a losing case that differs in size and shape"


def test_a_rule_that_is_no_distinct_limit_says_why_and_stays_a_rule():
    left_out = all_limits().keys() - {limit.id for limit in distinct_limits()}
    assert {"web-one-line-page", "spill-dead-end", "spilled-mcp-result", "identical-result-stub"} <= left_out
    assert left_out <= all_rules().keys()
    for why in (all_rules()[rule_id].no_distinct_limit for rule_id in left_out):
        assert why.endswith(".")
        assert set(re.findall("`(.+?)`", why)) <= all_limits().keys() - left_out


def test_the_readmes_figures_are_the_computed_ones(judged):
    detected = [limit.id for limit in distinct_limits() if limit.id in all_rules()]
    official = [build for build in judged.builds if build.kind != "repackaged"]
    on_official = sum(any(build.cells[each].verdict is Verdict.VERIFIED for build in official) for each in detected)
    in_turns = sum(not all_scenarios()[each].direct_call for each in detected)
    cells = [cell for build in judged.builds for cell in build.cells.values()]
    verdicts = Counter(cell.verdict for cell in cells)
    claims = [
        f"**{len(distinct_limits())} distinct limits** in the catalogue, **{len(detected)}** of them with a detector",
        f"Each of the {len(detected)} is `verified` on some build, and {on_official} on an official release",
        f"Real turns prove {in_turns},",
        f"There are {len(all_rules())} rules, because {len(all_rules()) - len(detected)} are no distinct limit",
        f"Of the {len(cells):,} cells",
        f"{verdicts[Verdict.VERIFIED]:,} are `verified` ({sum(bool(cell.partial) for cell in cells)} of them in only",
        f"{verdicts[Verdict.ABSENT]} `absent` and {verdicts[Verdict.BLIND]} `blind`",
    ]
    readme = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    missing = [claim for claim in claims if claim not in readme]
    assert not missing, "README.md should say:\n" + "\n".join(missing)
