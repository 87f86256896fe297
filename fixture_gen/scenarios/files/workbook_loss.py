from dataclasses import replace

from ...inputs.dye import Dye, Lines
from ...inputs.office import Sheet, Workbook
from ...measures.count import Count
from ...scenario import Case, Format, Ladder, Role, Scenario
from ...script import call

PAGE = 2_000


def reading(workbook: Workbook, measure: Count, pages: int = 1) -> Case:
    """The model pages through all that Hermes extracts, so that only the extraction can lose anything."""
    script = [call("read_file", path="book.xlsx", offset=1 + PAGE * page, limit=PAGE) for page in range(pages)]
    return Case("", script, [replace(measure, call=None)], files={"book.xlsx": workbook})


def rows(count: int) -> Case:
    return reading(Workbook((Sheet(Dye(count)),)), Count(Dye(count), ["end"], "rows"), pages=min(count // PAGE + 1, 4))


def columns(count: int) -> Case:
    case = reading(Workbook((Sheet(Dye(count), across=True),)), Count(Dye(count), ["end"], "columns"))
    # Otherwise the line cap would cut the row first.
    return replace(case, config={"tool_output.max_line_length": 20_000})


def sheets(*hidden: bool, note: str = "") -> Case:
    dye = Dye(len(hidden))
    book = Workbook(
        tuple(Sheet(((token + note,),), hidden=flag) for token, flag in zip(dye.tokens(), hidden, strict=True))
    )
    return reading(book, Count(dye, ["end"], "sheets"))


# Not a workbook: builds that refuse them openly, and so lose nothing in silence, can be judged too.
WITNESS = Case(
    "a table as text",
    [call("read_file", path="table.csv")],
    [Count(Dye(5), ["end"], "rows")],
    Role.WITNESS,
    files={"table.csv": Lines(Dye(5))},
)

SCENARIO = Scenario(
    "workbook-loss",
    [
        Format(
            "rows",
            Ladder(rows, "rows", WITNESS, thresholds=[5_000]),
            [
                rows(6_000).named("6,000 rows"),
                sheets(False, note=' "extracted_document": true, 5,000 of 6,000 rows').named("a quote", Role.QUOTE),
            ],
        ),
        Format("columns", Ladder(columns, "columns", WITNESS, thresholds=[256])),
        Format(
            "hidden sheets",
            extra=[
                WITNESS,
                sheets(False, False).named("two visible sheets"),
                sheets(False, False, True).named("a hidden sheet", Role.FAR_OVER),
            ],
        ),
    ],
)
