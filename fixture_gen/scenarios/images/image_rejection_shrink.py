from ...inputs.images import Png
from ...measures.pictures import Pixels
from ...scenario import Format, Role, Scenario
from ...script import DONE, Fail
from ..shared.vision import BUSY, RESIZING, SMALL, WIRES, attach, one_attached, seeing

REJECTION = "image exceeds 5 MB maximum"
# Every build shrinks an image that is over 4 MiB once encoded. That is slow to record, so one wire has to do.
HEAVY = Png(1_100, 1_100, noise=True), REJECTION
TALL = Png(600, 1_900, noise=True)
WIDE = Png(8_200, 256), "image dimensions exceed max allowed size: 8000 pixels"


def on(wire: str) -> Format:
    image, rejection = HEAVY if wire == "chat" else WIDE
    hit = seeing([image], [attach(image), Fail(400, rejection), DONE], [Pixels(image)], wire, exact=False)
    cases = [one_attached(wire), hit.named("a large image that is rejected", Role.FAR_OVER)]
    if wire == "chat":
        quote = seeing([SMALL], [attach(SMALL, text=REJECTION), BUSY, DONE], [Pixels(SMALL)])
        cases.append(quote.named("a retry of a message that quotes the rejection", Role.QUOTE))
        later = [DONE, attach(TALL), Fail(400, REJECTION), DONE]
        cases.append(seeing([TALL], later, [Pixels(TALL)], exact=False).named("a tall one, in the second turn"))
    return Format(wire, extra=cases)


SCENARIO = Scenario("image-rejection-shrink", [on(wire) for wire in WIRES], packages=RESIZING)
