import bisect
from collections.abc import Iterator
from dataclasses import replace

from ...events import ToolResult
from ...findings import Cut, Finding, Told, share
from ...parsing.files.office import Unreadable, extracted_from, extracted_package
from ...parsing.files.workbooks import Sheet, read_sheets
from ...parsing.results.reads import path_of
from ...rule import Rule, on_found
from ...tracking.view.lacks import OutOfReach
from ...tracking.view.pieces import file_named

COLUMN_CAP = 256


def detect(suffix: str, result: ToolResult) -> Iterator[Cut]:
    if suffix != ".xlsx" or (extracted := result.count("total_lines")) is None:
        return
    try:
        with extracted_package(result) as package:
            sheets = read_sheets(package)
    except Unreadable:
        return
    visible = [sheet for sheet in sheets if not sheet.hidden]
    cuts = [_rows(visible, extracted), _columns(visible, result.text("content")), _hidden(sheets, visible, extracted)]
    lacks = [OutOfReach(file_named(path_of(result)))]
    yield from (replace(cut, subject=path_of(result), lacks=lacks) for cut in cuts if cut)


def _lines_made(sheets: list[Sheet], cap: int | None = None) -> int:
    """How long the extracted text is if each sheet stops after `cap` rows: a title, its rows, a blank line."""
    total = -1
    for sheet in sheets:
        rows = sheet.lines[:cap]
        while rows and not rows[-1]:
            rows.pop()
        total += 2 + max(sum(rows) + rows.count(0), 1)
    return total


def _rows(sheets: list[Sheet], extracted: int) -> Cut | None:
    if not sheets or _lines_made(sheets) <= extracted:
        return None
    caps = range(max(len(sheet.lines) for sheet in sheets) + 1)
    cap = bisect.bisect_left(caps, extracted, key=lambda cap: _lines_made(sheets, cap))
    seen = sum(bool(lines) for sheet in sheets for lines in sheet.lines[:cap])
    total = sum(bool(lines) for sheet in sheets for lines in sheet.lines)
    if seen == total:
        return None
    counted = all(sheet.whole for sheet in sheets)
    return Cut(seen, total if counted else None, "rows", certain=_lines_made(sheets, cap) == extracted)


def _columns(sheets: list[Sheet], content: str) -> Cut | None:
    columns = max((sheet.columns for sheet in sheets), default=0)
    if columns <= COLUMN_CAP:
        return None
    shown = max(row.count("\t") + 1 for row in content.split("\n"))
    return Cut(COLUMN_CAP, columns, "columns", certain=shown == COLUMN_CAP) if shown <= COLUMN_CAP else None


def _hidden(sheets: list[Sheet], visible: list[Sheet], extracted: int) -> Cut | None:
    hidden = sum(sheet.hidden and any(sheet.lines) for sheet in sheets)
    return Cut(len(visible), len(visible) + hidden, "sheets") if hidden and extracted <= _lines_made(visible) else None


def tell(cut: Cut) -> str:
    rest = "hidden sheets are left out" if cut.unit == "sheets" else "no read reaches the rest"
    return f"read_file {'extracts' if cut.certain else 'may extract'} only {share(cut)}; {rest}"


def rest(finding: Finding) -> str:
    cut = finding.cut
    part = "its hidden sheets" if cut.unit == "sheets" else f"the {cut.unit} that follow the first {cut.seen}"
    return f"Open {cut.subject} with code, and print or work through {part}."


RULE = Rule(
    id="workbook-loss",
    aliases=["office-extraction-silent-loss"],
    title="A workbook is read in part, with no sign of it",
    topic="files",
    told=Told.NOBODY,
    emitter="tools/read_extract.py",
    happens="read_file turns an .xlsx file into text, but stops each sheet at a fixed number of rows and columns and "
    "skips hidden sheets. The last page says `truncated: false`. Builds without this limit refuse the file as binary.",
    fix="ask the agent to open the workbook with code (openpyxl or pandas).",
    gaps="The detector opens the file to count, so it is silent where the file is on a remote backend, has changed, or "
    "was named relative to a folder that the agent moved to. Past 16 MB of XML it gives no total.",
    checks=[on_found(ToolResult, extracted_from, detect, "read_file", slow=True)],
    tell=tell,
    note=lambda cut: f"In this workbook {tell(cut)}. Use code to read all of it.",
    rest=rest,
    sheet="read_file extracts only {threshold} a sheet, and no hidden sheet.",
)
