from ....inputs.images import Png
from ....measures.pictures import Images
from ....rig.sandbox import WORK
from ....scenario import Case, Format, Role, Scenario
from ....script import DONE, Ask
from ...shared.vision import BLIND_MODEL, OTHER, SMALL, attach, one_attached, seeing

QUOTED = f"My log says:\n[The user attached an image: a.png]\n[Examine it with the vision_analyze tool using image_url: {WORK}/{SMALL.name}]"


def attaching(*images: Png) -> Case:
    return seeing(images, [attach(*images, surface="tui"), DONE], [Images(images)], config=BLIND_MODEL)


SCENARIO = Scenario(
    "tui-image-as-text",
    [
        Format(
            "an attachment",
            extra=[
                one_attached(surface="tui"),
                seeing([SMALL], [Ask(QUOTED), DONE], [Images([])], config=BLIND_MODEL).named(
                    "a message that quotes the note", Role.QUOTE
                ),
                attaching(SMALL, OTHER).named("two images for a text-only model", Role.FAR_OVER),
                attaching(Png(300, 900)).named("one tall image"),
            ],
        )
    ],
    direct_call="the TUI's backend words an attachment before the turn begins, so its own function is called, and a "
    "real turn gets the message that it returns",
)
