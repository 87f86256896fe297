"""Whether a turn gets a card just when its answer stands in the missing part. `nox -s questions` prints the figures.

`OFFCUTS_PLUGIN` names another checkout to measure.
"""

import os
from collections import Counter
from pathlib import Path

import pytest

from questions.corpus import OTHER, is_missing, play, turns_of
from support import cards_in, copy_checkout

LEAST = 0.9


@pytest.fixture(scope="module")
def turn(pinned, tmp_path_factory):
    plugin = Path(os.environ.get("OFFCUTS_PLUGIN") or copy_checkout(tmp_path_factory.mktemp("plugin") / "offcuts"))

    def run(source, place, message, reply, beside):
        """Returns whether the answer was missing, and the cards."""
        played = play(pinned, source, message, reply, beside, [plugin])
        return is_missing(place, played), cards_in(played.session)

    return run


def measure(turn, turns, beside=()):
    counts = Counter()
    for question, reply in turns:
        was_missing, cards = turn(*question.split(" ", 2), reply, beside)
        bullets = [bullet for card in cards for bullet in card.split("• ")[1:]]
        astray = [bullet for bullet in bullets if any(f"· {name}:" in bullet for name in beside)]
        has_a_card = len(bullets) > len(astray)
        counts[was_missing, has_a_card] += 1
        counts[False, True] += bool(astray)
        if was_missing != has_a_card or astray:
            print(" ", "the other file:" if astray else "no card:" if was_missing else "a needless card:", question)
    right = counts[True, True]
    precision, recall = right / (right + counts[False, True]), right / (right + counts[True, False])
    print(f"{len(turns)} turns, {right + counts[True, False]} with the answer missing;", end=" ")
    print(f"precision {precision:.1%}, recall {recall:.1%}")
    return precision, recall


@pytest.mark.parametrize("model", ["careful", "hasty"])
@pytest.mark.parametrize("name", ["tuning", "held_out"])
def test_precision_and_recall(name, model, turn):
    assert min(measure(turn, turns_of(name, model))) >= LEAST


def test_held_out_beside_another_cut_file(turn):
    """A wish for all of it is left out, since that goes for both files."""
    turns = [*turns_of("held_out", "careful")[::4], *turns_of("held_out", "hasty")[2::4]]
    assert min(measure(turn, [each for each in turns if each[0].split()[1] != "all"], OTHER)) >= LEAST


def test_held_out_where_the_reply_says_nothing(turn):
    """The message alone then decides. A card for every cut would be right in about half of the turns."""
    precision, _ = measure(turn, turns_of("held_out", "wordless"))
    assert precision > 0.5
