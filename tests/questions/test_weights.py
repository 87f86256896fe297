"""Fits the weights of detectors/gaps/signs.py to the tuning turns. It prints them, and fails if they are stale."""

import re
from functools import cache

import numpy
import pytest
from sklearn.linear_model import LogisticRegression

import forgery
from offcuts.detectors.gaps.inspection import inspect
from offcuts.detectors.gaps.missing_text import Place, read_missing
from offcuts.detectors.gaps.question import question_in
from offcuts.detectors.gaps.reply import candidate_in
from offcuts.detectors.gaps.signs import IF_THE_CUT_IS_ADMITTED, OTHERWISE, Signs
from offcuts.detectors.gaps.word_index import index_of_source
from offcuts.detectors.tracking.view.spans import lines
from questions.corpus import OTHER, is_missing, play, turns_of

HEAD_AND_TAIL = re.compile(r"Showing ([\d,]+) chars \(head\) \+ ([\d,]+)")
ROW_NUMBER = re.compile(r"(?m)^(\d+)\|")


def gap_of(played):
    text, last_lines = played.text, 0
    if played.is_a_page:
        head, tail = (int(each.replace(",", "")) for each in HEAD_AND_TAIL.search(played.arrived).groups())
        first_lines, last_lines = text.count("\n", 0, head + 1), text[-tail:].count("\n")
    else:
        first_lines = int(ROW_NUMBER.findall(played.arrived)[-1]) - 1  # a page ends in an empty row
    place = Place(played.name, None, [lines(1, first_lines)], last_lines, None)
    return read_missing(place, forgery.Place(files={played.name: text}))


def examples(hermes):
    """The turns that the signs decide. Every third is also taken beside another cut file."""

    @cache
    def source(name):
        gap = gap_of(played := play(hermes, name, "Read it.", "Done."))
        return played, gap, gap and index_of_source(gap)

    def inspected(name, question):
        _, gap, words = source(name)
        return inspect(gap, question, words=words)

    for number, (turn, reply) in enumerate([*turns_of("tuning", "careful"), *turns_of("tuning", "hasty")]):
        name, place, message = turn.split(" ", 2)
        question, (played, gap, _) = question_in(message), source(name)
        if not gap or question.wants_all or inspected(name, question).relevance.is_exact:
            continue
        for names in [[name], [name, *OTHER.values()]][: 1 if number % 3 else 2]:
            candidate = candidate_in(reply, message, [inspected(each, question) for each in names], [])
            if candidate and candidate.line:
                yield candidate, candidate.source == 0 and is_missing(place, played)


def fitted(cases):
    signs = numpy.array([candidate.signs[1:] for candidate, _ in cases], dtype=float)
    mean, spread = signs.mean(0), signs.std(0)
    model = LogisticRegression(C=0.5).fit((signs - mean) / spread, [was_missing for _, was_missing in cases])
    weights = model.coef_[0] / spread
    return Signs(*(round(float(each), 2) for each in (model.intercept_[0] - weights @ mean, *weights)))


def test_the_weights_are_those_of_the_tuning_turns(pinned):
    cases = list(examples(pinned))
    if_admitted, otherwise = (fitted([each for each in cases if each[0].is_admitted is kind]) for kind in (True, False))
    print(f"\nIF_THE_CUT_IS_ADMITTED = {if_admitted}\nOTHERWISE = {otherwise}")
    assert pytest.approx([*if_admitted, *otherwise], abs=0.05) == [*IF_THE_CUT_IS_ADMITTED, *OTHERWISE]
