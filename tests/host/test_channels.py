"""One table says which hooks the plugin, the probe and the judge use, and something reads each of them."""

import ast

import pytest

from offcuts.conformance.judging.replay import CaseMachine, replay
from offcuts.conformance.reports.manifests import render_manifests
from offcuts.detectors.registry import all_rules
from offcuts.detectors.tracking.trackers.every import TRACKERS
from offcuts.detectors.tracking.trackers.tracker import Tracker
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.host.channels import CHANNELS, JUDGED_HOOKS, Use, hooks_for
from support import ROOT, recorded

READ_BY_TRACKERS = {
    name for tracker in TRACKERS for name in vars(tracker) if not name.startswith("_") and not hasattr(Tracker, name)
} - {"result"}


def hooks_named_in(folder):
    trees = [
        ast.parse(path.read_text(encoding="utf-8")) for path in (ROOT / folder).rglob("*.py") if path.stem != "channels"
    ]
    return {node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)} & CHANNELS.keys()


def test_the_detectors_read_exactly_the_hooks_that_they_are_judged_on():
    assert READ_BY_TRACKERS | hooks_named_in("detectors") == set(JUDGED_HOOKS)


def test_the_plugin_registers_no_hook_that_nothing_reads_and_reads_none_that_it_does_not_register():
    assert set(hooks_for(Use.PLUGIN)) <= hooks_named_in("plugin") <= set(hooks_for(Use.PLUGIN | Use.DETECTORS))


def test_a_rule_is_not_judged_on_a_hook_that_the_plugin_does_not_listen_to(monkeypatch):
    run, case = recorded("read-page", "default page: 2,000 lines")
    assert replay(run["hooks"], all_rules().values(), CaseMachine(case)).findings
    monkeypatch.setitem(replay.__globals__, "JUDGED_HOOKS", ("pre_llm_call", "on_session_end"))
    assert not replay(run["hooks"], all_rules().values(), CaseMachine(case)).findings


@pytest.mark.parametrize("scenario", all_scenarios().values(), ids=all_scenarios())
def test_only_a_hook_that_the_plugin_listens_to_can_excuse_a_miss(scenario):
    channels = [each for form in scenario.formats for choice in form.visible_through for each in choice.split("|")]
    assert {each.partition(".")[0] for each in channels} <= set(JUDGED_HOOKS)


def test_the_manifests_are_current():
    stale = [path.name for path, text in render_manifests().items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run: python3 dev.py -s regen-fixtures"
