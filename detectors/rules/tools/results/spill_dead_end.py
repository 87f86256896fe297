from collections.abc import Iterator

from ....findings import Cut, Told, share
from ....parsing.results.reads import CLAMPED
from ....rule import Rule, on
from ....tracking.trackers.results import CopyRead
from ....tracking.view.lacks import Missing
from ....tracking.view.pieces import file_named
from ...shared.previews import ask_for_the_rest


def detect(event: CopyRead) -> Iterator[Cut]:
    result = event.row.result
    line = result.text("content").partition("\n")[0].partition("|")[2]
    if (result.count("total_lines") or 0) <= 1 and line.endswith(CLAMPED) and len(line) < event.chars:
        lacks = [Missing(file_named(event.path))]
        yield Cut(len(line) - len(CLAMPED), event.chars, "chars", saved=event.path, lacks=lacks)


RULE = Rule(
    id="spill-dead-end",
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
    no_distinct_limit="It describes a cut of `long-line-clamp`, in the copy that `result-spill` saved.",
    checks=[on(CopyRead, detect)],
    tell=lambda cut: f"the saved result is one line, so reading it gave the model only {share(cut)}",
    rest=ask_for_the_rest,
    replaces_result=True,
)
