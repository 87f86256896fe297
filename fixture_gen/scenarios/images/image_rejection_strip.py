from ...measures.pictures import Images
from ...scenario import Format, Role, Scenario
from ...script import DONE, Ask, Fail
from ..shared.vision import BUSY, OTHER, SMALL, WIRES, attach, load, one_attached, seeing

REJECTION = "This model does not support images"
BOTH = [SMALL, OTHER]


def on(wire: str) -> Format:
    script = [load(SMALL), attach(OTHER), Fail(400, REJECTION), DONE, Ask(), DONE]
    hit = seeing(BOTH, script, [Images(BOTH, request=3)], wire)
    cases = [one_attached(wire), hit.named("a rejection with a loaded and an attached image", Role.FAR_OVER)]
    if wire == "chat":
        quote = seeing([SMALL], [attach(SMALL, text=REJECTION), BUSY, DONE], [Images([SMALL])])
        cases.append(quote.named("a retry of a message that quotes the rejection", Role.QUOTE))
    return Format(wire, extra=cases)


SCENARIO = Scenario("image-rejection-strip", [on(wire) for wire in WIRES])
