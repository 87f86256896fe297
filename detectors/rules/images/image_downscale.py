import re
from collections.abc import Iterator

from ....base.values import mapping, string, text_in, whole_number
from ...events import ToolResult
from ...findings import Cut, Told, share, under_half
from ...parsing.files.pixels import Size, area, data_of_part, images_in, name_of_source, size_of_data, size_of_file
from ...rule import Rule, on_result
from ...tracking.view.lacks import OutOfReach
from ...tracking.view.pieces import named
from ...tracking.view.sources import Kind

SIDE = "([0-9]{1,6})"
NOTE = re.compile(rf"\n\nNote: Image downscaled from {SIDE}x{SIDE} to {SIDE}x{SIDE} for vision;")


def detect(result: ToolResult) -> Iterator[Cut]:
    images = images_in(result.raw)
    arrived = size_of_data(data_of_part(images[0])) if images else None
    if note := NOTE.match(after_the_question(result)):
        width, height, *sides = map(int, note.groups())
        original: Size | None = width, height
        arrived, told = arrived or (sides[0], sides[1]), Told.MODEL
    elif arrived and not result.arguments.get("region"):
        original, told = source_size(result), Told.NOBODY
    else:
        return
    if original and area(arrived) < area(original):
        source = name_of_source(result)
        lacks = [OutOfReach(named(Kind.IMAGE, source))]
        yield Cut(area(arrived), area(original), "pixels", told=told, subject=source, lacks=lacks)


def after_the_question(result: ToolResult) -> str:
    """The result repeats the model's question, which may say anything. Stored history holds the text alone."""
    text = result.raw if isinstance(result.raw, str) else text_in(result.data.get("content"))
    question = string(result.arguments.get("question")).strip()
    _, gap, rest = text.partition("\n\n")
    return (gap + rest).removeprefix(f"\n\nQuestion: {question}")


def source_size(result: ToolResult) -> Size | None:
    source = string(result.arguments.get("image_url"))
    if source.startswith("data:"):
        return size_of_data(source)
    length = whole_number(mapping(result.data.get("meta")).get("size_bytes"))
    return size_of_file(result.machine.open(source.removeprefix("file://")), length)


RULE = Rule(
    id="image-downscale",
    aliases=["native-embed-downscale-1568"],
    title="vision_analyze shrinks a large image before the model sees it",
    topic="images",
    told=Told.MODEL,
    emitter="tools/vision_tools.py",
    happens="An image that is too long on one side, or too heavy, is halved until it fits, and small print goes with "
    "it. Newer builds add a note with both sizes. Older ones allow more, and tell nobody.",
    fix="crop the image to the part that matters, or ask the agent to look at it in parts.",
    gaps="Without a note, the original's size comes from its file, so an image from the web or from a remote terminal "
    "is missed, as is one in a format other than PNG, JPEG, GIF or WebP. A lower JPEG quality at the same size is not "
    "reported.",
    checks=[on_result(detect, "vision_analyze")],
    tell=lambda cut: f"the image was downscaled, and the model saw {share(cut)}",
    deserves_card=under_half,
    rest=lambda finding: (
        f"Look at {finding.cut.subject or 'that image'} again in parts of at most 1500 pixels a side, three at a time. "
        "Use the region of vision_analyze if it has one, or else crop the image with code."
    ),
)
