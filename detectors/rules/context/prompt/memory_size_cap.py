import re
from collections.abc import Iterator

from .....base.values import NUMBER, items, mapping, number, rounded_up, string
from ....events import ToolResult
from ....findings import Cut, Told
from ....rule import RestIs, Rule, Setting, on_result
from ....tracking.view.lacks import Missing
from ....tracking.view.pieces import write_of

# Other errors echo the model's own text, always after a quotation mark.
FULL = re.compile(rf"(?:Memory|[\w ,]{{1,80}} (?:put memory|would be)) at ({NUMBER})/({NUMBER}) chars")


def detect(result: ToolResult) -> Iterator[Cut]:
    full = FULL.match(result.text("error"))
    if not full:
        return
    writes = [mapping(write) for write in items(result.arguments.get("operations"))] or [result.arguments]
    size = sum(len(string(write.get("content")).strip()) for write in writes)
    # A refused addition names the size before it, and any other write the size after.
    used, limit = map(number, full.groups())
    needs = rounded_up(used if used > limit else used + size)
    lacks = [Missing(write_of(result))]
    if result.arguments.get("target") == "user":
        yield Cut(0, size, "chars", kind="the user profile", lacks=lacks)
    else:
        yield Cut(0, size, "chars", kind="memory", needs=needs, lacks=lacks)


RULE = Rule(
    id="memory-size-cap",
    aliases=["memory-caps-frozen-snapshot-and-blocked-entries"],
    title="A full memory refuses new entries",
    topic="context",
    told=Told.MODEL_OR_BOTH,
    emitter="tools/memory_tool.py; later tools/memory_tool_store.py",
    happens="The agent's notes and the user profile each have a fixed size. A write that would pass it is refused "
    "whole, and is lost unless the model makes room and tries again. The CLI marks the call as failed, unless it "
    "is quiet.",
    fix="ask the agent to merge or remove old entries and save it again.",
    gaps="What the model drops in order to make room is not counted, nor are the writes of the background review. "
    "Only refused additions were measured; the errors of other writes were read in the source.",
    checks=[on_result(detect, "memory", key="error")],
    tell=lambda cut: f"{cut.kind} had no room for a write of {cut.total or 0:,} chars, and refused it",
    rest=lambda finding: "Your memory is full. Merge or remove old entries, then save that note again.",
    rest_is=RestIs.TASK,
    setting=Setting("memory.memory_char_limit", after_restart=True),
)
