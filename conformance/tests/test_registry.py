"""The rules, the scenarios and the catalogue, checked as a whole."""

import re
import sys
import typing
from collections import Counter

import pytest

from offcuts.detectors.catalogue import all_limits
from offcuts.detectors.events import Row, ToolResult
from offcuts.detectors.registry import all_rules, rule_digests
from offcuts.detectors.rule import Topic, never
from offcuts.fixture_gen.scenario import Role
from offcuts.fixture_gen.scenarios import all_scenarios


def test_each_rule_has_a_scenario_and_both_files_bear_its_name():
    assert set(all_rules()) == set(all_scenarios()) == set(rule_digests())
    modules = {name: module for name, module in sys.modules.items() if name.startswith("offcuts.")}
    for attribute, found in (("RULE", all_rules()), ("SCENARIO", all_scenarios())):
        by_file = {
            name.rpartition(".")[2]: vars(each)[attribute] for name, each in modules.items() if attribute in vars(each)
        }
        assert all(by_file[rule_id.replace("-", "_")] is each for rule_id, each in found.items())


def test_no_name_stands_for_two_limits():
    names = Counter(name for limit in all_limits().values() for name in (limit.id, *limit.aliases))
    assert [name for name, count in names.items() if count > 1] == []
    assert all(all_limits()[rule_id] is rule for rule_id, rule in all_rules().items())


@pytest.mark.parametrize("limit", all_limits().values(), ids=all_limits())
def test_a_limit_explains_itself(limit):
    assert re.fullmatch(r"[a-z]+(-[a-z]+){1,4}", limit.id), "short kebab-case, without thresholds or versions"
    assert limit.topic in typing.get_args(Topic)
    assert 0 < len(limit.title) <= 70
    assert limit.happens.endswith(".")
    assert limit.fix.endswith(".")


@pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())
def test_a_rule_names_its_gaps_and_reads_only_events(rule):
    assert rule.gaps.endswith(".")
    assert ".py" in rule.emitter
    assert rule.checks
    assert all(".tracking." in check.event.__module__ or check.event in (ToolResult, Row) for check in rule.checks)


@pytest.mark.parametrize(
    "rule", [rule for rule in all_rules().values() if rule.deserves_card is not never], ids=lambda rule: rule.id
)
def test_a_card_offers_a_setting_only_through_a_scenario(rule):
    assert not re.search(r"\w+\.\w{3,}|config set", rule.fix), "use `setting` with a FIX case, or `unproved_setting`"


@pytest.mark.parametrize("scenario", all_scenarios().values(), ids=all_scenarios())
def test_a_scenario_straddles_its_limit(scenario):
    for form in scenario.formats:
        assert {Role.WITNESS, Role.FAR_OVER} <= {case.role for case in form.cases.values()}, form.name
        assert all(case.name and case.measures for case in form.cases.values()), form.name
        named = [case.name for case in (*(form.ladder.cases() if form.ladder else ()), *form.extra)]
        assert len(named) == len(set(named)), form.name
    roles = {case.role for case in scenario.cases.values()}
    assert Role.QUOTE in roles
    assert (Role.FIX in roles) == bool(all_rules()[scenario.rule].setting)
