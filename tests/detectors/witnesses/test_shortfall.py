"""How much of one text is in another."""

import json

import pytest

from offcuts.detectors.tracking.witnesses.shortfall import shortfall
from prose import lines, words


@pytest.mark.parametrize(
    ("source", "arrived", "is_loss"),
    [
        (words(20), words(15), True),
        (words(20), words(16), False),
        (words(4), words(2), True),
        (words(4), words(3), False),
        ("yes", "no", False),
    ],
    ids=["50 letters", "40 letters", "half of a short text", "less than half", "too short to judge"],
)
def test_the_smallest_loss(source, arrived, is_loss):
    assert bool(shortfall(source, arrived)) == is_loss


def test_an_encoding_is_no_loss():
    assert shortfall(lines(20), json.dumps(json.dumps(lines(20)))) is None


def test_nothing_was_seen_of_a_text_whose_words_are_all_missing():
    assert shortfall("-" * 40 + words(9), "")[:2] == (0, 138)


def test_a_new_mask_stands_for_words_and_a_quoted_one_does_not():
    mask = " sk-abc...wxyz"
    assert shortfall(words(20), words(10) + mask) is None
    assert shortfall(words(20) + mask, words(10) + mask)
