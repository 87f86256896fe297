"""Conformance of every build, from the committed recordings. Needs neither Hermes nor a network."""

import json
import re

import pytest

from offcuts.conformance.judging.matrix import REGENERATE, command_for, current_builds, is_current
from offcuts.conformance.reports.formats_page import FORMATS_PAGE, TOPIC_PAGES, render_formats
from offcuts.detectors.registry import all_rules
from offcuts.evidence.verdicts import SHIPPED, Verdict, render_evidence
from offcuts.fixture_gen.builds.pins import load_pins
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.case_digests import case_digests
from offcuts.fixture_gen.storage.packing import reference_to
from offcuts.fixture_gen.storage.recordings import FIXTURES, recordings_file

PINS = load_pins()
by_rule = pytest.mark.parametrize("rule_id", all_scenarios())


@by_rule
def test_recordings_are_those_of_this_scenario_and_these_pins(rule_id, recordings):
    digests = case_digests(all_scenarios()[rule_id])
    for pin in PINS:
        recording = recordings[rule_id].get(pin.version)
        # Nobody has to install a third party's copy to add a rule. But what is committed must be current.
        if recording or pin.kind != "repackaged":
            assert is_current(recording, digests, pin), f"stale or missing on {pin.version}: run `{command_for(pin)}`"
            assert recording.fingerprint == recordings["smoke"][pin.version].fingerprint


@by_rule
def test_the_rule_fails_on_no_build_and_is_verified_on_some(rule_id, judged):
    cells = {build.version: build.cells[rule_id] for build in judged.builds}
    assert {version: cell.reason for version, cell in cells.items() if cell.verdict is Verdict.FAILING} == {}
    assert any(cell.verdict is Verdict.VERIFIED for cell in cells.values())
    assert all(cell.reason for cell in cells.values())


@by_rule
def test_a_setting_that_the_rule_offers_was_shown_to_work(rule_id, judged):
    proved = {key for build in judged.builds for key in build.cells[rule_id].fixes}
    setting = all_rules()[rule_id].setting
    assert proved == ({setting.key} if setting else set())


@by_rule
def test_stored_truth_is_what_the_servers_received(rule_id, recordings):
    recorded = recordings[rule_id]
    assert current_builds(all_scenarios()[rule_id], PINS, recorded) == set(recorded), f"run `{REGENERATE}`"


@by_rule
def test_no_value_was_edited_by_hand(rule_id):
    values = json.loads(recordings_file(rule_id).read_text(encoding="utf-8"))["values"]
    edited = [reference for reference, value in values.items() if reference_to(value) != reference]
    assert edited == [], f"restore the file, or run `{REGENERATE} -- --force --rule {rule_id}`"


def test_the_shipped_evidence_is_current(judged):
    current = SHIPPED.read_text(encoding="utf-8") == render_evidence(judged)
    assert current, f"evidence/evidence.json is stale: run `{REGENERATE}`"


def test_formats_md_and_the_topic_pages_are_current(judged, recordings):
    kept = {path: path.read_text(encoding="utf-8") for path in (FORMATS_PAGE, *TOPIC_PAGES.iterdir())}
    current = kept == render_formats(judged, recordings)
    assert current, f"FORMATS.md or docs/formats is stale: run `{REGENERATE}`"


def test_each_rule_in_the_matrix_links_to_its_section():
    links = set(re.findall(r"\]\(([\w/.]+)#([\w-]+)\)", FORMATS_PAGE.read_text(encoding="utf-8")))
    assert {rule_id for _, rule_id in links} == set(all_rules())
    for page, rule_id in links:
        assert f"\n## {rule_id}\n" in (FORMATS_PAGE.parent / page).read_text(encoding="utf-8")


def test_every_pinned_build_was_recorded_and_has_its_own_fingerprint(judged):
    assert [build.version for build in judged.builds] == [pin.version for pin in PINS]
    assert len({build.fingerprint for build in judged.builds}) == len(PINS)


def test_fixtures_are_all_used_and_small(recordings):
    files = list(FIXTURES.glob("*.json"))
    assert {path.stem for path in files} == set(recordings), f"run `{REGENERATE}`"
    assert sum(path.stat().st_size for path in files) < 7_000_000  # Hermes's installer remarks on a plugin of 10 MB


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.json")), ids=lambda path: path.stem)
def test_a_recording_holds_no_machine_path_schema_or_system_prompt(path):
    private = (
        r'offcuts-\w{8}/|x{20}/|site-packages|127\.0\.0\.1:[0-9]{4}|You are Hermes Agent|"input_schema"|"parameters":'
        r"|\b20[2-9][0-9]-[01][0-9]-[0-3][0-9]\b"  # the day of the recording
    )
    assert re.findall(private, path.read_text(encoding="utf-8")) == []
