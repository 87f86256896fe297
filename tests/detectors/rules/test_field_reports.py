"""Inputs that users reported, or that a careless detector gets wrong, over the real recordings."""

import json

import pytest

from offcuts.detectors.findings import Cut, as_one_story, share
from offcuts.detectors.registry import all_rules
from offcuts.detectors.tracking.view.lacks import OnlyEnds
from offcuts.fixture_gen.inputs.recipes import bytes_of
from offcuts.host.machine import Disk
from support import BUILDS, NEWEST, REPACKAGED, findings_in, history_of, offcuts, recorded, result_of, turn_of

every_build = pytest.mark.parametrize("build", BUILDS)
both_eras = pytest.mark.parametrize("build", [NEWEST, REPACKAGED])


def told(finding):
    return all_rules()[finding.rule].tell(finding.cut)


@every_build
@pytest.mark.parametrize("name", ["120 matches", ": 50 matches"])
def test_a_full_search_page_is_possible_whether_or_not_there_is_more(build, name):
    (finding,) = findings_in("search-page-cap", name, build)
    assert (finding.cut.certain, finding.cut.seen, finding.cut.total) == (False, 50, None)
    assert told(finding).endswith("may be more")


@every_build
def test_a_word_past_column_500_gives_a_finding_and_a_note(build, load_plugin):
    (finding,) = findings_in("search-line-clip", "the match stands past the cut", build)
    assert (finding.rule, finding.cut.certain) == ("search-line-clip", True)
    _, results = load_plugin(build=build).play(recorded("search-line-clip", "past the cut", build)[0]["hooks"])
    assert "cut" in json.loads(results["call_1"])["_offcuts"]


@every_build
def test_a_one_line_file_of_8_kb_is_found_with_and_without_the_flag(build):
    (finding,) = findings_in("long-line-clamp", "8,000 chars", build)
    assert (finding.cut.certain, finding.cut.seen, finding.cut.total) == (True, 2_000, 8_000)


def test_a_match_just_under_the_cap_leaves_the_number_open():
    def seen(*sizes):
        matches = [{"path": "a.txt", "line": n, "content": "x" * size} for n, size in enumerate(sizes, 1)]
        result = json.dumps({"total_count": len(sizes), "matches": matches})
        return [each.cut.seen for each in turn_of(("search_files", {"pattern": "x+"}, result)).findings]

    assert (seen(500, 500, 30), seen(500, 499)) == ([1_000], [None])


def test_the_quoting_of_a_result_is_no_part_of_what_was_seen():
    text = 'a "b"\n' * 100
    first = Cut(50_000, 90_000, "chars", lacks=[OnlyEnds(None, text, "", 90_000, "")])
    preview = json.dumps({"output": text})[:-2]
    story = as_one_story([first], Cut(len(preview), 75_000, "chars", lacks=[OnlyEnds(None, preview, "", 75_000, "")]))
    assert (story.seen, story.total) == (len(text), 90_000)


@both_eras
def test_a_page_cut_and_then_spilled_is_one_story(build):
    (finding,) = findings_in("result-spill", "cut before it was spilled", build)
    assert finding.rule == "result-spill"
    assert finding.cut.seen <= 1_500
    assert finding.cut.total == pytest.approx(640_000, rel=0.02)
    assert "(<1%)" in told(finding)


@both_eras
def test_a_workbook_read_by_a_relative_path(build, tmp_path):
    (tmp_path / "book.xlsx").write_bytes(bytes_of(recorded("workbook-loss", "6,000 rows")[1].files["book.xlsx"]))
    turn = turn_of(result_of("workbook-loss", "6,000 rows", build), machine=Disk(tmp_path))
    assert [share(finding.cut) for finding in turn.findings] == ["5,000 of 6,000 rows (83%)"]


@pytest.mark.parametrize(
    "trailer",
    [
        "\n\n[Hint: Results truncated. Use offset=5 to see more]",
        "\n\n[Subdirectory context discovered: sub/rules.md]\n{braces} and text",
        "\n\n[Tool loop warning: same_tool_failure_warning; count=3; web_extract has failed 3 times this turn.]",
    ],
)
@pytest.mark.parametrize(
    ("rule_id", "name"),
    [("search-page-cap", "with context"), ("long-line-clamp", "8,000 chars"), ("web-head-tail", "60,000 chars")],
)
def test_text_after_the_json_changes_nothing(rule_id, name, trailer, tmp_path):
    rows = [
        row | {"content": row["content"] + trailer} if row["role"] == "tool" else row
        for row in history_of(rule_id, name)
    ]
    (tmp_path / "chat.json").write_text(json.dumps(rows))
    scanned = json.loads(offcuts("scan", "--json", tmp_path / "chat.json").stdout)["findings"]
    live = [finding.as_json() | {"session_id": None} for finding in findings_in(rule_id, name)]
    assert scanned == live != []


@every_build
def test_of_two_notices_the_real_one_counts(build):
    (finding,) = findings_in("terminal-head-tail", "a long output that quotes the notice", build)
    assert finding.cut.total == pytest.approx(90_000, abs=200)
    assert finding.cut.seen == pytest.approx(50_000, abs=200)


@every_build
@pytest.mark.parametrize("form", ["with a saved copy", "without a saved copy"])
def test_a_whole_page_that_ends_in_the_footer_is_no_finding(build, form):
    assert findings_in("web-head-tail", f"{form}: a copy of the footer", build) == []


def test_a_short_extract_is_a_success_though_the_hook_says_error(load_plugin):
    hooks = recorded("web-url-cap", "6 URLs", REPACKAGED)[0]["hooks"]
    assert {payload["status"] for hook, payload in hooks if hook == "transform_tool_result"} == {"error"}
    _, results = load_plugin(build=REPACKAGED).play(hooks)
    assert "_offcuts" in json.loads(results["call_1"])


@every_build
def test_results_that_hold_the_tag_are_not_spilled(build):
    assert findings_in("turn-budget", "six results that hold the tag", build) == []


@pytest.mark.parametrize(("on_disk", "masked"), [("+15550100199", True), ("+155****0199", False)])
def test_a_masked_phone_number_is_told_from_a_quote_of_one(on_disk, masked, tmp_path):
    (tmp_path / "people.csv").write_text(f"desk,{on_disk}\n")
    output = ("terminal", {"command": "cat people.csv"}, {"output": "desk,+155****0199", "exit_code": 0})
    assert [each.rule for each in turn_of(output, machine=Disk(tmp_path)).findings] == ["secret-masked"] * masked


@pytest.mark.parametrize("scheme", ["Bearer", "basic", "Digest"])
def test_a_masked_header_is_found_under_any_scheme(scheme, tmp_path):
    (tmp_path / "log").write_text(f"authorization: {scheme} abc\n")
    output = ("terminal", {"command": "cat log"}, {"output": f"authorization: {scheme} ***", "exit_code": 0})
    assert [each.rule for each in turn_of(output, machine=Disk(tmp_path)).findings] == ["secret-masked"]


def test_a_mask_in_a_clamped_line_is_not_counted_as_seen():
    content = f"1|{'a' * 1_950} «redacted:pypi-…»... [truncated]"
    (finding,) = turn_of(("read_file", {"path": "a", "offset": 2}, {"content": content})).findings
    assert (finding.rule, finding.cut.seen) == ("long-line-clamp", 1_950 + len(" pypi-"))


@pytest.mark.parametrize(
    ("printed", "found"),
    [("call +155****0199", 1), ("sk-abc...wxyz [REDACTED PRIVATE KEY]", 2), ("loading...done, password: ***", 0)],
)
def test_a_mask_in_a_programs_own_output_is_possible_if_its_shape_is_telling(printed, found):
    findings = turn_of(("terminal", {"command": "make"}, {"output": printed, "exit_code": 0})).findings
    assert [(each.cut.certain, each.cut.total) for each in findings] == [(False, found)] * bool(found)


def test_a_total_at_which_hermes_stops_counting_is_not_given():
    waited = {"status": "exited", "command": "make", "output": "x" * 2_000, "output_cut": 198_000}
    (finding,) = turn_of(("process", {"action": "wait"}, waited)).findings
    assert (finding.cut.seen, finding.cut.total) == (2_000, None)


@pytest.mark.parametrize(
    ("command", "kept", "found"), [("cat a.log", 90, True), ("cat a.log", 300, False), ("make", 90, False)]
)
def test_the_end_of_a_coloured_background_output(command, kept, found, tmp_path):
    (tmp_path / "a.log").write_text("".join(f"\x1b[32m{number:04}\x1b[0m\n" for number in range(300)))
    output = "".join(f"{number:04}\n" for number in range(300 - kept, 300))
    waited = ("process", {"action": "wait"}, {"status": "exited", "command": command, "output": output})
    assert [each.cut.seen for each in turn_of(waited, machine=Disk(tmp_path)).findings] == [len(output)] * found


def test_both_sizes_of_a_coloured_output_count_its_codes():
    waited = {"status": "exited", "command": "make", "output": "x" * 700, "output_cut": 10_000}
    (finding,) = turn_of(("process", {"action": "wait"}, waited)).findings
    assert (finding.cut.seen, finding.cut.total) == (2_000, 12_000)
