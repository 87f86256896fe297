import re
from collections.abc import Iterator

from ..events import ToolResult
from ..findings import Cut, Finding, Told
from ..rule import Rule, on_result
from ..values import leading_object, string
from ._pixels import images_in

SAVED_IMAGE = re.compile(r"^MEDIA:([^\n]{1,1024}[/\\]img_[0-9a-f]{12}\.[a-z]{3,4})$", re.MULTILINE)


def detect(result: ToolResult) -> Iterator[Cut]:
    if not result.tool.startswith("mcp_"):
        return
    summary = result.text("text_summary")
    text = string(leading_object(summary).get("result")) if summary else result.text("result")
    # A server's own words can hold such a line too, but do not know where this Hermes keeps its images.
    paths = [path for path in SAVED_IMAGE.findall(text) if path.startswith(result.machine.home() or "\n")]
    if (attached := len(images_in(result.data))) < len(paths):
        yield Cut(attached, len(paths), "images", facts={"paths": paths[attached:]})


def made_good_by(finding: Finding, later: ToolResult) -> bool:
    return later.arguments.get("image_url") in finding.cut.facts["paths"]


RULE = Rule(
    id="mcp-image-cap",
    aliases=["mcp-native-image-cap"],
    title="Images in an MCP result reach the model only as paths",
    topic="images",
    told=Told.NOBODY,
    emitter="tools/mcp_tool.py; later tools/mcp_tool_content.py",
    happens="Hermes saves each image of an MCP result and gives the model its path. Newer builds also attach the "
    "first four, and say nothing of the others.",
    fix="ask the agent to look at those paths with vision_analyze.",
    gaps="A server that quotes the path of an image in this Hermes's own cache passes for one that sent it. An image "
    "that is left out because the model already has it is counted too. Stored history holds no attached image.",
    checks=[on_result(detect)],
    tell=lambda cut: f"the model was shown {cut.seen} of {cut.total} images, and got only paths for the rest",
    deserves_card=lambda cut: bool(cut.seen),  # with none attached, they are often meant for the user
    made_good_by=made_good_by,
    rest=lambda finding: "Look at each image of that result that you were not shown, with vision_analyze.",
)
