"""Properties over any input. Quick and seeded here; `nox -s fuzz` runs them at length."""

import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offcuts.base.errors import OffcutsError
from offcuts.base.labels import label_of
from offcuts.commands.shared.history_options import Source
from offcuts.conformance.judging.replay import replay
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.inputs.dye import Dye
from offcuts.fixture_gen.inputs.office import Document, Sheet, Workbook
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.history.audit import make_audit
from offcuts.history.report import make_report
from offcuts.history.tallies import tally_of
from offcuts.host.machine import Machine
from support import (
    NEWEST,
    OLDEST,
    REPACKAGED,
    example_markers,
    findings_in_extraction,
    history_of,
    recordings_of,
    result_of,
    turn_of,
)

junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)
CASES = [(rule_id, key) for rule_id, scenario in all_scenarios().items() for key in scenario.cases]


def damaged(value, data):
    """`value` with junk in one place, which may lie inside JSON that is held as text."""
    if isinstance(value, str) and value.startswith("{") and data.draw(st.booleans()):
        try:
            return json.dumps(damaged(json.loads(value), data))
        except ValueError:
            return value[: data.draw(st.integers(0, len(value)))]
    if not isinstance(value, dict | list) or not value or not data.draw(st.integers(0, 7)):
        return data.draw(junk)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = damaged(value[key], data)
    return copy


@given(st.sampled_from(CASES), st.sampled_from([OLDEST, NEWEST, REPACKAGED]), st.data())
def test_no_detector_raises_on_any_payload(case, build, data):
    hooks = []
    for hook, payload in recordings_of(case[0])[build].cases[case[1]]["hooks"][:40]:
        key = data.draw(st.sampled_from([key for key in payload if not key.endswith("_id")]))
        hooks.append([hook, payload | {key: damaged(payload[key], data)}])
    played = replay(hooks, all_rules().values(), Machine())
    for turn in played.turns:
        for finding in turn.findings:
            assert finding.followed_up in (True, False)
            assert all_rules()[finding.rule].tell(finding.cut)
    assert played.errors == {}


@given(st.sampled_from(example_markers()), st.text(max_size=300), st.text(max_size=300))
def test_a_marker_anywhere_in_whole_content_raises_nothing_certain(marker, before, after):
    text = before + marker + after
    numbered = "\n".join(f"{number}|{line}" for number, line in enumerate(text.split("\n"), 1))
    page = {"content": numbered, "total_lines": text.count("\n"), "file_size": len(text.encode()), "truncated": False}
    turn = turn_of(
        ("terminal", {"command": "cat a"}, {"output": text, "exit_code": 0, "error": None}),
        ("read_file", {"path": "a"}, page),
        ("web_extract", {"urls": ["https://a.test"]}, {"results": [{"url": "https://a.test", "content": text}]}),
    )
    assert [finding.rule for finding in turn.findings if finding.cut.certain] == []


@pytest.mark.parametrize(
    ("rule_id", "name"),
    [("terminal-head-tail", "200,000 chars"), ("web-head-tail", "60,000 chars"), ("long-line-clamp", "8,000 chars"),
     ("search-line-clip", "past the cut"), ("read-page", "default page: 8,000 lines")],
)  # fmt: skip
@given(st.text(st.characters(exclude_characters="\n", exclude_categories=["Cs"]), min_size=9, max_size=9))
def test_a_real_cut_is_found_whatever_the_content(rule_id, name, word):
    tool, arguments, raw = result_of(rule_id, name)
    written = json.dumps(word, ensure_ascii=False)[1:-1]
    for token in Dye(40).tokens():
        raw = raw.replace(token, written)
    assert rule_id in [finding.rule for finding in turn_of((tool, arguments, raw)).findings]


@given(st.data())
def test_a_damaged_transcript_is_read_or_refused_by_name(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("transcript") / "chat.json"
    path.write_text(json.dumps(damaged({"id": "s", "messages": history_of("search-page-cap", "120 matches")}, data)))
    try:
        playback = Source(path).playback()
        report = make_report(tally_of(session, playback) for session in Source(path).sessions())
        assert make_audit(Source(path).sessions()).sessions == report.sessions
        assert playback.dispatcher.errors == {}
    except OffcutsError as error:
        assert str(path) in str(error)


@given(st.text())
def test_a_label_holds_nothing_that_a_terminal_or_a_chat_acts_on(text):
    label = label_of(text)
    assert (label.isprintable(), len(label) <= 48, set(label) & set("<>[]`*@")) == (True, True, set())


@pytest.mark.parametrize(
    "recipe", [Workbook((Sheet(Dye(9)), Sheet(Dye(2), hidden=True))), Document(Dye(9), aside=2)], ids=["xlsx", "docx"]
)
@given(st.integers(0, 10_000), st.binary(max_size=6), st.booleans())
def test_a_damaged_office_file_raises_nothing(tmp_path_factory, recipe, at, noise, inside):
    content = recipe.content()
    if inside:  # damage a part, in an archive that is itself sound
        with zipfile.ZipFile(io.BytesIO(content)) as whole, zipfile.ZipFile(buffer := io.BytesIO(), "w") as copy:
            for number, name in enumerate(whole.namelist()):
                part = whole.read(name)
                copy.writestr(
                    name, part[: at % len(part)] + noise + part[at % len(part) + 3 :] if number == at % 5 else part
                )
        content = buffer.getvalue()
    else:
        content = content[: at % len(content)] + noise + content[at % len(content) + len(noise) :]
    path = tmp_path_factory.mktemp("office") / ("a.xlsx" if isinstance(recipe, Workbook) else "a.docx")
    path.write_bytes(content)
    assert all(finding.cut.seen <= finding.cut.total for finding in findings_in_extraction(path, len(content)))
