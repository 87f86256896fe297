"""A follow-up is a gap that shrank: a later result brought some of the missing part to the model."""

import io

import pytest

from offcuts.fixture_gen.inputs.dye import Text
from offcuts.host.machine import Machine
from support import result_of, turn_of

PAGE = result_of("web-head-tail", "60,000 chars")
SAVED = turn_of(PAGE).findings[0].cut.saved
LINES = Text(60_000).text().split("\n")
MIDDLE, START = "\n".join(LINES[300:320]), "\n".join(LINES[:20])


class WithTheCopy(Machine):
    def open(self, path):
        return io.BytesIO("\n".join(LINES).encode()) if path == SAVED else None


def shell(command, output, status=0):
    return "terminal", {"command": command}, {"output": output, "exit_code": status, "error": None}


def read(path, text, first=1, total=750):
    numbered = "\n".join(f"{number}|{line}" for number, line in enumerate(text.split("\n"), first))
    page = {"content": numbered if text else "", "total_lines": total, "truncated": False}
    return "read_file", {"path": path, "offset": first}, page


def followed(*calls, machine=None):
    turn = turn_of(*calls, machine=machine)
    return turn.findings[0].followed_up


either_way = pytest.mark.parametrize("machine", [WithTheCopy(), Machine()], ids=["copy readable", "copy elsewhere"])


@either_way
def test_a_page_of_the_missing_part_counts(machine):
    assert followed(PAGE, read(SAVED, MIDDLE, 301), machine=machine)


@pytest.mark.parametrize(
    "later",
    [
        shell(f"sed -n 301,320p {SAVED}", MIDDLE),
        shell(f"grep -n red002400 {SAVED}", f"301:{LINES[300]}"),
    ],
)
def test_printing_the_missing_part_counts_where_the_copy_shows_it_to_be_that(later):
    assert followed(PAGE, later, machine=WithTheCopy())
    assert not followed(PAGE, later, machine=Machine())


@either_way
@pytest.mark.parametrize(
    "later",
    [
        shell(f"ls -l {SAVED}", f"-rw-r--r-- 1 me me 60000 Jan 1 00:00 {SAVED}"),
        shell(f"wc {SAVED}", f"  749  6000 60000 {SAVED}"),
        shell(f"wc -l < {SAVED}", "749"),
        read(SAVED, "", 9_000),
        read(SAVED, START),
        read("other.md", MIDDLE),
        shell(f"cat {SAVED}", "cat: permission denied on that path", status=1),
        ("read_file", {"path": SAVED}, {"error": "File not found"}),
    ],
    ids=["ls", "wc", "a bare count", "past the end", "the part already seen", "another file", "failed", "an error"],
)
def test_what_brings_none_of_it_does_not(later, machine):
    assert not followed(PAGE, later, machine=machine)


def test_a_read_before_the_cut_is_no_follow_up():
    assert not followed(read(SAVED, MIDDLE, 301), PAGE)


def test_the_next_page_follows_up_a_read_and_the_same_page_does_not():
    page = result_of("read-page", "default page: 2,000 lines")
    assert followed(page, read("./log.txt", MIDDLE, 501, 2_000))
    assert not followed(page, read("log.txt", START, 1, 2_000))
    assert not followed(page, read("log.txt", "", 2_500, 2_000))


def test_the_same_search_continued_follows_up_and_another_does_not():
    tool, arguments, _ = search = result_of("search-page-cap", "120 matches")
    more = {"total_count": 60, "matches": [{"path": "haystack.txt", "line": 51, "content": "needle"}] * 10}
    assert followed(search, (tool, arguments | {"offset": 50}, more))
    assert not followed(search, (tool, arguments | {"offset": 50, "pattern": "hay"}, more))


def test_fetching_a_dropped_url_follows_up_only_if_it_came_back():
    tool, arguments, _ = six = result_of("web-url-cap", "6 URLs")
    url = arguments["urls"][5]
    assert followed(six, (tool, {"urls": [url]}, {"results": [{"url": url, "content": "words"}]}))
    assert not followed(six, (tool, {"urls": [url]}, {"results": [{"url": url, "content": "", "error": "timeout"}]}))
