"""Cuts in reads and searches. In each table the first line is a real cut, and each other differs in one thing."""

import pytest

from forgery import CERTAIN, NOTHING, POSSIBLE, cuts, returned, verdicts

MARKER = "... [truncated]"


def numbered(lines, first=1):
    return "\n".join(f"{number}|{line}" for number, line in enumerate(lines, first))


def read(lines, arguments=None, **flags):
    return [returned("read_file", {"content": numbered(lines)} | flags, path="a.txt", **arguments or {})]


CLAMPED, ODD = "a" * 2_000 + MARKER, "a" * 1_234 + MARKER


@pytest.mark.parametrize(
    ("hooks", "expected"),
    [
        (read([CLAMPED]), CERTAIN),
        (read(["a" * len(CLAMPED), f"b{MARKER}"]), NOTHING),
        (read([f"ab{MARKER}"], file_size=9_000), NOTHING),
        (read([ODD]), NOTHING),
        (read([ODD], truncated_lines=True), CERTAIN),
        (read([ODD], file_size=9_000), CERTAIN),
        (read([ODD], {"offset": 5}, file_size=9_000), NOTHING),
        (read([ODD], file_size=9_000, extracted_document=True), NOTHING),
    ],
    ids=["real", "marker on a short line", "tiny cap", "odd cap", "flagged", "larger file", "later page", "zipped"],
)
def test_a_clamped_line(hooks, expected):
    assert verdicts("long-line-clamp", hooks) == expected


def test_the_cap_on_a_line_is_the_users_own():
    assert verdicts("long-line-clamp", read([ODD]), config={"tool_output": {"max_line_length": 1_234}}) == CERTAIN


def test_a_total_is_given_only_where_the_file_is_larger_than_what_was_shown():
    (cut,) = cuts("long-line-clamp", read([CLAMPED], file_size=1_500))
    assert (cut.seen, cut.total) == (2_000, None)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [({}, CERTAIN), ({"truncated": False}, NOTHING), ({"total_lines": 500}, NOTHING)],
    ids=["real", "not flagged", "no line is left"],
)
def test_a_full_page(flags, expected):
    assert verdicts("read-page", read(["a"] * 500, **{"truncated": True, "total_lines": 900} | flags)) == expected


def test_a_blank_last_line_that_was_asked_for_counts():
    (cut,) = cuts("read-page", read(["a"] * 549 + [""], {"limit": 550}, truncated=True, total_lines=900))
    assert cut.seen == 550


def test_a_page_without_line_numbers_starts_at_its_offset():
    page = {"content": "a\n" * 509 + "123", "truncated": True, "total_lines": 2_000}
    (cut,) = cuts("read-page", [returned("read_file", page, offset=501)])
    assert cut.facts["lines"] == range(501, 1_011)


@pytest.mark.parametrize(
    ("arguments", "flags", "expected"),
    [
        ({"limit": 3}, {}, CERTAIN),
        ({"offset": 2, "limit": 2}, {}, CERTAIN),
        ({"limit": 3}, {"truncated": True}, NOTHING),
        ({"limit": 3}, {"extracted_document": True}, NOTHING),
    ],
    ids=["real", "a later page", "Hermes says so itself", "not the file's own lines"],
)
def test_an_unended_last_line(arguments, flags, expected):
    hooks = read("abc", arguments, **{"total_lines": 3, "file_size": 7, "truncated": False} | flags)
    assert verdicts("read-last-line", hooks, files={"a.txt": "a\nb\nc\nd"}) == expected


@pytest.mark.parametrize(
    ("dedup", "returned_content", "expected"), [(True, False, CERTAIN), (True, True, NOTHING), (False, False, NOTHING)]
)
def test_a_repeated_read(dedup, returned_content, expected):
    assert verdicts("repeated-read-stub", read([], dedup=dedup, content_returned=returned_content)) == expected


def search(result, **arguments):
    return [returned("search_files", result, **{"pattern": "needle"} | arguments)]


@pytest.mark.parametrize(
    ("length", "arguments", "expected"),
    [(500, {}, CERTAIN), (400, {}, NOTHING), (600, {}, NOTHING), (500, {"context": 2}, POSSIBLE)],
    ids=["real", "short", "over the cap", "a line of context"],
)
def test_a_matching_line_without_its_match(length, arguments, expected):
    matches = [{"path": "a", "content": "a" * length}, {"path": "b", "content": "needle" * 20}]
    assert verdicts("search-line-clip", search({"matches": matches}, **arguments)) == expected


def test_a_file_name_that_looks_like_a_line_number_is_a_file_name():
    (cut,) = cuts("search-line-clip", search({"matches_text": f"at12:00.log\n  1: {'a' * 500}"}))
    assert cut.subject == "at12:00.log"


def files(count):
    return [f"file{number}" for number in range(count)]


@pytest.mark.parametrize(
    ("result", "arguments", "expected"),
    [
        ({"files": files(50), "total_count": 100}, {}, CERTAIN),
        ({"files": files(50), "total_count": 100}, {"offset": 50}, POSSIBLE),
        ({"files": files(30), "total_count": 80}, {"offset": 50}, NOTHING),
        ({"files": files(50), "total_count": 30}, {}, NOTHING),
        ({"counts": dict.fromkeys(files(50), 2), "total_count": 100}, {}, POSSIBLE),
    ],
    ids=["real", "second page", "last page", "mostly context", "the total sums matches"],
)
def test_a_page_of_a_search(result, arguments, expected):
    assert verdicts("search-page-cap", search(result, **arguments)) == expected


@pytest.mark.parametrize(("total", "expected"), [(0, CERTAIN), (1, NOTHING)])
def test_hidden_matches_count_only_where_none_is_visible(total, expected):
    warning = "0 matches in visible files, but 2 match(es) in 1 hidden or gitignored file(s)"
    assert verdicts("search-skips-hidden", search({"total_count": total, "warning": warning})) == expected


def test_context_does_not_change_a_list_of_files():
    (cut,) = cuts("search-page-cap", search({"files": files(50), "total_count": 100}, context=2))
    assert (cut.seen, cut.unit) == (50, "files")


@pytest.mark.parametrize(
    ("tool", "key", "mask", "expected"),
    [
        ("write_file", "content", "sk-abc...wxyz", CERTAIN),
        ("patch", "new_string", "sk-abc...wxyz", CERTAIN),
        ("patch", "patch", "sk-abc...wxyz", CERTAIN),
        ("write_file", "content", "sk-xyz...abcd", NOTHING),
        ("send_message", "content", "sk-abc...wxyz", NOTHING),
    ],
)
def test_only_a_mask_that_was_shown_and_goes_into_a_file_is_written(tool, key, mask, expected):
    hooks = [
        returned("terminal", {"output": "sk-abc...wxyz"}, command="cat keys"),
        returned(tool, {}, "b", **{key: mask}),
    ]
    assert verdicts("mask-written", hooks, beside=["secret-masked"], files={"keys": "sk-abcdefghwxyz"}) == expected
