"""Properties over any input. Quick and seeded here; `nox -s fuzz` runs them at length."""

import io
import json
import os
import time
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offcuts.commands.history_options import Source
from offcuts.conformance.replay import replay
from offcuts.conformance.shapes import example_of
from offcuts.detectors.errors import OffcutsError
from offcuts.detectors.labels import label_of
from offcuts.detectors.machine import Disk, Machine
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.dye import Dye
from offcuts.fixture_gen.office import Document, Sheet, Workbook
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.history.audit import make_audit
from offcuts.history.report import make_report
from support import NEWEST, OLDEST, REPACKAGED, history_of, recordings_of, result_of, turn_hooks, turn_of

junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)
CASES = [(rule_id, key) for rule_id, scenario in all_scenarios().items() for key in scenario.cases]
MARKERS = sorted({
    example_of(form, recordings_of(rule_id)[build]).replace("\\n", "\n")[:1_200]
    for rule_id, scenario in all_scenarios().items() for form in scenario.formats for build in (NEWEST, REPACKAGED)
} - {""})  # fmt: skip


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
            turn.followed_up(finding)
            assert all_rules()[finding.rule].tell(finding.cut)
    assert played.errors == {}


@given(st.sampled_from(MARKERS), st.text(max_size=300), st.text(max_size=300))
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
        report = make_report(Source(path).sessions(), playback := Source(path).playback())
        assert make_audit(Source(path).sessions()).sessions == report.sessions
        assert playback.dispatcher.errors == {}
    except OffcutsError as error:
        assert str(path) in str(error)


@given(st.text())
def test_a_label_holds_nothing_that_a_terminal_or_a_chat_acts_on(text):
    label = label_of(text)
    assert (label.isprintable(), len(label) <= 48, set(label) & set("<>[]`*@")) == (True, True, set())


def read_of(path, size):
    result = {"content": "1|x", "total_lines": 1, "file_size": size, "extracted_document": True}
    return turn_of(("read_file", {"path": path.name}, result), machine=Disk(path.parent)).findings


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
    assert all(finding.cut.seen <= finding.cut.total for finding in read_of(path, len(content)))


def test_a_zip_bomb_a_pipe_and_a_missing_file_are_given_up(tmp_path):
    with (
        zipfile.ZipFile(io.BytesIO(Workbook((Sheet(Dye(1)),)).content())) as small,
        zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
    ):
        for name in small.namelist():
            with bomb.open(name, "w") as part:
                blocks = [b"<worksheet>", *[b"<row><c><v>1</v></c></row>".ljust(100) * 10_000] * 200]
                part.writelines(blocks if "sheet1" in name else [small.read(name)])
    os.mkfifo(tmp_path / "pipe.xlsx")
    (finding,) = read_of(tmp_path / "bomb.xlsx", (tmp_path / "bomb.xlsx").stat().st_size)
    assert finding.cut.total is None  # it stopped counting
    assert read_of(tmp_path / "pipe.xlsx", 0) == read_of(tmp_path / "gone.xlsx", 0) == []


@pytest.mark.parametrize(
    "tool", sorted({"other", *(tool for rule in all_rules().values() for check in rule.checks for tool in check.tools)})
)
def test_time_grows_linearly_with_near_markers(tool):
    def seconds(size):
        near = "".join(marker[: len(marker) * 2 // 3] + "9" * 40 + " " * 40 for marker in MARKERS)
        text = (near * (size // len(near) + 1))[:size]
        pages = [{"url": "u", "content": text + "\n" + "─" * 29, "summary": text[:1000]}]
        result = {
            "output": text,
            "output_total_chars": 1,
            "content": text,
            "results": pages,
            "matches_text": text,
            "total_count": 50,
        }
        hooks = turn_hooks((tool, {}, result), (tool, {}, text))
        started = time.process_time()
        assert replay(hooks, all_rules().values(), Machine()).errors == {}
        return time.process_time() - started

    # Quadratic time would make it a hundred times as long.
    assert (
        seconds(10_000_000 if tool in ("terminal", "other") else 1_000_000)
        < 40 * seconds(1_000_000 if tool in ("terminal", "other") else 100_000) + 0.1
    )
