from collections.abc import Iterator

from ....base.values import text_in
from ...events import Row
from ...findings import Cut, Told
from ...parsing.files.pixels import images_in
from ...rule import Rule, on_row
from ...tracking.trackers.images import How
from ..shared.images import left_out, lost_by

SUMMARY_ONLY = "summary only"


def detect(row: Row) -> Iterator[Cut]:
    """The handler returned pixels, and the conversation got the one line that stands in for them."""
    if isinstance(row.result.raw, dict) and (images := images_in(row.result.raw)):
        summary, words = row.result.text("text_summary"), text_in(row.result.data.get("content"))
        # Where a tool's summary opens its text too, the row's text cannot show whether the image is there.
        if summary and row.text.startswith(summary) and not words.startswith(summary):
            yield Cut(0, len(images), "images", kind=SUMMARY_ONLY, told=Told.NOBODY)


def tell(cut: Cut) -> str:
    if cut.kind == SUMMARY_ONLY:
        return "the model got a line of text in place of the image"
    return f"the provider rejected images in tool results, so the model answered without {left_out(cut)}"


RULE = Rule(
    id="tool-image-downgrade",
    aliases=["sticky-list-tool-content-downgrade"],
    title="One rejection turns later tool images into a line of text",
    topic="images",
    told=Told.USER,
    emitter="run_agent.py; later agent/vision_message_prep.py",
    happens="When the provider accepts only strings as tool results, Hermes prints a line and retries without the "
    "tools' images. From then on, each image that a tool loads becomes one line of text, with no further warning. That "
    "line tells the model that the image is attached.",
    fix="attach the image to your message.",
    unproved_setting="agent.image_input_mode",
    gaps="Proved on the chat wire alone, because the other two define results that hold images. A provider that "
    "Hermes already knows to refuse them gets the same line without any rejection, and is reported the same way. "
    "Later images are missed for a tool whose one line is also the text beside its image.",
    checks=[lost_by(How.DOWNGRADED), on_row(detect)],
    tell=tell,
    deserves_card=lambda cut: cut.kind == SUMMARY_ONLY,
)
