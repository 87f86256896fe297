import re
from collections.abc import Iterator

from ....findings import Cut, Told
from ....parsing.files.pixels import size_of_file
from ....rule import Rule, on
from ....tracking.trackers.exchanges import TurnBegan
from ....tracking.view.lacks import Missing
from ....tracking.view.pieces import named
from ....tracking.view.sources import Kind
from ...shared.images import look_at

OPENING = "[The user attached an image"
HINT = re.compile(r"\]\n\[(You can examine|Examine) it with [^\n]{0,30} using image_url: ([^\n]{1,1024})\](?=\n\n|\Z)")
DESCRIBED, PATH_ONLY = "described", "path only"


def detect(event: TurnBegan) -> Iterator[Cut]:
    if event.message.startswith(OPENING) and (hints := HINT.findall(event.message)):
        paths, kind = [path for _, path in hints], PATH_ONLY if hints[0][0] == "Examine" else DESCRIBED
        certain = all(size_of_file(event.machine.open(path)) for path in paths)
        lacks = [Missing(named(Kind.IMAGE, path), 1) for path in paths]
        yield Cut(0, len(paths), "images", certain, kind, subject=paths[0], lacks=lacks)


def tell(cut: Cut) -> str:
    images = "your image" if cut.total == 1 else f"your {cut.total} images"
    instead = "the path" if cut.kind == PATH_ONLY else "a helper's description"
    return f"the model {'got' if cut.certain else 'may have got'} only {instead} of {images}"


RULE = Rule(
    id="tui-image-as-text",
    title="The TUI gives a text-only model words in place of an attachment",
    topic="images",
    told=Told.MODEL,
    emitter="tui_gateway/server.py",
    happens="Where Hermes does not know that the model can see, a helper's description replaces the image. On newer "
    "builds the model gets only the file's path, and must call vision_analyze to learn anything about it.",
    fix="ask the agent to examine the image with your question, or use a model that can see.",
    gaps="A message that opens with a pasted copy of the note passes for the real one. The finding is `possible` where "
    "the file that it names is not a readable image.",
    checks=[on(TurnBegan, detect)],
    tell=tell,
    deserves_card=lambda cut: cut.certain,
    rest=look_at,
)
