"""Workbooks and documents as office programs write them, and reads that do not fit the file on this machine."""

import io
import zipfile

import pytest

from forgery import CERTAIN, NOTHING, POSSIBLE, cuts, returned, verdicts
from offcuts.fixture_gen.inputs.dye import Dye
from offcuts.fixture_gen.inputs.office import Document, Sheet, Workbook

TEN_ROWS = Workbook((Sheet(Dye(10)),)).content()


def read(content, lines, path="a.xlsx", text="1|a", **changes):
    result = {"content": text, "total_lines": lines, "file_size": len(content), "extracted_document": True} | changes
    return {"hooks": [returned("read_file", result, path=path)], "files": {path: content}}


def edited(content, parts):
    """`parts` gives each part's new text, or a pair of texts to replace in it."""
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in sorted({*old.namelist(), *parts}):
            change = parts.get(name, ("", ""))
            new.writestr(name, change if isinstance(change, str) else old.read(name).decode().replace(*change))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (read(TEN_ROWS, 6), CERTAIN),
        (read(TEN_ROWS, 6, file_size=1), NOTHING),
        (read(TEN_ROWS, 6, path="a.ods"), NOTHING),
        (read(TEN_ROWS, 6, extracted_document=False), NOTHING),
        (read(Workbook((Sheet(Dye(10)), Sheet(Dye(10)))).content(), 12), POSSIBLE),
        (read(Workbook((Sheet((("a",), ("b",), ("c\nd\ne",))),)).content(), 5), NOTHING),
        (read(edited(TEN_ROWS, {"xl/_rels/workbook.xml.rels": ('"worksheets', '"/xl/worksheets')}), 6), CERTAIN),
        (read(edited(TEN_ROWS, {"xl/workbook.xml": ("</sheets>", '<sheet r:id="gone"/></sheets>')}), 6), CERTAIN),
    ],
    ids=["real", "another file", "another kind", "not extracted", "no cap fits", "every row began", "absolute part", "lost part"],
)  # fmt: skip
def test_rows(case, expected):
    assert verdicts("workbook-loss", **case) == expected


def test_shared_strings_are_looked_up_and_a_formula_is_no_value():
    cells = ['t="s"><v>0</v>', 't="s"><v>1</v>', 't="s"><v>7</v>', "><f>A1</f>", "><v>1</v>", "><v>1</v>"]
    sheet = "<worksheet>" + "".join(f"<row><c {cell}</c></row>" for cell in cells) + "</worksheet>"
    strings = "<sst><si><t>two\nlines</t></si><si><t></t></si></sst>"
    book = edited(TEN_ROWS, {"xl/worksheets/sheet1.xml": sheet, "xl/sharedStrings.xml": strings})
    (cut,) = cuts("workbook-loss", **read(book, 5))
    assert (cut.seen, cut.total, cut.certain) == (2, 4, True)


@pytest.mark.parametrize(("shown", "expected"), [(256, CERTAIN), (100, POSSIBLE), (300, NOTHING)])
def test_columns(shown, expected):
    book = Workbook((Sheet(Dye(300), across=True),)).content()
    assert verdicts("workbook-loss", **read(book, 2, text="\t" * (shown - 1))) == expected


@pytest.mark.parametrize(("lines", "expected"), [(3, CERTAIN), (7, NOTHING)])
def test_a_hidden_sheet_is_lost_only_if_the_text_has_no_room_for_it(lines, expected):
    book = Workbook((Sheet(Dye(2)), Sheet(Dye(2), hidden=True))).content()
    assert verdicts("workbook-loss", **read(book, lines)) == expected


@pytest.mark.parametrize(("lines", "expected"), [(3, CERTAIN), (5, NOTHING)])
def test_notes_are_lost_only_if_the_text_has_no_room_for_them(lines, expected):
    assert verdicts("document-loss", **read(Document(Dye(5), aside=2).content(), lines, "a.docx")) == expected


def test_a_paragraph_counts_once_and_a_page_number_not_at_all():
    footer = "<w:ftr><w:p><w:r><w:instrText>PAGE</w:instrText><w:t>1</w:t></w:r></w:p></w:ftr>"
    two_runs = "</w:t></w:r></w:p>", "</w:t></w:r><w:r><w:t>more</w:t></w:r></w:p>"
    document = edited(Document(Dye(5), aside=2).content(), {"word/footer1.xml": footer, "word/document.xml": two_runs})
    (cut,) = cuts("document-loss", **read(document, 3, "a.docx"))
    assert (cut.seen, cut.total) == (3, 5)


@pytest.mark.parametrize(("lines", "expected"), [(4, CERTAIN), (5, NOTHING)])
def test_a_line_break_in_a_paragraph_is_one_more_line(lines, expected):
    document = edited(Document(Dye(3), aside=1).content(), {"word/document.xml": ("</w:t>", "</w:t><w:br/>")})
    assert verdicts("document-loss", **read(document, lines, "a.docx")) == expected
