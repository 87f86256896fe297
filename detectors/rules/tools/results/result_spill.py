from collections.abc import Iterator

from ....events import Row
from ....findings import Cut, Told
from ....parsing.results.spills import Spill, spill_in, was_for_the_step
from ....rule import Rule, on_found
from ...shared.previews import ask_for_the_rest, cut_of, fix_for_preview, tell_preview


def detect(spill: Spill, row: Row) -> Iterator[Cut]:
    if not was_for_the_step(row, spill):
        yield cut_of(spill, row)


RULE = Rule(
    id="result-spill",
    aliases=["tool_result.spill_trap"],
    title="A large tool result is replaced by a short preview",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/tool_result_storage.py",
    happens="A result over the threshold is saved to a file, and the model gets its start and the path. Newer builds "
    "lower the threshold for a small context window. Older builds can save only once a terminal or file tool has run; "
    "until then the rest is gone.",
    fix="ask the agent to search the saved result with the terminal, or to repeat the call in smaller parts.",
    gaps="In stored history, a plain-text result that is itself an exact copy of such a preview passes for one, and a "
    "cut made before the spill is not counted into the total. Of a command's coloured output that was cut before, the "
    "total is left open, unless the command printed a file.",
    checks=[on_found(Row, spill_in, detect)],
    tell=tell_preview,
    fix_for=fix_for_preview,
    rest=ask_for_the_rest,
    replaces_result=True,
    sheet="A result over {threshold} becomes a short preview.",
)
