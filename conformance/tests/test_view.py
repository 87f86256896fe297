"""The view against the dye, on every recording of every build."""

from collections import Counter

import pytest

from offcuts.commands.shared.extents import LONGEST_SUMMARY
from offcuts.conformance.judging.replay import CaseMachine, replay
from offcuts.conformance.judging.view_check import agreements
from offcuts.detectors.registry import all_rules
from offcuts.detectors.tracking.view.sources import Kind
from offcuts.evidence.verdicts import Verdict, load_evidence
from offcuts.fixture_gen.scenarios import all_scenarios
from support import NEWEST, REPACKAGED, recorded, recordings_of

CELLS = {build.version: build.cells for build in load_evidence().builds}


def view_of(run, case):
    played = replay(run["hooks"], all_rules().values(), CaseMachine(case))
    assert played.errors == {}
    return next((turn.conversation.view for turn in played.turns[::-1] if not turn.conversation.is_subagent), [])


def is_said_to_be_in_doubt(source, build):
    """`saw` says of a short page that it may be a summary, on the builds that make such."""
    is_short_page = source.name.kind is Kind.PAGE and source.total <= LONGEST_SUMMARY
    return is_short_page and CELLS[build]["web-page-summary"].verdict is not Verdict.ABSENT


def is_hidden_from_plugins(rule_id, key, build):
    return CELLS[build][rule_id].formats[key.partition(": ")[0]].verdict is Verdict.BLIND


@pytest.mark.parametrize("rule_id", all_scenarios())
def test_the_ranges_agree_with_the_dye(rule_id):
    wrong, checked = [], {}
    for build, recording in recordings_of(rule_id).items():
        for key, run in recording.cases.items():
            if id(run) not in checked:  # builds that behaved alike share one recording
                case = all_scenarios()[rule_id].cases[key]
                checked[id(run)] = [each for each in agreements(view_of(run, case), case, run) if each.wrong]
            wrong += [
                f"{build}, {key}: {each.source.name.label}: {each.wrong}"
                for each in checked[id(run)]
                if not is_said_to_be_in_doubt(each.source, build) and not is_hidden_from_plugins(rule_id, key, build)
            ]
    assert wrong == []


@pytest.mark.parametrize(
    ("rule_id", "name", "build", "kind"),
    [
        ("read-page", "default page: 2,000 lines", NEWEST, Kind.FILE),
        ("context-file-cut", "chat: 80,000 chars, left at its default", NEWEST, Kind.FILE),
        ("web-head-tail", "with a saved copy: 60,000 chars", NEWEST, Kind.PAGE),
        ("terminal-head-tail", "notice: 200,000 chars", NEWEST, Kind.COMMAND),
        ("script-stdout-cut", "printed: 200,000 chars", REPACKAGED, Kind.SCRIPT),
        ("result-spill", "saved: 400,000 chars", NEWEST, Kind.RESULT),
        ("skill-pruned", "the signs, quoted", NEWEST, Kind.SKILL),
        ("image-eviction", "chat: 23 images", REPACKAGED, Kind.IMAGE),
    ],
)
def test_each_kind_of_source_is_compared_and_a_wrong_range_is_noticed(rule_id, name, build, kind):
    run, case = recorded(rule_id, name, build)
    view = view_of(run, case)
    assert Counter(
        bool(each.wrong) for each in agreements(view, case, run) if each.source.name.kind is kind
    ).keys() == {False}
    for source in view:
        size = (source.total or 0) * source.scale
        source.seen = [(size // 2, size)] if source.total != 1 else []
    assert any(each.wrong for each in agreements(view, case, run) if each.source.name.kind is kind)
