import json
import re

import pytest

from offcuts.commands.main import main
from offcuts.conformance.changes.api_listing import render_api_page
from offcuts.conformance.changes.plugin_api import shipped_apis
from offcuts.conformance.reports.formats_page import GENERATED
from offcuts.fixture_gen.build_lists import pinned_versions


@pytest.fixture
def answer(capsys):
    def run(*words):
        return main(list(words)), "".join(capsys.readouterr())

    return run


def test_the_page_is_current_and_covers_each_build():
    ((path, text),) = render_api_page(shipped_apis(), GENERATED).items()
    assert (path.read_text(encoding="utf-8"), list(shipped_apis())) == (text, pinned_versions())


def test_a_name_that_went_is_followed_to_its_new_place(answer):
    names = json.loads(answer("api", "tools.approval._get_approval_mode", "--json")[1])["names"]
    assert {each["name"]: each["builds"][-1] for each in names} == {
        "tools.approval._get_approval_mode": "0.20.6.post1",
        "tools.approval_context._get_approval_mode": "0.22.2.post1",
    }


def test_a_misspelt_name(answer):
    status, text = answer("api", "pre_tool_cal")
    assert (status, "did you mean pre_tool_call?" in text) == (2, True)


def test_the_diff_has_moved_names_and_the_order_of_hooks(answer):
    changes = json.loads(answer("diff", "0.19.0", "0.22.2.post1", "--json")[1])["changes"]
    assert [each for each in changes if "_get_approval_mode" in str(each["before"])]
    assert [each["severity"] for each in changes if each["kind"] == "hook order changed"] == ["breaking"]
    assert len({json.dumps(each) for each in changes}) == len(changes)


@pytest.mark.parametrize("pair", [("0.13.0", "0.19.0"), ("0.18.2", "0.19.0"), ("0.19.0", "0.22.2.post1")])
def test_release_notes_hold_nothing_of_the_harness(pair, answer):
    text = answer("diff", *pair, "--markdown")[1]
    assert "Changes: " in text[:200]
    assert re.findall(r".{0,30}(?:red0\d{5}|/sandbox|probe_read|example\.test|call_\d\b|49,9\d\d).{0,30}", text) == []
