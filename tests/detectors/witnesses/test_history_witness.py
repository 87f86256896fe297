"""The conversation, held against its own last state."""

import pytest

from forgery import ANSWER, USER, said, step
from offcuts.detectors.parsing.compaction_marks import TAG
from offcuts.detectors.tracking.changes import Changes
from offcuts.detectors.tracking.witnesses.history import losses_in
from prose import words

LONG = words(30)


def losses(before, now, explained=()):
    changes = Changes()
    changes.compare(before)
    return [(loss.seen, loss.total, loss.unit) for loss in losses_in(changes.compare(now), explained, certain=True)]


@pytest.mark.parametrize(
    ("row", "twin", "explained", "is_loss"),
    [
        (LONG[:100], "", (), True),
        (LONG[:-10], "", (), False),
        (LONG[:100], "", ("a",), False),
        ("See the later result.", LONG, (), False),
        ("[terminal] ran a command", "", (), False),
    ],
    ids=["cut", "trimmed", "a rule has spoken", "a twin has the text", "a compaction's stub"],
)
def test_a_result_that_became_shorter(row, twin, explained, is_loss):
    before, now = ([USER, *step("a", "terminal", text), *step("b", "terminal", twin)] for text in (LONG, row))
    assert losses(before, now, explained) == [(len(row), len(LONG), "chars")] * is_loss


def reply(text):
    return said(text, "assistant")


@pytest.mark.parametrize(
    ("gone", "in_its_place", "at_the_end", "is_loss"),
    [
        ([said(LONG)], [], [], True),
        ([said("Yes.")], [], [], False),
        ([said(LONG, "system")], [], [], False),
        ([said(LONG)], [said("Reworded.")], [], False),
        ([said(LONG), said(words(9, "b"))], [said(f"Joined: {LONG} {words(9, 'b')}")], [], False),
        ([said(LONG)], [reply(words(40, "b"))], [], True),
        ([said(LONG)], [], [said(words(40, "b")), reply("New.")], True),
        ([said(LONG), reply("No.")], [said("Reworded.")], [], False),
    ],
    ids=["dropped", "tiny", "the prompt", "reworded", "joined", "another role's", "a new turn", "one of each"],
)
def test_messages_that_went_from_the_middle(gone, in_its_place, at_the_end, is_loss):
    before = [USER, *gone, ANSWER]
    assert losses(before, [USER, *in_its_place, ANSWER, *at_the_end]) == [(2, len(before), "messages")] * is_loss


def test_what_follows_a_summary_may_have_gone_into_one_of_the_same_words():
    summary = said(f"{TAG} So far.")
    assert losses([USER, summary, said(LONG), ANSWER], [USER, summary, ANSWER]) == []
