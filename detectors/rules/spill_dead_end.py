from collections.abc import Iterator

from ..events import Row
from ..findings import Cut, Told, share
from ..follow_ups import read_the_copy
from ..rule import Rule, on_row
from ._reads import path_of
from ._spills import ask_for_the_rest, on_spill
from .long_line_clamp import MARKER

ID = "spill-dead-end"
MOST_COPIES = 64


def remember(spill: Cut, row: Row) -> tuple[()]:
    if spill.saved:
        sizes = row.result.memory.setdefault(ID, {})
        sizes[spill.saved] = spill.total
        if len(sizes) > MOST_COPIES:
            del sizes[next(iter(sizes))]
    return ()


def detect(row: Row) -> Iterator[Cut]:
    if ID not in row.result.memory:
        return
    result, path = row.result, path_of(row.result)
    total = result.memory[ID].get(path)
    if not total or (result.count("total_lines") or 0) > 1:
        return
    line = result.text("content").partition("\n")[0].partition("|")[2]
    if line.endswith(MARKER) and len(line) < total:
        yield Cut(len(line) - len(MARKER), total, "chars", saved=path, kept=line)


RULE = Rule(
    id=ID,
    aliases=["spill-format-dead-end-v0.23"],
    title="A saved result that is one line cannot be paged",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/tool_result_storage.py, with tools/file_operations.py",
    happens="The preview of a large result advises paging the saved copy with read_file. But JSON is saved as one "
    "line, read_file cuts that line short, and no offset reaches the rest.",
    fix="ask the agent to take the saved result apart with the terminal (jq) or a script.",
    gaps="Where the preview was not seen, as after a restart, or the copy has several lines, such a read counts as "
    "`long-line-clamp`.",
    checks=[*on_spill(remember), on_row(detect, "read_file")],
    tell=lambda cut: f"the saved result is one line, so reading it gave the model only {share(cut)}",
    made_good_by=read_the_copy,
    rest=ask_for_the_rest,
    replaces_result=True,
)
