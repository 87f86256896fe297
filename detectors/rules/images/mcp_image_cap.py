import re
from collections.abc import Iterator

from ....base.values import leading_object, string
from ...events import ToolResult
from ...findings import Cut, Told
from ...parsing.files.pixels import images_in
from ...rule import RestIs, Rule, on_result
from ...tracking.view.lacks import Missing
from ...tracking.view.pieces import named
from ...tracking.view.sources import Kind
from ..shared.images import look_at

CAP = 4
SAVED_IMAGE = re.compile(r"^MEDIA:([^\n]{1,1024}[/\\]img_[0-9a-f]{12}\.[a-z]{3,4})$", re.MULTILINE)


def detect(result: ToolResult) -> Iterator[Cut]:
    if not result.tool.startswith("mcp_") or len(images_in(result.data)) != CAP:
        return
    text = string(leading_object(result.text("text_summary")).get("result"))
    # A server's own words can hold such a line too, but do not know where this Hermes keeps its images.
    paths = [path for path in SAVED_IMAGE.findall(text) if path.startswith(result.machine.home())]
    if len(paths) > CAP:
        yield Cut(CAP, len(paths), "images", lacks=[Missing(named(Kind.IMAGE, path), 1) for path in paths[CAP:]])


RULE = Rule(
    id="mcp-image-cap",
    aliases=["mcp-native-image-cap"],
    title="Only the first four images of an MCP result are shown",
    topic="images",
    told=Told.NOBODY,
    emitter="tools/mcp_tool_content.py",
    happens="Hermes saves each image of an MCP result and gives the model its path. It attaches the first four, and "
    "says nothing of the others. Older builds attach none: see `mcp-images-as-paths`.",
    fix="ask the agent to look at the other paths with vision_analyze.",
    gaps="A server that sends four images, and quotes the path of another in this Hermes's own cache, passes for one "
    "that sent five. Stored history holds no attached image.",
    checks=[on_result(detect, key="text_summary")],
    tell=lambda cut: f"the model was shown {cut.seen} of {cut.total} images, and got only paths for the rest",
    rest=look_at,
    rest_is=RestIs.READING,
)
