"""A turn that went wrong can be had again."""

import shutil

import pytest
from natural.corpus import Corpus
from natural.kept import keep, kept_turn
from natural.turns import TurnMaker

SEEDS = [str(seed) for seed in range(40)]


def lines_of(name, first=0, last=300):
    return "".join(f"{name} has line {number}\n" for number in range(first, last))


@pytest.fixture
def files(tmp_path):
    folder = tmp_path / "site-packages"
    folder.mkdir()
    for number in range(30):
        (folder / f"old{number}.py").write_text(lines_of(f"old{number}"))
    (folder / "install.log").write_text(lines_of("log", last=3_000))
    return folder


def texts_of(folder, kind):
    corpus = Corpus(folder, whole_machine=False)
    return [corpus.text(kind, 1_000, seed) for seed in SEEDS]


def turn_of(texts):
    return TurnMaker(texts, "7", "process").make()


def test_a_new_file_changes_only_the_texts_that_are_taken_from_it(files):
    before = texts_of(files, "source")
    for number in range(5):
        (files / f"new{number}.py").write_text(lines_of("new"))
    changed = [text for text, old in zip(texts_of(files, "source"), before, strict=True) if text != old]
    assert len(set(before)) > 30
    assert 0 < len(changed) < 15
    assert all(text.startswith("new") for text in changed)


def test_a_log_that_grows_changes_only_the_texts_that_reach_its_new_lines(files):
    before = texts_of(files, "log")
    (files / "install.log").write_text(lines_of("log", last=3_000) + lines_of("new"))
    changed = [text for text, old in zip(texts_of(files, "log"), before, strict=True) if text != old]
    assert len(set(before)) > 30
    assert len(changed) < 10
    assert all("new" in text for text in changed)


def test_the_place_of_the_files_changes_nothing(files, tmp_path):
    moved = shutil.copytree(files, tmp_path / "elsewhere" / files.name)
    assert texts_of(moved, "colour") == texts_of(files, "colour")


def test_another_text_changes_no_other_call():
    turn = turn_of(lambda kind, chars, seed: lines_of("old"))
    for changed in turn.texts:
        other = turn_of(lambda kind, chars, seed, changed=changed: "one" if seed == changed else lines_of("old"))
        assert other.fetches.keys() == turn.fetches.keys()
        assert all(fetch == turn.fetches[call] or "old" not in str(fetch) for call, fetch in other.fetches.items())


def test_a_kept_turn_needs_none_of_its_files(files, tmp_path):
    turn = turn_of(Corpus(files, whole_machine=False).text)
    path = keep(turn, tmp_path / "kept")
    shutil.rmtree(files)
    assert kept_turn(path, "process") == turn
