"""How much of one text is in another."""

import json

import pytest

from offcuts.detectors.tracking.witnesses.shortfall import said_by, shortfall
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


LISTING = [f"heron number {number} wades" for number in range(1, 80)]
PAGE = {
    "content": "\n".join(f"{at}|{line}" for at, line in enumerate(LISTING, 1)),
    "total_lines": 79,
    "truncated": False,
}


@pytest.mark.parametrize(
    ("result", "row"),
    [
        ({"output": "hi", "exit_code": 0, "error": None}, "hi"),
        (PAGE, PAGE["content"]),
        (PAGE, json.dumps({"content": "\n".join(LISTING)})),
        ({"matches": [{"path": "a.py", "line": 7, "content": "x"}] * 20, "total_count": 20}, "a.py:7:x\n" * 20),
    ],
    ids=["plain output", "plain page", "no line numbers", "matches as grep prints them"],
)
def test_a_result_without_its_envelope_has_lost_nothing(result, row):
    assert shortfall(said_by(json.dumps(result)), row) is None


@pytest.mark.parametrize(
    "result",
    [
        json.dumps(PAGE),
        json.dumps({"values": list(range(1_000, 1_100))}),
        "{}\n" + "\n".join(LISTING),
        "\n".join(LISTING),
    ],
    ids=["a page", "only numbers", "what follows the object", "no JSON"],
)
def test_half_of_what_a_result_says_is_a_loss(result):
    short = shortfall(said_by(result), result[: len(result) // 2])
    assert short.seen / short.total == pytest.approx(0.5, abs=0.05)


def test_the_size_of_a_page_is_that_of_its_text():
    assert said_by(json.dumps(PAGE)) == "\n".join(LISTING)
