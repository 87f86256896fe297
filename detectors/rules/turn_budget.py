from collections.abc import Iterator

from ..events import Row
from ..findings import Cut, Told
from ..follow_ups import read_the_copy
from ..rule import Rule
from ._spills import ask_for_the_rest, on_spill, tell_preview, was_for_the_step


def detect(cut: Cut, row: Row) -> Iterator[Cut]:
    if was_for_the_step(row, cut):
        yield cut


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
    "context window, a result spilled for its own size can be put down to the step.",
    checks=on_spill(detect),
    tell=lambda cut: f"one step returned too much at once, so {tell_preview(cut)}",
    made_good_by=read_the_copy,
    rest=ask_for_the_rest,
    replaces_result=True,
)
