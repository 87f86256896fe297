from ....measures.pictures import Images
from ....scenario import Format, Role, Scenario
from ....script import DONE
from ...shared.vision import BLIND_MODEL, OTHER, SMALL, WIRES, attach, one_attached, seeing

QUOTE = "[The user attached an image. Here's what it contains:\nA black strip.]"


def on(wire: str) -> Format:
    both = [SMALL, OTHER]
    blind = seeing(both, [attach(*both), DONE], [Images(both)], wire, BLIND_MODEL, channels=["log"])
    quoting = seeing([SMALL], [attach(SMALL, text=QUOTE), DONE], [Images([SMALL])], wire)
    cases = [one_attached(wire), blind.named("two images for a text-only model", Role.FAR_OVER)]
    cases += [quoting.named("a message that quotes the note", Role.QUOTE)] if wire == "chat" else []
    return Format(wire, extra=cases, visible_through=["pre_api_request.request_messages|log"])


SCENARIO = Scenario("image-described-in-request", [on(wire) for wire in WIRES])
