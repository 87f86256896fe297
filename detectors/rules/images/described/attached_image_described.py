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

OPENING = re.compile(r"(?:\A|\n\n)\[The user (attached|sent) an image[.~] Here's what [a-zI ]{1,20}:\n")
CLOSING = re.compile(r"\]\n\[[^\n\]]{0,80}vision_analyze with image_url: ([^\n]{1,1024}?)(?: ~)?\](?=\n\n|\Z)")
CLI, GATEWAY = "in the CLI", "by a gateway"
MOST_NOTES = 64


def detect(event: TurnBegan) -> Iterator[Cut]:
    message = event.message
    paths: list[str] = []
    at, kind = 0, CLI
    while len(paths) < MOST_NOTES and (opening := OPENING.search(message, at)):
        if not (closing := CLOSING.search(message, opening.end())):
            break
        paths.append(closing[1])
        at, kind = closing.end(), CLI if opening[1] == "attached" else GATEWAY
    if paths:
        certain = all(size_of_file(event.machine.open(path)) for path in paths)
        # The CLI prints a line for each image that it has described.
        told, lacks = Told.BOTH if kind == CLI else Told.MODEL, [Missing(named(Kind.IMAGE, path), 1) for path in paths]
        yield Cut(0, len(paths), "images", certain, kind, told, subject=paths[0], lacks=lacks)


def tell(cut: Cut) -> str:
    images = "your image" if cut.total == 1 else f"your {cut.total} images"
    return f"the model {'got' if cut.certain else 'may have got'} only a helper's description of {images}"


RULE = Rule(
    id="attached-image-described",
    aliases=["cli-text-mode-image-description", "gateway-text-mode-150-word-image"],
    title="An attached image reaches the model as a description",
    topic="images",
    told=Told.MODEL,
    emitter="cli.py and gateway/run.py; later hermes_cli/cli_stream_mixin.py and gateway/run_inbound.py",
    happens="Where Hermes does not know that the model can see, a second model describes each attachment before the "
    "turn, without being shown the question, and its words replace the image. The CLI prints a line about it. The "
    "gateways say nothing, and on newer builds ask for only about 150 words.",
    fix="ask the agent to look at the image again with your question, or use a model that can see.",
    gaps="A pasted copy of the note, as a paragraph of its own, passes for the real one. The finding is `possible` "
    "where the file that it names is not a readable image. The note for a description that failed is not "
    "recognised, and the TUI's wording is left to `tui-image-as-text`.",
    checks=[on(TurnBegan, detect)],
    tell=tell,
    deserves_card=lambda cut: cut.certain and cut.kind == GATEWAY,
    rest=look_at,
)
