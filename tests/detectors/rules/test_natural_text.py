"""What real text taught the rules, each case in small. `nox -s natural` finds such cases."""

import json

import pytest

from forgery import USER, Place, cuts, request, returned, step
from offcuts.detectors.findings import under_half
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


MASKED_KEY = " sk-abc...wxyz "


def sizes(*calls, **place):
    return [(seen, total) for rule, seen, total in numbers(*calls, **place) if rule != "secret-masked"]


def waited(output):
    return "process", {"action": "wait"}, {"status": "exited", "output": output, "output_cut": 8_000}


@pytest.mark.parametrize(
    ("output", "counted"),
    [
        ("x" * 1_700, (2_000, 10_000)),
        (MASKED_KEY.ljust(1_990, "x"), (2_000, 10_000)),
        (MASKED_KEY.ljust(1_883, "x"), (1_880, 10_000)),
        (MASKED_KEY.ljust(1_503, "x"), (1_500, None)),
        (" eyJhbG...wxyz ".ljust(1_503, "x"), (1_500, 10_000)),
        ("[REDACTED PRIVATE KEY]".ljust(522, "x"), (500, 10_000)),
        ("«redacted:sk-…»".ljust(1_895, "x"), (1_880, 10_000)),
        (("+141****0123 " * 30).ljust(2_000, "x"), (1_880, 10_000)),
    ],
    ids=["codes", "a short key", "a key", "codes and a key", "a web token", "a private key", "a label", "phones"],
)
def test_what_a_mask_hid_of_a_tail_did_not_arrive(output, counted):
    assert sizes(waited(output)) == [counted]


def printed(head, tail, kept, total):
    notice = f"\n\n... [OUTPUT TRUNCATED - {total - kept} chars omitted out of {total} total] ...\n\n"
    return "terminal", {"command": "make"}, {"output": head + notice + tail, "output_total_chars": total}


@pytest.mark.parametrize(
    ("call", "counted"),
    [
        (printed("x" * 20_000, "x" * 29_820, 50_000, 90_180), (50_000, 90_180)),
        (printed("x" * 800, "x" * 1_020, 2_000, 2_580), (1_820, 2_400)),
        (printed(MASKED_KEY.ljust(3_053, "x"), "x" * 4_620, 8_000, 90_180), (7_670, 90_000)),
        (printed("x" * 3_200, MASKED_KEY.ljust(4_423, "x"), 8_000, 90_180), (7_620, 90_180)),
        (printed("x" * 3_200, "x" * 4_000, 8_000, 90_180), (8_000, 90_180)),
        (printed("x" * 15_000, MASKED_KEY.ljust(25_000, "x"), 50_000, 90_180), (50_000, 90_180)),
    ],
    ids=["a high cap", "a low cap", "a key at the start", "a key at the end", "codes", "a key among many codes"],
)
def test_neither_hermess_trailer_nor_a_masked_value_counts_where_it_tells(call, counted):
    assert sizes(call) == [counted]


def test_an_output_whose_total_is_left_open_keeps_its_card_and_hermess_figure():
    cut = found(printed("x" * 2_000, MASKED_KEY.ljust(3_003, "x"), 8_000, 90_180))[0].cut
    assert (cut.seen, cut.total, cut.detail) == (5_000, None, "of 90,180 before Hermes cleaned the output")
    assert under_half(cut)


@pytest.mark.parametrize(
    ("keys", "size", "more", "counted"),
    [
        (20, 48_060, {}, (48_000, 90_000)),
        (20, 50_000, {"kernel": {}}, (49_940, None)),
        (2, 50_000, {"kernel": {}}, (50_000, 90_000)),
    ],
    ids=["masked after the count", "masked before it", "too few to tell"],
)
def test_the_masks_in_a_scripts_output(keys, size, more, counted):
    stdout = (MASKED_KEY * keys).ljust(size, "x")
    notice = "\n\n... [OUTPUT TRUNCATED - 40,000 bytes omitted out of 90,000 total] ...\n\n"
    output = f"{stdout[:20_000]}{notice}{stdout[20_000:]}\n--- stderr ---\n{MASKED_KEY * 9}"
    counts = {"stdout_truncated": True, "stdout_bytes_captured": 50_000, "stdout_bytes_total": 90_000}
    assert sizes(("execute_code", {}, {"output": output} | counts | more)) == [counted]


def test_the_masks_in_a_scripts_stderr():
    output = "\n--- stderr ---\n" + ("+141****0123 " * 100).ljust(10_000, "x")
    assert sizes(("execute_code", {}, {"status": "error", "output": output})) == [(9_600, None)]


CUT_ROW = "x" * 500


@pytest.mark.parametrize(
    ("row", "line", "backend", "seen"),
    [
        ("y" * 500, "y" * 500, "local", 500),
        ("y" * 500, "y" * 500 + "\r", "local", 500),
        ("y" * 500, "y" * 501, "local", 1_000),
        ("y" * 500, "y" * 500, "docker", 1_000),
        ("y" * 500, "y" * 100, "local", 1_000),
        ("y" * 490, "y" * 490, "local", 500),
        ("y" * 490, "y" * 490 + " " * 10 + "y", "local", 990),
        ("y" * 490, "z" * 600, "local", None),
        ("y" * 400 + MASKED_KEY, "y" * 700, "local", 912),
        ("y" * 400 + MASKED_KEY, "y" * 480, "local", 500),
        ("y" * 400 + MASKED_KEY, "y" * 700, "docker", None),
        ("y" * 40 + MASKED_KEY, "y" * 90, "docker", 500),
    ],
    ids=[
        "whole", "whole, from Windows", "cut", "on another machine", "shortened since", "under the cap",
        "cut after spaces", "rewritten since", "masked and cut", "only masked", "masked elsewhere", "short and masked",
    ],
)  # fmt: skip
def test_the_file_tells_which_listed_lines_were_cut(row, line, backend, seen):
    place = {"files": {"a": f"{CUT_ROW}x\n{line}\n"}, "config": {"terminal": {"backend": backend}}}
    assert sizes(search([("a", 1, CUT_ROW), ("a", 2, row)]), **place) == [(seen, None)]


def test_a_whole_line_whose_match_was_masked_was_not_cut():
    call = search([("a", 1, "y" * 470 + MASKED_KEY)], pattern="sk-abcdef")
    assert sizes(call, files={"a": f"{'y' * 470} sk-abcdefghijklmnopwxyz\n"}) == []


@pytest.mark.parametrize("backend", ["local", "docker"])
def test_a_row_of_spaces_is_not_taken_for_the_line_of_a_file_that_cannot_be_read(backend):
    call = search([("gone", 1, " " * 500)], pattern="needle")
    assert sizes(call, config={"terminal": {"backend": backend}}) == [(500, None)]


@pytest.mark.parametrize(
    ("masks", "seen"), [(MASKED_KEY * 9, 500), ("+141****0123 ", 500), ("+141****0123 " * 9, 464)],
    ids=["quoted keys", "a phone number", "many phone numbers"],
)  # fmt: skip
def test_the_masks_in_a_row_that_is_still_at_the_cap(masks, seen):
    assert sizes(search([("gone", 1, masks.ljust(500, "x"))])) == [(seen, None)]
