"""Real files of this machine through every text tool. `nox -s natural` runs many more turns, and prints the figures."""

import os
from pathlib import Path

import pytest
from natural.corpus import Corpus
from natural.kept import keep, kept_turn
from natural.scoring import Score, found_by_scan, found_live, process_tool_of, run
from natural.turns import TurnMaker

SEEDS = range(*map(int, os.environ.get("OFFCUTS_SEEDS", "0:2").split(":")))
LEAST_RECALL = {"live": 0.99, "scan": 0.97}
KEPT = Path(__file__).parents[2] / "build" / "natural"


def turns_for(hermes):
    process_tool = process_tool_of(hermes)
    if kept := os.environ.get("OFFCUTS_REPLAY"):
        return [kept_turn(Path(kept), process_tool)]
    corpus = Corpus(hermes.build.source, whole_machine="OFFCUTS_SEEDS" in os.environ)
    return (TurnMaker(corpus.text, str(seed), process_tool).make() for seed in SEEDS)


def play(hermes, turn, scores):
    faults, is_right, version = sum(score.faults for score in scores.values()), False, hermes.build.version
    try:
        ran = run(hermes, turn)
        scores["live"].add(f"seed {turn.seed}", turn, ran.truths, found_live(ran))
        scores["scan"].add(f"seed {turn.seed}", turn, ran.truths, found_by_scan(ran))
        is_right = faults == sum(score.faults for score in scores.values())
    finally:
        if not is_right:
            path = keep(turn, KEPT / version)
            print(f"\nTo replay: OFFCUTS_REPLAY={path} python3 dev.py -s natural -- --hermes {version}", flush=True)


@pytest.fixture(scope="module")
def scores(hermes):
    scores = {"live": Score(), "scan": Score()}
    try:
        for turn in turns_for(hermes):
            play(hermes, turn, scores)
            print(f"seed {turn.seed} is done", end="\r", flush=True)
    finally:  # a long run that is stopped still gives its figures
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
