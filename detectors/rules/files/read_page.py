from collections.abc import Iterator

from ...events import ToolResult
from ...findings import Cut, Told, share
from ...parsing.results.reads import lines_shown, path_of
from ...rule import Rule, never, on_result
from ...tracking.view.lacks import Missing
from ...tracking.view.pieces import file_named
from ..shared.reads import read_on

SMALLEST_DEFAULT_PAGE = 500


def detect(result: ToolResult) -> Iterator[Cut]:
    if result.data.get("truncated") is not True or "truncated_by" in result.data:
        return
    lines, asked, total = lines_shown(result), result.asked("limit"), result.count("total_lines") or 0
    got_what_it_asked = asked is not None and len(lines) >= asked
    if not lines or lines.stop > total or (got_what_it_asked and len(lines) < SMALLEST_DEFAULT_PAGE):
        return
    # A script passes the default page as its limit, whether or not the model chose one.
    kind = "asked" if got_what_it_asked and result.call_id else "imposed"
    yield Cut(
        len(lines),
        total,
        "lines",
        kind=kind,
        subject=path_of(result),
        lacks=[Missing(file_named(path_of(result)))],
        facts={"lines": lines},
    )


RULE = Rule(
    id="read-page",
    title="read_file returns one page of a long file",
    topic="files",
    told=Told.MODEL,
    emitter="tools/file_operations.py",
    happens="Without a `limit`, read_file stops after its default page, and a large `limit` is lowered to the largest "
    "page. The result says `truncated` and where to go on. A shorter range that the model chose is not a cut.",
    fix="ask the agent to read the rest of the file.",
    gaps="A last line that older builds drop without setting a flag is left to `read-last-line`.",
    checks=[on_result(detect, "read_file", key="truncated")],
    tell=lambda cut: f"the model saw {share(cut)}; the read stopped at the end of a page",
    deserves_card=never,  # ordinary paging
    rest=read_on,
    sheet="read_file returns {threshold} unless asked for more.",
)
