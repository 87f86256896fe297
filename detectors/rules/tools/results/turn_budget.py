from collections.abc import Iterator

from ....events import Row
from ....findings import Cut, Told
from ....parsing.messages import subject_of
from ....parsing.results.spills import Spill, spill_in, was_for_the_step
from ....rule import Rule, on, on_found
from ....tracking.trackers.results import StoredOverBudget
from ....tracking.view.lacks import Unplaced
from ....tracking.view.pieces import names_in
from ...shared.previews import ask_for_the_rest, cut_of, fix_for_preview, tell_preview


def detect(spill: Spill, row: Row) -> Iterator[Cut]:
    if was_for_the_step(row, spill):
        yield cut_of(spill, row)


def in_history(stored: StoredOverBudget) -> Iterator[Cut]:
    """It is only possible: history names neither the build nor the model's window, on which the budget depends."""
    result = stored.row.result
    lacks = [Unplaced(name, result.call_id) for name in names_in(result)]
    subject, total = subject_of(result.arguments), len(stored.row.text)
    yield Cut(stored.preview_chars, total, "chars", certain=False, kind="saved", subject=subject, lacks=lacks)


RULE = Rule(
    id="turn-budget",
    title="The results of one step share a budget",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/tool_result_storage.py",
    happens="When the results of one model message together exceed the budget, the largest are replaced by previews "
    "until the rest fit. A result that holds the preview's opening tag anywhere is exempt.",
    fix="ask the agent to read the saved results, or to make fewer large calls at once.",
    gaps="The marker is that of `result-spill`, so the two are told apart by the sizes in the step. With a small "
    "context window, a result spilled for its own size can be put down to the step. Where history holds the results "
    "whole, the budget for the home's `model.context_length` is applied to them, or else the usual one, and "
    "the finding is `possible`.",
    checks=[on_found(Row, spill_in, detect), on(StoredOverBudget, in_history)],
    tell=lambda cut: f"one step returned too much at once, so {tell_preview(cut)}",
    fix_for=fix_for_preview,
    rest=ask_for_the_rest,
    replaces_result=True,
)
