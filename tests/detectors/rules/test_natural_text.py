"""What real text taught the rules, each case in small. `nox -s natural` finds such cases."""

import json

import pytest

from forgery import USER, Place, cuts, request, returned, step
from offcuts.detectors.parsing.results.searches import OMITTED
from support import turn_of


def found(*calls, files=None, config=None):
    return turn_of(*calls, machine=Place(config, files)).findings


def numbers(*calls, **place):
    return [(each.rule, each.cut.seen, each.cut.total) for each in found(*calls, **place)]


def search(rows, *, as_text=False, total=None, **arguments):
    if as_text:
        listed = {"matches_text": "\n".join(f"{path}\n  {line}: {text.rstrip()}" for path, line, text in rows)}
    else:
        listed = {"matches": [{"path": path, "line": line, "content": text} for path, line, text in rows]}
    return "search_files", {"pattern": "x+"} | arguments, {"total_count": total or len(rows)} | listed


def test_a_line_of_context_that_was_split_at_a_time_counts_with_its_start():
    rows = [("a-1-b.log", 6, "x"), ("a-1-b.log-7-2025-06-24 14", 42, "y" * 500)]
    (finding,) = found(search(rows, context=1))
    assert (finding.cut.seen, finding.cut.subject) == (len("2025-06-24 14:42:") + 500, "a-1-b.log")
    assert [lack.lines for lack in finding.cut.lacks] == [[7]]


def test_without_context_a_name_with_a_number_in_it_is_a_name():
    (finding,) = found(search([("a", 6, "x"), ("a-7-b", 42, "x" * 500)]))
    assert (finding.cut.seen, finding.cut.subject) == (500, "a-7-b")


@pytest.mark.parametrize("rest", [54, 460])
def test_a_split_line_that_ripgrep_cut_is_cut_however_short_its_row(rest):
    rows = [("a.log", 6, "x"), ("a.log-7-" + "y" * (1_996 - rest), 17, "y" * rest + OMITTED), ("a.log", 8, "y")]
    assert numbers(search(rows, context=1)) == [("search-line-clip", 2_000, None)]


@pytest.mark.parametrize(("as_text", "size", "seen"), [(True, 499, [499]), (True, 498, []), (False, 499, [])])
def test_only_the_text_form_strips_the_space_at_which_a_line_was_cut(as_text, size, seen):
    assert [each.cut.seen for each in found(search([("a", 1, "x" * size)], as_text=as_text))] == seen


def page(*texts, left, **arguments):
    rows = [("a.log", number, text) for number, text in enumerate(texts, 1)]
    return search(
        rows, total=len(rows) + left, **{"pattern": "warn|fail", "context": 2, "limit": len(rows)} | arguments
    )


@pytest.mark.parametrize(
    ("call", "counted"),
    [
        (page("warn", "ok", "fail", "ok", left=2), [(2, "matches")]),
        (page("warn", "ok", "fail", "ok", left=1), []),
        (page("warn", "ok", "fail", "ok", left=3, pattern="warn|fa.l"), [(4, "lines")]),
        (page("warn", "y" * 490, "fail", "ok", left=3), [(4, "lines")]),
        (page("warn" + "y" * 486, "ok", "fail", "ok", left=3), [(2, "matches")]),
    ],
    ids=["alternatives", "only context is left", "no plain words", "a row may have lost its match", "a long match"],
)
def test_the_matches_on_a_page_with_context(call, counted):
    assert [(each.cut.seen, each.cut.unit) for each in found(call)] == counted


@pytest.mark.parametrize(
    ("on_disk", "backend", "seen"),
    [
        ("ok\nwarn\nok\nfail\n", "local", [1]),
        ("ok\nwarn\nok\nok\n", "local", []),
        ("ok\nanother file\nok\nfail\n", "local", []),
        ("ok\nwarn\nok\nfail\n", "docker", []),
    ],
)
def test_the_file_tells_whether_the_rows_after_a_page_hold_a_match(on_disk, backend, seen):
    findings = found(page("ok", "warn", left=2), files={"a.log": on_disk}, config={"terminal": {"backend": backend}})
    assert [each.cut.seen for each in findings] == seen


def cut_twice(text, command, **place):
    """As Hermes does it: the two ends, then without colour codes, then a preview of the result."""
    notice = f"\n\n... [OUTPUT TRUNCATED - {len(text) - 50_000} chars omitted out of {len(text)} total] ...\n\n"
    result = json.dumps({"output": plain(text[:20_000] + notice + text[-30_000:]), "exit_code": 0})
    row = (
        f"<persisted-output>\nThis tool result was too large ({len(result)} characters, 40 KB).\n"
        f"Full output saved to: /copy\n\nPreview (first 1500 chars):\n{result[:1_500]}\n...\n</persisted-output>"
    )
    hooks = [returned("terminal", result, command=command), request(USER, *step("call", "terminal", row))]
    (cut,) = cuts("result-spill", hooks, beside=["terminal-head-tail"], **place)
    assert cut.seen == 1_500 - len('{"output": "')
    return cut


def plain(text):
    return text.replace("\x1b[32m", "").replace("\x1b[0m", "")


GREEN, WHITE = "\x1b[32mpassed\x1b[0m 1234" * 5_000, "passed 123" * 10_000


@pytest.mark.parametrize(
    ("command", "on_disk", "backend", "total"),
    [
        ("cat a.log", GREEN, "local", len(plain(GREEN))),
        ("cat a.log", GREEN + "more", "local", None),
        ("cat a.log", GREEN[:90_000], "local", None),
        ("cat a.log", GREEN, "docker", None),
        ("make", GREEN, "local", None),
    ],
    ids=["a file", "it has grown", "it has shrunk", "on another machine", "a program"],
)
def test_a_preview_without_codes_is_no_share_of_a_total_with_them(command, on_disk, backend, total):
    cut = cut_twice(GREEN, command, files={"a.log": on_disk}, config={"terminal": {"backend": backend}})
    assert (cut.total, cut.detail) == (total, "" if total else "of 100,000 before Hermes cleaned the output")


@pytest.mark.parametrize("text", [WHITE + GREEN, GREEN[:400] + WHITE], ids=["none in the preview", "few in all"])
def test_the_total_stands_where_codes_hardly_change_the_share(text):
    assert cut_twice(text, "make").total == len(text)


def process(action, size, process_id="proc_1", ending=""):
    key = "output_preview" if action == "poll" else "output"
    result = {"status": "exited", "command": "make", key: "x" * (size - len(ending)) + ending}
    return "process", {"action": action, "session_id": process_id}, result


@pytest.mark.parametrize(
    ("calls", "seen"),
    [
        ([process("wait", 880), process("poll", 850)], [850]),
        ([process("log", 5_000), process("poll", 850), process("wait", 1_700)], [850, 1_700]),
        ([process("wait", 1_700), process("poll", 1_000)], [1_000]),
        ([process("wait", 850), process("poll", 850)], []),
        ([process("wait", 1_700), process("poll", 850, "proc_2")], []),
        ([process("wait", 1_700), process("log", 850)], []),
        ([process("wait", 1_700), process("kill", 0)], []),
    ],
    ids=["shorter", "after the log", "told once", "the same", "another process", "a page of the log", "no output"],
)
def test_an_output_that_is_shorter_than_it_was_has_lost_its_start(calls, seen):
    assert [each.cut.seen for each in found(*calls)] == seen


def test_only_a_process_tool_tells_of_a_process():
    other = ("other", *process("wait", 1_700)[1:])
    assert found(other, process("poll", 850)) == []


@pytest.mark.parametrize(
    ("action", "size", "is_cut"),
    [("wait", 1_970, True), ("poll", 970, True), ("wait", 970, False), ("wait", 1_700, False)],
)
def test_a_mask_moves_the_size_of_a_tail_off_its_cap(action, size, is_cut):
    assert [each.cut.seen for each in found(process(action, size, ending=" key=***"))] == [size] * is_cut


@pytest.mark.parametrize(("size", "is_cut"), [(9_960, True), (9_800, False), (10_100, False)])
def test_a_stderr_just_under_the_cap_may_be_cut_though_it_ends_a_line(size, is_cut):
    result = {"status": "error", "output": "\n--- stderr ---\n" + "x" * (size - 1) + "\n"}
    assert numbers(("execute_code", {}, result)) == [("script-stderr-cut", size, None)] * is_cut


@pytest.mark.parametrize(
    ("printed", "is_telling"),
    [
        ("svn+http://***@rev", True),
        ("postgres://app:***@db/main", True),
        ("us-west-2:111122223333:***/0b50", True),
        ("see https://*** for more", False),
        ("12:30:***", False),
    ],
)
def test_the_mask_of_a_urls_credentials_or_a_bots_token_is_telling(printed, is_telling):
    output = ("terminal", {"command": "make"}, {"output": printed, "exit_code": 0})
    assert numbers(output) == [("secret-masked", 0, 1)] * is_telling


def test_a_page_after_which_hermes_counted_no_row_is_whole_whatever_the_file_holds_now():
    findings = found(page("ok", "warn", left=0), files={"a.log": "ok\nwarn\nok\nfail\n"})
    assert findings == []


def test_a_row_over_the_cap_only_quotes_ripgreps_marker():
    assert found(search([("a.log", 6, "x" * 600 + OMITTED)], context=1)) == []


@pytest.mark.parametrize(
    ("opening", "size", "is_cut"),
    [
        ("1.5-1, automatic), libfoo (2.1)", 1_400, True),
        (",sha256=HfT5", 1_400, True),
        ("31m1.gz", 1_400, True),
        ("1.5-1, automatic), libfoo (2.1)", 400, False),
        ("libfoo (1.5-1, automatic)", 1_400, False),
        ("  1) first failure", 1_400, False),
        ("31m elapsed", 1_400, False),
        ("first\nsecond)", 1_400, False),
    ],
)
def test_a_tail_that_opens_as_no_output_would(opening, size, is_cut):
    waited = ("process", {"action": "wait"}, {"status": "exited", "output": opening.ljust(size, "x")})
    assert [(each.cut.seen, each.cut.certain) for each in found(waited)] == [(size, False)] * is_cut
