"""Folding and packing lose nothing, and identities are the same on every machine."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offcuts.base.errors import OffcutsError
from offcuts.fixture_gen.builds.pins import load_pins, select_pins
from offcuts.fixture_gen.inputs.dye import Dye, Lines, Text
from offcuts.fixture_gen.measures.count import shape_of_loss
from offcuts.fixture_gen.storage.folding import fold, unfold
from offcuts.fixture_gen.storage.recordings import Recording, load_recordings, render_recordings
from offcuts.host.builds import fingerprint

awkward = st.sampled_from(
    ["#0123abcd", "@0", "@12", "$dye", "$with", "<1+1>", "<<", "%d", "%", "args", "0", "09", "\n"]
)
runs = st.builds(
    lambda word, first, step, count, width: "".join(f"{word}{first + n * step:0{width}d}" for n in range(count)),
    st.text(max_size=4) | awkward, st.integers(0, 120), st.integers(0, 9), st.integers(0, 60), st.integers(1, 6),
)  # fmt: skip
texts = st.lists(st.text(max_size=20) | awkward | runs, max_size=5).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts | awkward,
    lambda inner: st.lists(inner, max_size=15) | st.dictionaries(st.text(max_size=5) | awkward, inner, max_size=5),
    max_leaves=30,
)


@given(texts)
def test_folding_is_lossless(text):
    assert unfold(fold(text)) == text


@pytest.mark.parametrize("recipe", [Text(400_000), Text(90_000, separator="漢"), Lines(Dye(5_000), 40)])
def test_dye_folds_to_almost_nothing_even_inside_json(recipe):
    assert len(json.dumps(fold(json.dumps({"output": recipe.text()}, ensure_ascii=False)))) < 600


@given(st.dictionaries(st.text(max_size=5), st.dictionaries(st.text(max_size=5), values), min_size=1, max_size=3))
def test_a_stored_recording_comes_back_equal(tmp_path_factory, cases):
    folder, recordings = (
        tmp_path_factory.mktemp("fixtures"),
        {"1.0": Recording("f", dict.fromkeys(cases, "d"), cases, {"form": 1})},
    )
    (folder / "rule.json").write_text(render_recordings(recordings), encoding="utf-8")
    assert load_recordings("rule", folder) == recordings


@pytest.mark.parametrize(("content", "message"), [("{", "is damaged"), ('{"format": 99}', "has format 99")])
def test_an_unreadable_recording_is_named(content, message, tmp_path):
    (tmp_path / "rule.json").write_text(content)
    with pytest.raises(OffcutsError, match=rf"rule\.json {message}"):
        load_recordings("rule", tmp_path)


@given(st.integers(40, 3_000), st.sampled_from([0, 8]))
def test_text_has_the_exact_size_and_its_last_character_counts(chars, per_line):
    recipe = Text(chars, per_line=per_line)
    assert len(recipe.text()) == chars
    assert shape_of_loss(recipe.dye.numbers_in(recipe.text()), recipe.dye.count) is None
    assert shape_of_loss(recipe.dye.numbers_in(recipe.text()[:-1]), recipe.dye.count) == "end"


@pytest.mark.parametrize(
    ("arrived", "shape"), [({0, 3}, "middle"), ({2, 3}, "start"), ({0}, "end"), (set(), "all"), ({1, 3}, "scattered")]
)
def test_the_shape_of_a_loss(arrived, shape):
    assert shape_of_loss(arrived, 4) == shape


def test_a_fingerprint_follows_hermes_code_and_nothing_else(tmp_path):
    def tree(name, **changes):
        files = {"run_agent.py": b"a\nb\n", "tools/web.py": b"c\n", **changes}
        for path, content in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_bytes(content)
        return fingerprint(tmp_path / name)

    same = {"run_agent.py": b"a\r\nb\r\n", "six.py": b"x", "tools/notes.md": b"x", "tests/test_x.py": b"x"}
    assert tree("one") == tree("elsewhere", **same)
    assert len({tree("one"), tree("edited", **{"tools/web.py": b"d\n"}), tree("added", **{"agent/new.py": b""})}) == 3


def test_pins_are_ordered_frozen_and_repackaged_only_on_request():
    pins = load_pins()
    assert {pin.kind for pin in select_pins(pins, [])} <= {"release", "git"}
    assert select_pins(pins, [], repackaged=True) == pins
    assert [pin.version for pin in select_pins(pins, ["0.22.2", "0.13.0"])] == ["0.13.0", "0.22.2.post1"]
    for pin in pins:
        assert len(pin.sha256) == 64 or len(pin.commit) == 40
        assert all("==" in dependency for dependency in pin.dependencies)
        assert {"anthropic", "mcp", "pillow"} <= {dependency.partition("==")[0] for dependency in pin.dependencies}
