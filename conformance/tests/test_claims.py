"""What a card says besides its numbers, held against each recording: who was told, and whether a copy was saved."""

import functools
import re

import pytest

from offcuts.conformance.judging.replay import CaseMachine, replay
from offcuts.detectors.findings import Told
from offcuts.detectors.policy import fix_of, told_of
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.measures import strings_in, tool_rows
from offcuts.fixture_gen.scenario import Role
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import received_in
from support import recordings_of

WORD = re.compile(r"\[?[A-Za-z_]{4,}|\.\.\.|…")
NOTICE = re.compile(r'"truncated": true|\[truncated|TRUNCATED|\bomitted\b')
OF_A_COPY = re.compile(r"saved (?:copy|log|output|result)")
TO_THE_MODEL = (Told.MODEL, Told.BOTH, Told.MODEL_OR_BOTH)
# The notice in its row is about the short copy of stderr under `error`, and not about this cut.
NOTICE_OF_ANOTHER_CUT = ("script-stderr-cut",)


@functools.lru_cache(maxsize=1)
def hits_of(rule_id):
    """Each finding of the rule, with the others of its case, its recording, and that of its format's witness."""
    hits, played = [], set()
    for recording in recordings_of(rule_id).values():
        for form in all_scenarios()[rule_id].formats:
            witnesses = [recording.cases[key] for key, case in form.cases.items() if case.role is Role.WITNESS]
            for key, case in form.cases.items():
                if id(run := recording.cases[key]) not in played:
                    played.add(id(run))
                    findings = replay(run["hooks"], all_rules().values(), CaseMachine(case)).findings
                    hits += [(key, each, findings, run, witnesses) for each in findings if each.rule == rule_id]
    return hits


def for_the_model(run):
    """What any model was sent, and what the conversation holds for the next turn."""
    left = [payload["conversation_history"] for hook, payload in run["hooks"] if hook == "post_llm_call"]
    return "\n".join(strings_in([[request["body"] for request in received_in(run).model], left[-1:]]))


def faults_in(rule, finding, findings, run, witnesses):
    cut, told, text = finding.cut, told_of(rule, finding.cut), for_the_model(run)
    if cut.saved and cut.saved not in text:
        yield "it names a copy that Hermes did not"
    if OF_A_COPY.search(f"{rule.tell(cut)} {fix_of(rule, cut)}") and not cut.saved:
        yield "it speaks of a copy, and none was saved"
    if told in TO_THE_MODEL and set(WORD.findall(text)) <= set(WORD.findall("\n".join(map(for_the_model, witnesses)))):
        yield "the model was told, it says, and got no word that it does not get without a loss"
    is_alone = finding.call_id and sum(each.call_id == finding.call_id for each in findings) == 1
    if told is Told.NOBODY and is_alone and rule.id not in NOTICE_OF_ANOTHER_CUT and not rule.no_distinct_limit:
        rows = (tool_rows(body).get(finding.call_id) for body in received_in(run).bodies())
        if NOTICE.search("\n".join(strings_in(next(filter(None, rows), "")))):
            yield "nobody was told, it says, and the result has a notice"


@pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())
def test_each_claim_is_borne_out(rule):
    assert hits_of(rule.id)
    assert {(key, fault) for key, *hit in hits_of(rule.id) for fault in faults_in(rule, *hit)} == set()
