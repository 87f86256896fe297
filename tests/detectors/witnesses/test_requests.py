"""The request, held against the conversation."""

import pytest

from forgery import ANSWER, USER, said, step
from offcuts.detectors.parsing.compaction_marks import TAG
from offcuts.detectors.tracking.changes import Changes
from offcuts.detectors.tracking.witnesses.losses import SummaryNotSent
from offcuts.detectors.tracking.witnesses.requests import MOST_COMPARED, RequestWitness
from prose import words

LONG, START = words(30), words(10)


def losses(*pairs):
    """Of each (conversation, request) in turn."""
    witness, changes = RequestWitness(), Changes()
    return [list(witness.compare(request, changes.compare(messages))) for messages, request in pairs]


def counts(*pairs):
    return list(map(len, losses(*pairs)))


@pytest.mark.parametrize(
    ("held", "sent", "count"),
    [
        ([said(LONG)], [said(START)], 1),
        ([said(LONG, "system")], [said(START, "system")], 0),
        ([said(LONG)], [said(START), {"type": "compaction"}], 0),
        ([said(LONG)], [said(START), said(LONG + ".", "system")], 1),
        ([said(LONG), said(f"Quoted: {LONG}")], [said(START), said(f"Quoted: {LONG}")], 1),
    ],
    ids=["cut", "the prompt", "the provider has it", "the prompt has its words", "another message has them"],
)
def test_a_message_that_the_request_lacks(held, sent, count):
    assert counts((held, sent)) == [count]


def test_a_message_that_was_sent_whole_is_compared_again_when_either_side_changes():
    whole, start = [said(LONG), ANSWER], [said(START), ANSWER]
    assert counts((whole, whole), (whole, start)) == [0, 1]
    assert counts((start, start), (whole, start)) == [0, 1]


def test_a_loss_is_told_once():
    assert counts(([said(LONG)], [said(START)]), ([said(LONG)], [said(words(9))])) == [1, 0]


@pytest.mark.parametrize("is_sent", [True, False], ids=["with a wrapper", "too short to matter"])
def test_harmless_differences_do_not_use_up_the_comparisons(is_sent):
    others = [f"Message {number:04}" if is_sent else f"No {number}" for number in range(MOST_COMPARED)]
    sent = [said(f"<{text}>") for text in others if is_sent]
    assert counts(([said(LONG), *map(said, others)], [said(START), *sent])) == [1]


def test_a_cut_result_is_named_by_its_call():
    ((loss,),) = losses(([USER, *step("a", "terminal", LONG)], [USER, *step("a", "terminal", START)]))
    assert (loss.call_id, loss.tool, loss.total) == ("a", "terminal", len(LONG))


@pytest.mark.parametrize(("sent", "is_absent"), [([], True), ([said(f"{TAG} {START}")], False)])
def test_a_summary_that_was_only_shortened_was_sent(sent, is_absent):
    ((loss,),) = losses(([USER, said(f"{TAG} {LONG}")], [USER, *sent]))
    assert isinstance(loss, SummaryNotSent) == is_absent


def test_a_cut_result_is_measured_by_its_own_row():
    sent = [USER, *step("a", "terminal", START), said(LONG[110:220])]
    ((loss,),) = losses(([USER, *step("a", "terminal", LONG)], sent))
    assert loss.seen == len(START) + 1
