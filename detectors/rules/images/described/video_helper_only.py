from collections.abc import Iterator

from .....base.values import string
from ....events import ToolResult
from ....findings import Cut, Told
from ....rule import Rule, never, on_result


def detect(result: ToolResult) -> Iterator[Cut]:
    if result.data.get("success") is True and result.text("analysis"):
        yield Cut(0, 1, "videos", subject=string(result.arguments.get("video_url")))


RULE = Rule(
    id="video-helper-only",
    aliases=["video-aux-only"],
    title="A video always reaches the model as a helper's description",
    topic="images",
    told=Told.MODEL,
    emitter="tools/vision_tools.py",
    happens="video_analyze sends the file to a second model and returns its words. It refuses a video that is over "
    "50 MB once encoded, which is a file of about 37 MB.",
    fix="ask about one thing at a time, or have the agent extract frames and look at those.",
    gaps="Every call that succeeds is a description, so it is logged and gets no card.",
    checks=[on_result(detect, "video_analyze")],
    tell=lambda cut: "the model got a helper's description, and not the video",
    deserves_card=never,
)
