from collections.abc import Iterator

from ...events import ToolResult
from ...findings import Cut, Told, share
from ...parsing.results.reads import path_of, text_on_disk
from ...rule import Rule, never, on_result
from ...tracking.view.lacks import Missing
from ...tracking.view.pieces import file_named

DEFAULT_PAGE, LARGEST_PAGE = 500, 2_000


def detect(result: ToolResult) -> Iterator[Cut]:
    total, arguments = result.count("total_lines"), result.arguments
    if "limit" not in arguments and (total or 0) < DEFAULT_PAGE:
        return
    first = max(result.asked("offset") or 1, 1)
    page = min(result.asked("limit") or DEFAULT_PAGE, LARGEST_PAGE)
    if result.data.get("truncated") is not False or total != first + page - 1:
        return
    # Hermes counted line endings, and took that for the number of lines.
    text = text_on_disk(result)
    if text and text.count("\n") == total and not text.endswith("\n"):
        path = path_of(result)
        yield Cut(page, total + 1, "lines", subject=path, lacks=[Missing(file_named(path), total + 1)])


def last_two_lines(cut: Cut) -> str:
    """0.20 refuses an offset past its own count of the lines."""
    return f"offset={(cut.total or 2) - 1} and limit=2"


RULE = Rule(
    id="read-last-line",
    title="read_file overlooks a last line that has no line ending",
    topic="files",
    told=Told.NOBODY,
    emitter="tools/file_operations.py",
    happens="`total_lines` leaves out a last line that is not ended. A page that stops just before that line says "
    "`truncated: false`, as if the file were at its end.",
    fix="ask the agent to read one line further, or end the file with a line ending.",
    gaps="The file must be readable on this machine, unchanged in size, and under 8 MB.",
    checks=[on_result(detect, "read_file")],
    tell=lambda cut: f"the model saw {share(cut)}, and the last line was left out unannounced",
    deserves_card=never,
    note=lambda cut: (
        f"This file also has a line {cut.total}, without a line ending. Read it with {last_two_lines(cut)}."
    ),
    rest=lambda finding: f"Read {finding.cut.subject} with {last_two_lines(finding.cut)}.",
)
