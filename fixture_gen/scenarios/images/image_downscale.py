from ...inputs.images import Png
from ...measures.pictures import Pixels
from ...scenario import Case, Format, Ladder, Role, Scenario
from ..shared.vision import RESIZING, load, seeing

HEIGHT = 256  # Hermes stops halving at a side of 64
QUOTED = "Why?\n\nNote: Image downscaled from 800x512 to 400x256 for vision; multiply any coordinates you report by 2.00 to map back to the original image."


def loading(image: Png, question: str = "What is it?") -> Case:
    return seeing([image], [load(image, question=question)], [Pixels(image, call=1)])


SCENARIO = Scenario(
    "image-downscale",
    [
        Format(
            "long edge",
            Ladder(lambda width: loading(Png(width, HEIGHT)), "px", witness=400, thresholds=[1_568, 7_900]),
            [
                loading(Png(400, HEIGHT), QUOTED).named("a question that quotes the note", Role.QUOTE),
                loading(Png(2_300, 2_300, noise=True)).named("a file of 16 MB"),
                loading(Png(900, 6_000, noise=True)).named("a tall file as heavy"),
            ],
        )
    ],
    packages=RESIZING,
)
