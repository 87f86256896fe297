"""Each accident and each look-alike, run by real bash. `nox -s accidents` runs them through a real Hermes."""

import pytest

from guard_lab import call_of, cases, lacking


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


@pytest.mark.parametrize("case", cases("look_alikes"))
def test_a_look_alike_passes_in_silence(case, lab, capsys):
    before = lab.state()
    assert (lab.ruling(case), lab.call(case), lab.end()) == ("pass", '{"output": ""}', "Done.")
    assert (capsys.readouterr().err, lab.state()) == ("", before)
