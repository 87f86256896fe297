import re
from collections.abc import Iterator

from ...events import ToolResult
from ...findings import Cut, Told
from ...parsing.files.pixels import name_of_source
from ...rule import Rule, never, on_result

REFUSAL = re.compile(r"vision_analyze refused: this image has already been loaded into context [0-9]{1,9} time")


def detect(result: ToolResult) -> Iterator[Cut]:
    if REFUSAL.match(result.text("error")):
        yield Cut(0, 1, "images", subject=name_of_source(result))


RULE = Rule(
    id="image-repeat-cap",
    aliases=["subagent-image-repeat-cap"],
    title="A subagent may load the same image only a few times",
    topic="images",
    told=Told.MODEL,
    emitter="tools/vision_tools_history_budget.py",
    happens="Once a subagent has loaded one file three times, each further load is refused. A zoom into part of the "
    "file counts as a load, so the detail that it asked for never arrives.",
    fix="set `vision.max_calls_per_image` to 0, or have the main agent look at the image.",
    gaps="It cannot tell a refused zoom that mattered from a loop that was rightly stopped, so it gets no card.",
    checks=[on_result(detect, "vision_analyze", key="error")],
    tell=lambda cut: "the image had been loaded too often, and this load was refused",
    deserves_card=never,
)
