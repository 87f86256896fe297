from collections.abc import Iterator

from .....base.values import string, whole_number
from ....events import Row
from ....findings import Cut, Told
from ....parsing.results.spills import LARGEST_THRESHOLD, Spill, spill_in, was_for_the_step
from ....rule import Rule, on_found
from ...shared.previews import ask_for_the_rest, cut_of, fix_for_preview, tell_preview

DEFAULT_CAP = 50_000


def detect(spill: Spill, row: Row) -> Iterator[Cut]:
    if not row.tool.startswith("mcp_") or was_for_the_step(row, spill):
        return
    cap = whole_number(row.result.machine.setting("tool_budget.mcp_result_size_chars")) or DEFAULT_CAP
    # Newer builds weigh the JSON, and then state the size of the text in it.
    size = len(string(row.result.raw)) if row.hooked else spill.total - spill.frame
    if cap < size <= LARGEST_THRESHOLD:
        yield cut_of(spill, row)


RULE = Rule(
    id="spilled-mcp-result",  # must sort after `result-spill`, whose finding it replaces
    aliases=["mcp-result-caps"],
    title="MCP results become a preview sooner than other results",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/budget_config.py",
    happens="Tools of MCP servers have a threshold of their own, half the usual one. A result over it is saved to a "
    "file, and the model gets its start and the path.",
    fix="ask the agent to search the saved result.",
    unproved_setting="tool_budget.mcp_result_size_chars",
    gaps="The preview does not say which threshold applied, so a spill for a small context window passes for this one.",
    no_distinct_limit="It describes a cut of `result-spill`.",
    checks=[on_found(Row, spill_in, detect)],
    tell=tell_preview,
    replaces_result=True,
    fix_for=fix_for_preview,
    rest=ask_for_the_rest,
)
