"""Weighs the signs that a turn was about a missing passage, as a logistic regression does."""

from typing import NamedTuple


class Signs(NamedTuple):
    """A lead is that of the best missing passage over the best that the model has, from -1 to 1."""

    always: float = 1
    lead: float = 0  # by the words of the message and the reply together
    fit: float = 0  # of that missing passage, on a logarithmic scale
    lead_by_the_message: float = 0
    named_by_the_message: float = 0
    echoed_phrases: float = 0  # of the message, which the reply repeats and only the gap has
    names_a_missing_section: float = 0
    cites_the_seen_passage: float = 0
    # Shares of what the reply writes as code.
    code_in_a_missing_passage: float = 0
    code_in_a_seen_passage: float = 0
    code_in_no_source: float = 0


# tests/questions/test_weights.py fits these to the tuning turns, and prints them.
IF_THE_CUT_IS_ADMITTED = Signs(
    always=0.39,
    lead=2.22,
    fit=0.32,
    lead_by_the_message=1.38,
    named_by_the_message=1.09,
    echoed_phrases=4.45,
    names_a_missing_section=1.69,
    cites_the_seen_passage=0.13,
    code_in_a_missing_passage=5.49,
    code_in_a_seen_passage=-3.73,
    code_in_no_source=-2.64,
)
OTHERWISE = Signs(
    always=-1.86,
    lead=6.75,
    fit=1.05,
    lead_by_the_message=1.25,
    named_by_the_message=0.19,
    echoed_phrases=16.23,
    names_a_missing_section=1.96,
    cites_the_seen_passage=-2.44,
    code_in_a_missing_passage=2.96,
    code_in_a_seen_passage=-2.45,
    code_in_no_source=-0.48,
)


# Most later turns are about something else, and in them a chance match must not do.
LEAST_FIT_LATER, OR_ELSE_LEAST_SUM = 1.4, 3.0


def speak_for_the_gap(signs: Signs, *, is_admitted: bool, is_from_earlier: bool) -> bool:
    """A reply that owns up to the cut mostly tells what the model did see, so its signs weigh differently."""
    weights = IF_THE_CUT_IS_ADMITTED if is_admitted else OTHERWISE
    least = OR_ELSE_LEAST_SUM if is_from_earlier and signs.fit <= LEAST_FIT_LATER else 0
    return sum(sign * weight for sign, weight in zip(signs, weights, strict=True)) > least
