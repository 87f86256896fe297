"""Real files of this machine through every text tool. `nox -s natural` runs many more turns, and prints the figures."""

import os

import pytest
from natural.corpus import Corpus
from natural.scoring import Score, found_by_scan, found_live, process_tool_of, run
from natural.turns import TurnMaker

SEEDS = range(*map(int, os.environ.get("OFFCUTS_SEEDS", "0:2").split(":")))
LEAST_RECALL = {"live": 0.99, "scan": 0.97}


@pytest.fixture(scope="module")
def scores(hermes):
    corpus = Corpus(hermes.build.source, whole_machine="OFFCUTS_SEEDS" in os.environ)
    process_tool, scores = process_tool_of(hermes), {"live": Score(), "scan": Score()}
    for seed in SEEDS:
        turn = TurnMaker(corpus, str(seed), process_tool).make()
        ran = run(hermes, turn)
        scores["live"].add(f"seed {seed}", turn, ran.truths, found_live(ran))
        scores["scan"].add(f"seed {seed}", turn, ran.truths, found_by_scan(ran))
    for way, score in scores.items():
        print(f"\n{way}: {score.summary()}", *(f"missed: {each}" for each in score.missed), sep="\n  ")
        print("", *score.wrong_numbers, *score.false_alarms, sep="\n  ")
    return scores


@pytest.mark.parametrize("way", LEAST_RECALL)
def test_losses_are_found(scores, way):
    assert scores[way].recall >= LEAST_RECALL[way], scores[way].missed


@pytest.mark.parametrize("way", LEAST_RECALL)
def test_nothing_whole_is_called_cut(scores, way):
    assert scores[way].false_alarms == []


@pytest.mark.parametrize("way", LEAST_RECALL)
def test_the_numbers_are_right(scores, way):
    assert scores[way].wrong_numbers == []
