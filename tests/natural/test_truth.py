"""The truth of natural cases, held against rows whose losses are known by construction."""

import json

import pytest
from natural.truth import measure
from natural.turns import Fetch


def amounts_of(fetch, result):
    row = json.dumps(result, ensure_ascii=False)
    return measure(fetch, row, row).amounts


def test_a_page_goes_on_after_a_line_that_was_cut_inside_a_colour_code():
    lines = [f"{number} " + "\x1b[01;36mword\x1b[0m " * 20 for number in range(3)]
    content = "\n".join(f"{number}|{line[:120]}... [truncated]" for number, line in enumerate(lines, 1))
    text = "\n".join(lines)
    amounts = amounts_of(Fetch("read_file", "colour", text, text, True), {"content": content})
    assert {("lines", 3, 3), ("chars", 360, len(text) - 2)} <= set(amounts)


def test_a_line_whose_start_is_listed_as_a_file_name_is_cut_only_if_its_end_is_missing():
    source = f"at 14:05:10 whole\nneedle\nat 14:42:{'x' * 600}\n"
    rows = [("a.txt-1-at 14", 5, "10 whole"), ("a.txt", 2, "needle"), ("a.txt-3-at 14", 42, "x" * 500)]
    matches = [{"path": path, "line": line, "content": text} for path, line, text in rows]
    amounts = amounts_of(Fetch("search_files", "log", "needle\n", "", True, source, "needle"), {"matches": matches})
    assert [seen for unit, seen, total in amounts if (unit, total) == ("chars", 0)] == [len("at 14:42:") + 500]


@pytest.mark.parametrize(
    ("line", "shown", "seen"),
    [
        (f"token=*** {'x' * 600}", f"token=*** {'x' * 490}", 500),
        (f"call +14155550123 {'x' * 600}y", f"call +141****0123 {'x' * 482}", 496),
        (f"call +14155550123 {'x' * 400}y", f"call +141****0123 {'x' * 400}y", 0),
        (f"{'x' * 480} key=sk-{'y' * 30} and more", f"{'x' * 480} key=***", 485),
        (f"{'x' * 400} key=sk-{'y' * 9}", f"{'x' * 400} key=***", 0),
    ],
    ids=["quoted", "masked and cut", "only masked", "cut in the secret", "ends in the secret"],
)
def test_a_listed_line_with_a_mask_counts_as_cut_if_its_end_is_missing(line, shown, seen):
    matches = [{"path": "a.txt", "line": 1, "content": shown}, {"path": "a.txt", "line": 2, "content": "needle"}]
    fetch = Fetch("search_files", "log", "needle\n", "", True, f"{line}\nneedle\n", "needle")
    assert ("chars", seen, 0) in amounts_of(fetch, {"matches": matches})


def test_a_page_goes_on_after_a_masked_key():
    text = 'key = "-----BEGIN PRIVATE KEY-----MIIEow...fvY4-----END PRIVATE KEY-----"\nnext\nlast'
    content = '1|key = "[REDACTED PRIVATE KEY]"\n2|next'
    assert ("lines", 2, 3) in amounts_of(Fetch("read_file", "prose", text, text, True), {"content": content})


def test_a_match_that_opens_with_a_number_has_arrived():
    row = json.dumps({"matches": [{"path": "a.txt", "line": 1, "content": "  41996: needle"}]})
    assert not measure(
        Fetch("search_files", "source", "  41996: needle\n", "", True, "  41996: needle\n"), row, row
    ).lost


def test_codes_that_arrived_count_though_the_text_stands_elsewhere_without_them():
    bare = " ".join(f"word{number}" for number in range(99))
    coloured = bare.replace("word", "\x1b[31mword\x1b[0m")
    source = f"{bare}\n{coloured}"
    assert ("chars", len(coloured), len(source)) in amounts_of(Fetch("web_extract", "colour", source), {"a": coloured})
