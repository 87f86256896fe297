"""Where in a file some printed text stands."""

import pytest

from offcuts.detectors.tracking.view.placing import COST_OF_A_LINE, Allowance, has_words_beyond, lines_held, place
from offcuts.detectors.tracking.view.spans import LINE, lines

ROWS = [f"the row with the number {number}" for number in range(1, 21)]
TEXT = "".join(f"{row}.\n" for row in ROWS)
LONG = "a stretch that is long enough to be told from any other that the file has"


def placed(carried, text=TEXT):
    return place(carried, text, Allowance(10**7))


@pytest.mark.parametrize(
    ("carried", "text", "spans", "is_all"),
    [
        ("first row\nthird row", "first row\n\nthird row\n", [lines(1, 3)], True),
        ("third row\nfirst row", "first row\nsecond row\nthird row\n", [lines(1, 1), lines(3, 1)], True),
        ("first row\nend", "first row\nend\nlast\n", [lines(1, 2)], True),
        ("first row\nend", "first row\nother\nend\n", [lines(1, 1)], False),
        ("first row\nno such row", "first row\nother\n", [lines(1, 1)], True),
        ("12:30 lunch break", "first row\n12:30 lunch break\n", [lines(2, 1)], True),
        ("9:second row", "first row\nsecond row\n", [lines(2, 1)], True),
        ("3:twin row here", "first row\ntwin row here\nother\ntwin row here\n", [], False),
        ("second row", "first row\nthe second row\n", [], True),
        ("second row", "first row\nsecond row, and more\n", [], True),
        ("second row", "first row\nsecond row", [lines(2, 1)], True),
        (f"no such row\n{LONG}", f"{LONG}, and more\n", [(0, len(LONG))], True),
        ("middle row\ntwin row here", "twin row here\nmiddle row\nother\ntwin row here\n", [lines(2, 1)], False),
        (LONG, f"{' ' * 300}{LONG}\n", [(300, LINE)], True),
        (LONG, f"{LONG}{' ' * 300}more\n", [(0, len(LONG))], True),
    ],
    ids=[
        "a blank line between", "in another order", "a short row that follows", "a short row elsewhere",
        "a row that is not there", "a number of the line's own", "a wrong number", "a wrong number on a twin",
        "the end of a line", "the start of a line", "a last line without an ending", "a long part of a line",
        "a twin further up", "after many spaces", "before many spaces",
    ],
)  # fmt: skip
def test_what_is_placed(carried, text, spans, is_all):
    assert placed(carried, text) == (spans, is_all)


def test_an_allowance_whose_time_has_not_ended_goes_on():
    allowance = Allowance(10**7)
    allowance.until = float("inf")
    assert place(f"{ROWS[0]}.\n{ROWS[4]}.", TEXT, allowance) == ([lines(1, 1), lines(5, 1)], True)


def test_nothing_is_searched_once_the_allowance_is_spent():
    allowance = Allowance(0)
    assert (place(TEXT, TEXT, allowance), allowance.left) == (([], False), 0)


def test_the_search_for_a_numbered_line_ends_with_the_allowance():
    allowance = Allowance(5 * COST_OF_A_LINE)
    assert place("900:a row that repeats", "a row that repeats\n" * 1_000, allowance) == ([], False)
    assert allowance.left > -3 * COST_OF_A_LINE


def test_the_search_for_a_numbered_line_ends_where_its_text_does():
    allowance = Allowance(10**7)
    place("900:a row that repeats", "a row that repeats\n" * 2, allowance)
    assert allowance.left > 10**7 - 10 * COST_OF_A_LINE


def test_an_output_of_other_rows_is_given_up_and_leaves_no_doubt():
    assert placed("\n".join(f"no such row {number}" for number in range(9))) == ([], True)


WORDS = [f"word{number:02}" for number in range(20)]


@pytest.mark.parametrize(
    ("words", "seen", "chars", "is_beyond"),
    [
        (WORDS, [], 10**7, True),
        (WORDS, [lines(1, 18)], 10**7, False),
        ([*WORDS[:10], *(f"other{number}" for number in range(10))], [], 10**7, False),
        (WORDS, [], 5 * COST_OF_A_LINE, False),
    ],
    ids=["new words", "too few", "half are not the file's", "past the allowance"],
)
def test_words_in_another_layout(words, seen, chars, is_beyond):
    assert has_words_beyond(" ".join(words), "\n".join(WORDS), seen, Allowance(chars)) is is_beyond


def test_a_line_that_repeats_is_held_only_next_to_one_that_does_not():
    rows = ["one", "twin", "lost", "twin", "gone", "two"]
    assert lines_held(rows, {hash("one"), hash("twin"), hash("two")}) == [lines(1, 2), lines(6, 1)]
