from ....measures.pictures import Images
from ....rig.sandbox import WORK
from ....scenario import Format, Role, Scenario
from ....script import DONE, Ask
from ...shared.vision import BLIND_MODEL, OTHER, SMALL, attach, one_attached, seeing

QUOTED = f"My log says:\n```\n[The user attached an image. Here's what it contains:\nA strip.]\n[If you need a closer look, use vision_analyze with image_url: {WORK}/{SMALL.name}]\n```"
BOTH = [SMALL, OTHER]


def on(surface: str) -> Format:
    hit = seeing(BOTH, [attach(*BOTH, surface=surface), DONE, Ask(), DONE], [Images(BOTH)], config=BLIND_MODEL)
    cases = [one_attached(surface=surface), hit.named("two images for a text-only model", Role.FAR_OVER)]
    if surface == "cli":
        quote = seeing([SMALL], [Ask(QUOTED), DONE], [Images([])], config=BLIND_MODEL)
        cases.append(quote.named("a message that quotes the note", Role.QUOTE))
    return Format(surface, extra=cases)


SCENARIO = Scenario(
    "attached-image-described",
    [on("cli"), on("gateway")],
    direct_call="the CLI and the gateway describe an attachment before the turn begins, so each one's own method is "
    "called, and a real turn gets the message that it returns",
)
