from collections.abc import Iterator

from ....events import ToolResult
from ....findings import Cut, Told
from ....parsing.files.pixels import name_of_source
from ....rule import Rule, never, on_result


def detect(result: ToolResult) -> Iterator[Cut]:
    if isinstance(result.raw, str) and result.data.get("success") is True and result.text("analysis"):
        yield Cut(0, 1, "images", subject=name_of_source(result))


RULE = Rule(
    id="image-helper-description",
    aliases=["aux-vision-substitution"],
    title="vision_analyze returns a helper's description in place of the image",
    topic="images",
    told=Told.MODEL,
    emitter="tools/vision_tools.py, as agent/image_routing.py decides",
    happens="Where Hermes does not know that the model can see, a second model looks at the image, and the first gets "
    "only its words. On some builds, naming a model under `auxiliary.vision` does this to a model that can see, too.",
    fix="use a model that can see, and set `agent.image_input_mode` to `native`.",
    gaps="It cannot tell whether the model could have taken the pixels, so it is logged and gets no card. Screenshots "
    "that the browser tools have described are not examined.",
    checks=[on_result(detect, "vision_analyze")],
    tell=lambda cut: "the model got a helper's description, and not the image",
    deserves_card=never,
)
