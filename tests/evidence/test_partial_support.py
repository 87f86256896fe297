"""Every view of the evidence shows a rule that is verified in only some of its formats as such."""

import json
import re

from offcuts.commands.shared.matrix_page import matrix_page
from offcuts.evidence.verdicts import load_evidence
from offcuts.fixture_gen.scenarios import all_scenarios
from support import OLDEST, ROOT, offcuts

RULE, UNSEEN = "unexplained-loss", "in the request"
FORMATS = {form.name: "blind" if UNSEEN in form.name else "verified" for form in all_scenarios()[RULE].formats}


def test_the_matrix_as_json():
    builds = json.loads(offcuts("matrix", "--json").stdout)["builds"]
    assert (builds[0]["verdicts"][RULE], builds[0]["formats"][RULE]) == ("verified", FORMATS)
    assert (RULE in builds[0]["partial"], RULE in builds[-1]["partial"]) == (True, False)
    names = {rule_id: [form.name for form in scenario.formats] for rule_id, scenario in all_scenarios().items()}
    assert all({rule_id: list(each) for rule_id, each in build["formats"].items()} == names for build in builds)


def test_the_matrix_in_a_terminal():
    assert re.search(rf"\n{RULE} +◐ .* ✓\n(  .*\n)*?  {UNSEEN} \(chat\) +b .* ✓\n", offcuts("matrix").stdout)


def test_the_matrix_as_a_page():
    shipped = load_evidence()
    page = matrix_page(shipped._replace(builds=shipped.builds[:1]))
    assert re.search(f'<td class=partial><a href="#{RULE}@{OLDEST}"[^>]*>◐', page)
    assert f"{UNSEEN} (chat): <b>blind</b>" in page.partition(f'<dialog id="{RULE}@')[2].partition("</dialog>")[0]


def test_formats_md():
    page = (ROOT / "FORMATS.md").read_text(encoding="utf-8")
    assert re.search(rf"#{RULE}\) \| ◐ .*\n(\| ↳ .*\n)*?\| ↳ {UNSEEN} \(chat\) \| b ", page)


def test_explain():
    assert f"verified in part, blind to {UNSEEN} (chat), " in offcuts("explain", RULE).stdout
    assert json.loads(offcuts("explain", RULE, "--json").stdout)["builds"][0]["formats"] == FORMATS
