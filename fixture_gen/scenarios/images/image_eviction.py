from ...inputs.images import Png
from ...measures.pictures import Images
from ...scenario import Case, Format, Role, Scenario
from ..shared.vision import WIRES, load, one_loaded, seeing

QUOTED = "[screenshot removed to save context]"


def loading(count: int, wire: str, question: str = "What?") -> Case:
    images = [Png(100 + number) for number in range(count)]
    return seeing(images, [load(*images, question=question)], [Images(images)], wire)


def on(wire: str) -> Format:
    cases = [one_loaded(wire), loading(23, wire).named("23 images", Role.FAR_OVER)]
    if wire == "anthropic":
        cases.append(loading(3, wire, QUOTED).named("questions that quote the placeholder", Role.QUOTE))
        images = [Png(8, 100 + number) for number in range(5)]
        in_two = seeing(images, [load(*images[:2]), load(*images[2:])], [Images(images)], wire)
        cases.append(in_two.named("five tall images, over two steps"))
    if wire == "chat":
        images = [Png(100 + number) for number in range(23)]
        in_three = seeing(images, [load(*images[:21]), load(images[21]), load(images[22])], [Images(images)], wire)
        cases.append(in_three.named("two more after the first had gone"))
    return Format(wire, extra=cases, visible_through=["pre_api_request.request_messages"])


SCENARIO = Scenario("image-eviction", [on(wire) for wire in WIRES])
