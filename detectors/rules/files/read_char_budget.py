import re
from collections.abc import Iterator

from ....base.values import NUMBER, number, rounded_up
from ...events import ToolResult
from ...findings import Cut, Told, share
from ...parsing.results.reads import lines_shown, path_of
from ...rule import Rule, Setting, on_result
from ...tracking.view.lacks import Missing
from ...tracking.view.pieces import file_named
from ..shared.reads import read_on

REFUSAL = re.compile(rf"Read produced ({NUMBER}) characters which exceeds the safety limit")
GUTTER = 8  # at most, for each line's number


def detect(result: ToolResult) -> Iterator[Cut]:
    total = result.count("total_lines")
    if refusal := REFUSAL.match(result.text("error")):
        kind, size = "refused", number(refusal[1])
    elif result.data.get("truncated_by") == "bytes":
        kind, size = "shortened", (result.count("file_size") or 0) + GUTTER * (total or 0)
    else:
        return
    lines, content = lines_shown(result), result.text("content")
    needs = rounded_up(size) if size > len(content) else None  # a zipped document is smaller than its text
    yield Cut(
        len(lines),
        total,
        "lines",
        kind=kind,
        needs=needs,
        subject=path_of(result),
        lacks=[Missing(file_named(path_of(result)), total)],
        facts={"lines": lines},
    )


def tell(cut: Cut) -> str:
    if cut.kind == "refused":
        return f"the read was refused as too large, so the model saw {share(cut)}"
    return f"the model saw {share(cut)}; the read stopped at its size budget"


RULE = Rule(
    id="read-char-budget",
    title="read_file stops at a budget of characters",
    topic="files",
    told=Told.MODEL,
    emitter="tools/file_tools.py",
    happens="A page of wide lines can exceed the budget for one read. Older builds then refuse the whole read with an "
    "error; newer ones keep the lines that fit and give the next offset.",
    fix="ask the agent to read the rest of the file in smaller pages.",
    gaps="A first line that alone exceeds the budget counts as seen, though only its start arrived.",
    checks=[on_result(detect, "read_file", key="error"), on_result(detect, "read_file", key="truncated_by")],
    tell=tell,
    deserves_card=lambda cut: cut.kind == "refused",  # the other kind is ordinary paging
    rest=read_on,
    setting=Setting("file_read_max_chars", after_restart=True),
)
