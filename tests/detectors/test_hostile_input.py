"""Input made to cost time or memory. `nox -s fuzz` runs these at their full sizes."""

import importlib
import io
import os
import re
import time
import zipfile

import pytest
from hypothesis import Phase, find, settings
from hypothesis import strategies as st

from forgery import request
from offcuts.conformance.judging.replay import replay
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.inputs.dye import Dye
from offcuts.fixture_gen.inputs.office import Sheet, Workbook
from offcuts.host.machine import Disk, Machine
from support import ROOT, example_markers, findings_in_extraction, turn_hooks

AT_LENGTH = settings.default.max_examples > 1_000
LARGE = 10_000_000 if AT_LENGTH else 300_000
BOMB_MEGABYTES = 4_000 if AT_LENGTH else 100
TOOLS = sorted({"other", *(tool for rule in all_rules().values() for check in rule.checks for tool in check.tools)})


def patterns():
    """Each pattern that meets other people's text, by name, and whether it is tried at every place or only at one."""
    paths = [
        path for layer in ("base", "detectors", "history", "plugin") for path in sorted(ROOT.glob(f"{layer}/**/*.py"))
    ]
    source, found = "".join(path.read_text(encoding="utf-8") for path in paths), {}
    for path in paths:
        module = importlib.import_module(".".join(["offcuts", *path.relative_to(ROOT).with_suffix("").parts]))
        own = path.read_text(encoding="utf-8")
        for name in re.findall(r"^(\w+) = re\.compile", own, re.MULTILINE):
            uses = re.findall(rf"\b{name}\.(\w+)\(", own) or re.findall(rf"\b{name}\.(\w+)\(", source)
            found[f"{path.stem}.{name}"] = getattr(module, name), not {"match", "fullmatch"} >= set(uses or ["search"])
    return found


PATTERNS = patterns()


def seconds_of(work, *arguments):
    started = time.thread_time()
    work(*arguments)
    return time.thread_time() - started


def grows_linearly(work, text_of_size):
    """Ten times the text would take a hundred times as long in quadratic time. A collection may spoil one try."""
    small, large = text_of_size(LARGE // 10), text_of_size(LARGE)
    return any(seconds_of(work, large) < 40 * seconds_of(work, small) + 0.1 for _ in range(3))


def repeated(text, size):
    return (text * (size // len(text) + 1))[:size]


@pytest.mark.parametrize("name", PATTERNS)
def test_each_pattern_takes_linear_time(name):
    pattern, searches = PATTERNS[name]
    work = pattern.findall if searches else pattern.match
    marker = find(st.from_regex(pattern), bool, settings=settings(phases=[Phase.generate], derandomize=True))
    for end in sorted({max(1, len(marker) * eighths // 8 - 1) for eighths in range(1, 9)}):
        start = marker[:end]
        assert grows_linearly(work, lambda size, start=start: repeated(start, size)), f"{start!r}, again and again"
        for filler in (start[-1], "9", " ", "a"):
            assert grows_linearly(work, lambda size, s=start, f=filler: s + f * size), f"{start!r}, then {filler!r}"


def near_markers(size):
    return repeated("".join(marker[: len(marker) * 2 // 3] + "9" * 40 + " " * 40 for marker in example_markers()), size)


def play(hooks):
    assert replay(hooks, all_rules().values(), Machine()).errors == {}


@pytest.mark.parametrize("tool", TOOLS)
def test_a_result_full_of_near_markers_takes_linear_time(tool):
    def hooks(size):
        text = near_markers(size)
        pages = [{"url": "u", "content": text + "\n" + "─" * 29, "summary": text, "summary_truncated": True}]
        texts = dict.fromkeys(["output", "content", "matches_text", "error", "stderr", "warning"], text)
        return turn_hooks(
            (tool, {}, texts | {"results": pages, "output_total_chars": 1, "total_count": 50}), (tool, {}, text)
        )

    assert grows_linearly(play, hooks)


def test_a_prompt_and_messages_full_of_near_markers_take_linear_time():
    def hooks(size):
        text = near_markers(size)
        history = [{"role": "user", "content": f"[CONTEXT COMPACTION — REFERENCE ONLY]{text}"}]
        payload = {"system_prompt": text, "user_message": text, "assistant_response": text, "request_messages": history}
        return [(hook, payload | {"session_id": "s", "conversation_history": history})
                for hook in ("pre_llm_call", "pre_api_request", "post_llm_call")]  # fmt: skip

    assert grows_linearly(play, hooks)


@pytest.mark.parametrize(
    ("block", "totals"), [(b"<row><c><v>1</v></c></row>".ljust(100), [None]), (b"<row>" * 20, [])], ids=["long", "deep"]
)
def test_counting_stops_in_a_workbook_that_unpacks_to_far_too_much(block, totals, tmp_path):
    with (
        zipfile.ZipFile(io.BytesIO(Workbook((Sheet(Dye(1)),)).content())) as small,
        zipfile.ZipFile(path := tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
    ):
        for name in small.namelist():
            with bomb.open(name, "w", force_zip64=True) as part:
                blocks = [b"<worksheet>", b"<row><c><v>1</v></c></row>" * 9, *[block * 10_000] * BOMB_MEGABYTES]
                part.writelines(blocks if "sheet1" in name else [small.read(name)])
    assert [finding.cut.total for finding in findings_in_extraction(path, path.stat().st_size)] == totals


def test_a_huge_file_a_pipe_and_a_missing_file_are_given_up(tmp_path):
    os.mkfifo(tmp_path / "pipe.xlsx")
    with (tmp_path / "huge.xlsx").open("wb") as huge:
        huge.write(Workbook((Sheet(Dye(9)),)).content())
        huge.truncate(10**10)  # a hole, which takes no room
    for name, size in {"pipe.xlsx": 0, "gone.xlsx": 0, "huge.xlsx": 10**10}.items():
        assert findings_in_extraction(tmp_path / name, size) == []


def test_only_the_start_of_a_huge_rules_file_is_read(tmp_path):
    (tmp_path / "AGENTS.md").write_text("Use tabs.")
    with (tmp_path / "CLAUDE.md").open("wb") as huge:
        huge.truncate(10**10)
    hooks = [("pre_llm_call", {}), request(system_prompt="## AGENTS.md\n\nUse tabs.")]
    (finding,) = replay(hooks, all_rules().values(), Disk(tmp_path)).findings
    assert all_rules()[finding.rule].tell(finding.cut).startswith("this rules file was ignored")
