"""`offcuts show`, and what git shows of a recording."""

import json
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from offcuts.commands.main import main
from offcuts.conformance.reports.case_accounts import account_of
from offcuts.conformance.reports.case_words import inputs_of, script_of
from offcuts.conformance.reports.textconv import legible
from offcuts.detectors.registry import all_rules
from offcuts.evidence.local import local_folder
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import recordings_file, render_recordings
from support import NEWEST, OLDEST, ROOT, commit_all, recordings_of

(RELEASED,) = (ROOT / "tests/data/verified-1").iterdir()


@pytest.fixture
def show(home, capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*words, status=0):
        assert main(["show", *words]) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in words else printed.out + printed.err

    return run


def test_a_case_is_told_from_its_inputs_to_its_finding(show):
    text = show("terminal-head-tail", NEWEST, "notice: 200,000 chars")
    assert max(map(len, text.splitlines())) < 80
    for told in (
        "terminal-head-tail on Hermes 0.19.0: verified",
        "within 3% or 20 characters",
        'Inputs file output.txt: 200,000 chars, ".red000000 ⋯ red019999"',
        'the model calls terminal as call_1: command="cat output.txt"',
        "OUTPUT TRUNCATED - 150,256 chars omitted",
        "Truth a loss: 49,740 of 200,000 chars",
        "Findings 49,925 of 200,181 chars (25%) for call_1 Compared they agree",
    ):
        assert told in " ".join(text.split())


def test_as_json(show):
    data = show("web-url-cap", f"v{NEWEST}", "--json")
    assert (data["rule"], data["build"]) == ("web-url-cap", NEWEST)
    assert [f"{case['format']}: {case['name']}" for case in data["cases"]] == list(all_scenarios()["web-url-cap"].cases)
    six = next(case for case in data["cases"] if case["name"] == "6 URLs")
    assert [(truth["lost"], truth["amounts"]) for truth in six["truth"]] == [(True, {"urls": [5, 6]})]
    assert [(finding["seen"], finding["total"]) for finding in six["findings"]] == [(5, 6)]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        (["6", "urls"], ["6 URLs"]),
        (["2 URLs"], ["2 URLs"]),
        (["0 URLs"], ["20 URLs"]),
        (["first five: 5 URLs"], ["5 URLs"]),
    ],
)
def test_a_case_is_found_as_people_type_it(words, names, show):
    assert [case["name"] for case in show("web-url-cap", NEWEST, *words, "--json")["cases"]] == names


def test_a_loss_that_the_rule_could_not_see_is_shown(show):
    text = " ".join(show("image-eviction", OLDEST, "anthropic").split())
    assert "anthropic: blind" in text
    assert "Findings none Compared the rule did not report " in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["web-url-cpa", NEWEST], "did you mean web-url-cap?"),
        (["web-url-cap", "0.99.0"], "0.99.0 is not a recorded build"),
        (["web-url-cap", NEWEST, "seven"], "no case named 'seven'; its cases are: first five: 2 URLs;"),
    ],
)
def test_a_wrong_name_exits_2_with_its_cause(words, cause, show):
    assert cause in show(*words, status=2)


def keep(home, fingerprint, version="0.30.0"):
    """What the first release saved, as if of another build."""
    folder = shutil.copytree(RELEASED, local_folder(home, fingerprint))
    for path in folder.iterdir():
        text = path.read_text(encoding="utf-8").replace(RELEASED.name, fingerprint).replace(NEWEST, version)
        path.write_text(text, encoding="utf-8")
    return folder


def test_a_build_that_the_user_verified(home, show):
    keep(home, "a" * 16)
    assert "on Hermes 0.30.0 aaaaaaaa: verified, by your own verify run" in show("web-url-cap", "0.30.0")
    assert "offcuts verify --hermes 0.30.0 --rule read-page" in show("read-page", "0.30.0", status=2)
    keep(home, "b" * 16)
    assert "name one by fingerprint" in show("web-url-cap", "0.30.0", status=2)
    assert show("web-url-cap", "b" * 16, "--json")["fingerprint"] == "b" * 16


def test_the_users_own_run_comes_before_the_shipped_one_of_the_same_source(home, show):
    keep(home, RELEASED.name, NEWEST)
    assert "your own verify run" in show("web-url-cap", RELEASED.name)
    assert "the shipped recording" in show("read-page", RELEASED.name)


def test_a_case_that_did_not_run_gives_its_cause_as_plain_text(home, show):
    recording = recordings_of("web-url-cap")[NEWEST]
    first, *others = recording.cases
    cases = {key: recording.cases[key] for key in others}
    broken = replace(recording, fingerprint="a" * 16, cases=cases, unrun={first: "no \x1b[31msuch tool"})
    recordings_file("web-url-cap", keep(home, "a" * 16)).write_text(render_recordings({"local": broken}), "utf-8")
    assert "Not run    no such tool\n" in show("web-url-cap", "0.30.0")


@pytest.mark.parametrize("rule_id", all_scenarios())
def test_every_scenario_can_be_told(rule_id):
    recording = recordings_of(rule_id)[NEWEST]
    for form in all_scenarios()[rule_id].formats:
        key, case = next(iter(form.cases.items()))
        assert script_of(case) or inputs_of(case)
        assert len(account_of(all_rules()[rule_id], key, case, recording).got) == len(case.measures)


class TestGitDiff:
    @pytest.fixture
    def diff(self, tmp_path):
        """What git says when a file of recordings goes from one text to another."""
        path = tmp_path / "fixtures/terminal-head-tail.json"
        path.parent.mkdir()
        shutil.copy(ROOT / ".gitattributes", tmp_path)
        textconv = f"diff.recordings.textconv={shlex.quote(sys.executable)} -P -m offcuts.conformance.reports.textconv"

        def run(before, after):
            path.write_text(before, encoding="utf-8")
            commit_all(tmp_path)
            path.write_text(after, encoding="utf-8")
            return subprocess.check_output(["git", "-c", textconv, "diff"], cwd=tmp_path, encoding="utf-8")

        return run

    @staticmethod
    def text(*builds):
        return render_recordings({build: recordings_of("terminal-head-tail")[build] for build in builds})

    def test_a_new_pin_shows_as_what_differs_from_the_build_before(self, diff):
        shown = diff(self.text("0.18.2"), self.text("0.18.2", NEWEST))
        assert "+Hermes 0.19.0, case 'notice: 500 chars': as on 0.18.2\n" in shown
        assert "+  whole up to (notice): was 50,000, now 49,819\n" in shown
        assert "150000 chars omitted out of 200000 total" in shown
        assert "150,256 chars omitted out of 200,181 total" in shown
        assert '"#' not in shown
        assert len(shown.splitlines()) < 120

    def test_a_damaged_file_is_shown_as_it_is(self, diff):
        assert "+<<<<<<< ours\n" in diff(self.text(NEWEST), "<<<<<<< ours\n")


@pytest.mark.parametrize("text", ["x" * 9_000 + "{}" + "x" * 9_000, "red000001 red000002{}red000003 red000004"])
def test_a_change_shows_even_in_what_is_shortened(text):
    def lines(middle):
        recording = replace(
            recordings_of("web-url-cap")[NEWEST], cases={"a": {"hooks": [], "returned": text.format(middle)}}
        )
        return list(legible({NEWEST: recording}))

    assert lines(" ") != lines("\n")
