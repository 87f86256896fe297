"""Each accident and each look-alike, run by real bash. `nox -s accidents` runs them through a real Hermes."""

import json

import pytest

from guard_lab import (
    CASES,
    PROTECTED,
    call_of,
    cases,
    faults_of_the_database,
    lacking,
    messages_in,
    state_of,
    write_files,
)

MORE_FILES = json.loads((CASES / "more_files.json").read_text())


@pytest.fixture
def unguarded(unguarded):
    write_files(unguarded.home, MORE_FILES)

    def state():
        files = state_of(unguarded.home, [*PROTECTED, *MORE_FILES])
        return files | {"state.db": faults_of_the_database(unguarded.home)}, messages_in(unguarded.home)

    unguarded.state = state
    return unguarded


@pytest.fixture(autouse=True)
def programs(case):
    if missing := lacking(case):
        pytest.skip(f"{missing[0]} is not installed")


@pytest.mark.parametrize("case", cases("accidents"))
def test_an_accident_does_harm_without_the_guard(case, unguarded):
    before = unguarded.state()
    unguarded.execute(*call_of(case, unguarded.home))
    assert unguarded.state() != before


@pytest.mark.parametrize("case", cases("accidents"))
def test_an_accident_is_refused_or_told_and_undone(case, lab, capsys):
    before = lab.state()
    result = lab.call(case)
    lab.end()
    assert "Offcuts guard" in capsys.readouterr().err
    if "refused" not in result:
        assert "_guard" in result
        said = lab.guard("undo")
        assert "Not put back" not in said
    assert lab.state() == before


@pytest.mark.parametrize("case", cases("overwritten_keys"))
def test_a_key_that_is_overwritten_in_place_is_told_as_lost(case, lab, capsys):
    before, _ = lab.state()
    lab.call(case), lab.end(), lab.guard("undo")
    lost = [name for name, kept in lab.state()[0].items() if kept != before[name]]
    told = capsys.readouterr().err.partition("cannot be brought back")[2]
    assert (bool(lost), [name for name in lost if f"`{name}`" not in told]) == (True, [])


@pytest.mark.parametrize("case", cases("newer_rows"))
def test_messages_that_are_newer_than_the_backup_are_counted_and_the_rest_comes_back(case, lab, capsys):
    before = lab.state()
    lab.say("now", "Mine.", "Mine too.")
    lab.call(case), lab.end(), lab.guard("undo")
    files, messages = lab.state()
    assert "beyond recovery: 2 messages" in capsys.readouterr().err
    assert (files, messages[:6], "Mine" in str(messages)) == (*before, False)


@pytest.mark.parametrize("case", cases("look_alikes"))
def test_a_look_alike_passes_in_silence(case, lab, capsys):
    before = lab.state()
    assert (lab.ruling(case), lab.call(case), lab.end()) == ("pass", '{"output": ""}', "Done.")
    assert (capsys.readouterr().err, lab.state()) == ("", before)
